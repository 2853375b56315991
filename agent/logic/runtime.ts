/** What starts, signals and measures containers. `runtime/` is the real one; a simulation passes its own. */
import type { ContainerEnd } from "../../engine/host.ts";
import type { FileReference, Size } from "../../engine/mod.ts";
import type { DeclaredGuarantees, LaunchSpec, LogStream, NodeUsage } from "../../protocol/mod.ts";

/** What to run, for whom, and with how much. */
export interface Program extends Pick<LaunchSpec, "application" | "withOutputs" | "user" | "owner" | "unixAccount"> {
  readonly command: readonly string[];
  /** Written to the launch script. */
  readonly variables: Readonly<Record<string, string>>;
  readonly files: readonly FileReference[];
  /** Its line of a stored file, which is still to be added to the variables. */
  readonly entry?: { readonly file: string; readonly index: number };
  /** What an earlier run of the task may have stored. */
  readonly checkpoint?: Checkpoint;
  /** Whether outputs or a checkpoint are to be stored when it ends. */
  readonly hasResults: boolean;
  /** Where the command runs, if not in the work directory. */
  readonly cwd?: string;
  /** A port that must be free for it. */
  readonly port?: number;
  readonly size: Size;
  readonly gpus: readonly Gpu[];
}

/** A task's checkpoint. */
export interface Checkpoint {
  /** Its place in the work directory. */
  readonly path: string;
  /** The id of its archive, which may not exist. */
  readonly file: string;
}

/** A card, or a slice of one, that one container at a time may have. */
export interface Gpu {
  /** As CUDA takes it: a UUID, where the driver can be asked. */
  readonly id: string;
  /** Its card's number in `nvidia-smi`, by which release 0.1 knew it. */
  readonly index?: number;
  /** Its card's device file. */
  readonly device?: string;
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

/** What a container has used, as far as that is known. */
export interface Consumption extends Pick<ContainerEnd, "peakMemoryMb" | "cpuMs"> {
  /** Whose memory had run out, if the kernel has killed it for that. */
  readonly killedFor?: "container" | "node";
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
  /** Asked once nothing remains. */
  consumption(): Consumption;
}

/** A process that runs its command only once released, and never if its agent dies first. */
export interface HeldProcess extends ContainerProcess {
  release(): void;
}

/** Containers go by their ids. */
export interface Runtime {
  readonly guarantees: DeclaredGuarantees;
  /** Makes all that the program's start needs, once the host has put its files in place. */
  prepare(id: string, program: Program): Promise<void>;
  /** `secrets` join the environment without being written anywhere. */
  spawn(id: string, secrets: Readonly<Record<string, string>>): HeldProcess;
  adopt(id: string, handle: string): ContainerProcess;
  /** What each container uses now. A figure above its limit is exact; one below may count shared memory twice. */
  measure(limitsMb: ReadonlyMap<string, number>): Map<string, NodeUsage>;
  /** Once a container has no process left, frees its work directory and its temporary space. It never rejects. */
  clean(id: string): Promise<void>;
  /** The server has the container's end, so no later agent will ask what it used. */
  retire(id: string): void;
}
