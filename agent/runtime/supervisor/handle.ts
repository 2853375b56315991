import type { LogStream } from "../../../protocol/mod.ts";
import type { WorkPlace } from "../isolation/work_place.ts";
import type { GroupDescription } from "../limits/control_group.ts";
import type { ProcessIdentity } from "../processes/family.ts";

/** How a container was started. Release 0.1 recorded none of this. */
export interface Manner {
  /** Whether its output passes through relays; otherwise the command writes straight to the files. */
  readonly relayed?: boolean;
  /** `NAME=value`, in its processes' environment. It is random, so that no task can pass its own off as another's. */
  readonly mark?: string;
  /** Whether it has process ids of its own, and a wrapper that waits for it outside them. */
  readonly ownPids?: boolean;
  /** Whether it has a `/dev/shm` of its own. */
  readonly ownSharedMemory?: boolean;
  readonly workPlace?: WorkPlace;
  readonly group?: GroupDescription;
  /** Present if its supervisor has run other containers before it. */
  readonly earlier?: EarlierRuns;
}

/** What a supervisor's earlier containers have left in its files and counters. */
export interface EarlierRuns {
  /** The first of them, in whose folder the files are. */
  readonly first: string;
  readonly bytes: Readonly<Record<LogStream | "results", number>>;
  readonly cpuMs: number;
}

/** All that a later agent needs to adopt a container. It is kept in the journal as JSON. */
export interface Handle extends ProcessIdentity, Manner {}

export const markOf = ({ mark }: Manner, folder: string): string => mark ?? `HEDDLE_WORK_DIR=${folder}/work`;
