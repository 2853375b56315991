import type { NodeGuarantees } from "../../../engine/host.ts";
import type { Program } from "../../logic/runtime.ts";
import type { Account } from "./account.ts";
import type { Exposure } from "./paths.ts";
import type { WorkPlace } from "./work_place.ts";

/** In the folder of an enclosure's first container: what goes when its last one ends. */
export const TEMPORARY = "temporary";

/** The end of every wrapper: see `runner_script.ts`. */
export const RUNNER = ["/bin/sh", "-s"];

/** In place of those of the agent's user, such as `HOME`. */
export type UserVariables = Readonly<Record<string, string>>;

/** How a job's containers are set apart from the machine, one at a time. An empty one runs them as the agent runs. */
export interface Enclosure {
  /** The command that builds it, and becomes the runner inside. */
  readonly wrapper?: readonly string[];
  /** The first lines of the launch script. */
  readonly prologue?: readonly string[];
  /** Lets in the container that has this folder. */
  readonly admit?: (folder: string) => UserVariables | Promise<UserVariables>;
  /** The temporary folders that are its own, as a task sees them. */
  readonly privateFolders?: readonly string[];
  /** Whether it can take no container after its first. */
  readonly singleUse?: boolean;
  /** Where the system has no wrapper that changes accounts, the supervisor runs as the task does. */
  readonly supervisorAccount?: Account;
  /** Whether the runner is the first process of new namespaces for process ids and IPC. */
  readonly ownPids?: boolean;
  readonly ownSharedMemory?: boolean;
  readonly workPlace?: WorkPlace;
}

/** What enclosed tasks are to see of the machine. All paths are real and absolute. */
export interface View {
  /** The pool's own folders. */
  readonly hidden: readonly string[];
  /** The home of the agent's user, which is hidden unless it is shared. */
  readonly home?: string;
  /** What the operator shares, and what every task needs: Deno, and the certificates that the agent trusts. */
  readonly exposed: readonly Exposure[];
}

/** One way to keep users apart. */
export interface Isolator {
  readonly kind: NodeGuarantees["isolation"];
  /** What it cannot do, and why, for the operator. */
  readonly shortfall?: string;
  /** `folder` is its first container's. */
  enclose(folder: string, program: Program): Promise<Enclosure>;
}
