/** All that the agent's logic needs of its machine. `host/` is the real one; a simulation passes its own. */
import type { FileReference } from "../../engine/inputs.ts";
import type { ContainerEnd } from "../../engine/state/records.ts";
import type { LogStream, NodeUsage } from "../../protocol/mod.ts";

/** What an agent must remember of a container through a restart. */
export interface JournalEntry {
  readonly cluster: number;
  readonly serial: number;
  readonly id: string;
  readonly memoryMb: number;
  readonly gpus: readonly string[];
  readonly outputs: readonly string[];
  readonly stopGraceMs: number;
  /** The `handle` of its process, once it has one. */
  readonly process?: string;
  /** Why the agent has begun to stop it. */
  readonly stop?: Omit<ContainerEnd, "exitCode">;
  readonly end?: ContainerEnd;
}

/** A node's token, or the key that asks for one. */
export interface Credentials {
  readonly node: string;
  readonly key: string;
  readonly token?: string;
  /** Counts the agent's starts, so that the server can tell a delayed registration from a newer one. */
  readonly lineage?: { readonly id: string; readonly starts: number };
}

/** Outlives the agent's process. A write has happened, whole, when it returns. */
export interface Journal {
  entries(): JournalEntry[];
  put(entry: JournalEntry): void;
  remove(entry: JournalEntry): void;
  credentials(): Credentials | undefined;
  putCredentials(credentials: Credentials): void;
}

/** What to run. */
export interface Program {
  readonly application: string;
  readonly command: readonly string[];
  /** Written to the launch script. */
  readonly variables: Readonly<Record<string, string>>;
  readonly files: readonly FileReference[];
}

/** A container's process, with all that it has started. */
export interface ContainerProcess {
  /** Lets a later agent adopt it. */
  readonly handle: string;
  /** The command's status once it has ended; `undefined` if it never ran, or the machine restarted under it. */
  readonly exited: Promise<number | undefined>;
  signal(signal: "SIGTERM" | "SIGKILL"): void;
  /** Whether anything of it still runs, which may be so after `exited`. */
  remains(): boolean;
}

/** A process that runs its command only once released, and never if its agent dies first. */
export interface HeldProcess extends ContainerProcess {
  release(): void;
}

export interface OutputFile {
  readonly path: string;
  read(): Promise<Uint8Array>;
}

/** Containers go by their ids. */
export interface Host {
  readonly journal: Journal;
  /** Makes a fresh work directory with the program's files and launch script. */
  prepare(id: string, program: Program, download: (file: string) => Promise<Uint8Array>): Promise<void>;
  /** `secrets` join the environment without being written anywhere. */
  spawn(id: string, secrets: Readonly<Record<string, string>>): HeldProcess;
  adopt(id: string, handle: string): ContainerProcess;
  /** What each container uses now. A figure above its limit is exact; one below may count shared memory twice. */
  measure(limitsMb: ReadonlyMap<string, number>): Map<string, NodeUsage>;
  logLength(id: string, stream: LogStream): number;
  readLog(id: string, stream: LogStream, offset: number, maxBytes: number): Uint8Array;
  /** Adds a line of the agent's to the container's standard error. */
  remark(id: string, text: string): void;
  /** The files at or under `paths`. What it passes over, it remarks on. */
  outputs(id: string, paths: readonly string[]): AsyncIterable<OutputFile>;
  /** The agent has no more use for the container's folder. */
  retire(id: string): void;
  /** Clears old folders away, and says what is wrong with the machine: nothing while it is healthy. */
  checkUp(): Promise<string>;
}
