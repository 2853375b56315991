/** All that the agent's logic needs of its machine. `host/` is the real one; a simulation passes its own. */
import type { ContainerEnd } from "../../engine/host.ts";
import type { FileReference } from "../../engine/mod.ts";
import type { FileInfo, LogStream, NodeUsage, OutputAttributes } from "../../protocol/mod.ts";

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

/** A failure that is the machine's and not the job's, so that the container may do better on another. */
export class NodeFault extends Error {}

/** The machine is sound, but its disk is too small for this container's files. */
export class NoRoom extends NodeFault {}

/** The server's files. */
export interface FileSource {
  describe(id: string): Promise<FileInfo>;
  /** A chunk is good only until the next is asked for. */
  read(file: FileInfo): AsyncGenerator<Uint8Array, void>;
}

/** Which bytes of a stream the node holds, by their offsets in the stream. */
export interface SpoolExtent {
  readonly start: number;
  readonly end: number;
  /** Whether the task's writes wait for `discardBefore`. */
  readonly full: boolean;
  /** Why what the task wrote after `end` is lost. */
  readonly cut?: string;
}

/** The node's bounded copy of one stream. It goes on filling while there is no agent. */
export interface LogSpool {
  extent(): SpoolExtent;
  /** Gives no bytes where they are gone, and throws where they cannot be read now. */
  read(offset: number, maxBytes: number): Uint8Array;
  discardBefore(offset: number): void;
}

/** A container's process, with all that it has started. */
export interface ContainerProcess {
  /** Lets a later agent adopt it. */
  readonly handle: string;
  /** The command's status once it has ended; `undefined` if it never ran, or the machine restarted under it. */
  readonly exited: Promise<number | undefined>;
  /** Resolves, with the cause, only if the machine fails it: a write to its log is refused, or a fork. */
  readonly faulted: Promise<string>;
  readonly logs: Readonly<Record<LogStream, LogSpool>>;
  /** Spares what copies its output. */
  signal(signal: "SIGTERM" | "SIGKILL"): void;
  /** Whether anything of the command still runs, which may be so after `exited`. */
  remains(): boolean;
  /** Once nothing remains, resolves when all that it wrote is in `logs`. A full spool holds this up. */
  drain(): Promise<void>;
  /** Kills all of it, with the output that is still on its way. */
  destroy(): void;
}

/** A process that runs its command only once released, and never if its agent dies first. */
export interface HeldProcess extends ContainerProcess {
  release(): void;
}

/** A file, link or folder to store. */
export interface OutputFile extends OutputAttributes {
  readonly path: string;
  readonly sizeBytes: number;
  /** Throws if the file changes meanwhile. A chunk is good only until the next is asked for. */
  read(): AsyncIterable<Uint8Array>;
}

/** A path that gives no output. It is `lost` if it holds results; a path that does not exist holds none. */
export interface OutputLeftOut {
  readonly path: string;
  readonly why: string;
  readonly lost: boolean;
}

/** Containers go by their ids. A problem is a sentence, and is empty while there is none. */
export interface Host {
  readonly journal: Journal;
  /** Makes a fresh work directory with the program's files and launch script. */
  prepare(id: string, program: Program, source: FileSource, signal: AbortSignal): Promise<void>;
  /** `secrets` join the environment without being written anywhere. */
  spawn(id: string, secrets: Readonly<Record<string, string>>): HeldProcess;
  adopt(id: string, handle: string): ContainerProcess;
  /** What each container uses now. A figure above its limit is exact; one below may count shared memory twice. */
  measure(limitsMb: ReadonlyMap<string, number>): Map<string, NodeUsage>;
  /** What is at or under `paths`. */
  outputs(id: string, paths: readonly string[]): AsyncIterable<OutputFile | OutputLeftOut>;
  /** The agent has no more use for the container's folder. */
  retire(id: string): void;
  /** Cheap enough to ask after each task that fails. */
  diskProblem(): string;
  /** Clears old folders away, mends the data folder, and tries the disk and the start of a process. */
  checkUp(): Promise<string>;
  /** Runs the operator's health script, if there is one, until it ends or the signal aborts. */
  readonly scriptProblem?: (signal: AbortSignal) => Promise<string>;
}
