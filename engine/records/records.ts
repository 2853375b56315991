/**
 * Everything durable. Records are immutable JSON values; an update spreads the old record, so that fields written by a
 * later release survive. Fields ending in `Ms` are on the service clock; those ending in `At` are wall time, for display.
 * A type marked internal is not exported, although a plug-in reads it through the view.
 */
import type { ConfigSource } from "../config/model/types.ts";
import type { Launch } from "../values/inputs.ts";
import type { Size } from "../values/resources.ts";
import type { Dependency, OnHold } from "./dependencies.ts";
import type {
  ApplicationState,
  AttemptState,
  ContainerState,
  EndCause,
  FinalStatus,
  NodeState,
} from "./state_names.ts";

export type * from "./scheduler_records.ts";
export type * from "./state_names.ts";

/** Kind `cluster`, key 0. */
export interface ClusterRecord {
  /** The wall time of the first start, as in Hadoop's ids. */
  readonly id: number;
  readonly nextApplication: number;
  /** Shared by asks, containers, reruns and holds. */
  readonly nextId: number;
}

/** Kind `config`, key 0. */
export interface ConfigRecord extends ConfigSource {
  readonly version: number;
  /** Missing in what format 1 stored, until `upgradeConfiguration` has run. */
  readonly format?: 2;
  /** When each expiry was last lowered. */
  readonly expiryLoweredMs?: Readonly<Record<string, number>>;
}

/** Kind `configVersion`, keyed by version. It holds the way back, so that a version costs only what it changed. */
export interface ConfigVersionRecord {
  readonly version: number;
  readonly changedAt: number;
  readonly author: string;
  readonly note: string;
  /** The previous version's value of each property that this one changed; null where it had none. */
  readonly previous: Readonly<Record<string, string | null>>;
  /** The previous version's allocation file, if this one changed it; null where it had none. */
  readonly previousFairAllocations?: string | null;
}

/** Kind `queue`, keyed by path: a queue that the configuration does not list. */
export interface QueueRecord {
  readonly path: string;
  readonly leaf: boolean;
  /** Made by a placement rule, or dropped from the configuration while it still had applications. */
  readonly origin: "created" | "draining";
  /** Above that of the siblings made before it. The earlier ones get a legacy template's capacity first. */
  readonly rank?: number;
  /** When a created queue lost its last application. */
  readonly idleSinceMs?: number;
}

/**
 * Kind `label`, keyed by name.
 *
 * @internal
 */
export interface LabelRecord {
  readonly name: string;
  readonly exclusive: boolean;
}

/** What a node does for the containers that it runs. */
export interface NodeGuarantees {
  /** How it keeps users apart: by Unix accounts, by a sandbox of namespaces under one account, or not at all. */
  readonly isolation: "accounts" | "sandbox" | "none";
  /** What the kernel holds a container to. Where `memory` is missing, the agent watches it. */
  readonly limits: readonly ("memory" | "cpu" | "processes" | "io")[];
  /** The users whose jobs run there as the agent's own. Without isolation it runs no others. */
  readonly owners: readonly string[];
  /** Whether every user counts as an owner. */
  readonly trustsAll: boolean;
}

/**
 * Kind `node`, keyed by id.
 *
 * @internal
 */
export interface NodeRecord {
  readonly id: string;
  readonly host: string;
  readonly rack: string;
  readonly size: Size;
  readonly label: string;
  readonly attributes: Readonly<Record<string, string>>;
  /** A node that declares none takes every job. */
  readonly guarantees?: NodeGuarantees;
  readonly state: NodeState;
  /** Rises at each registration, which fences the agent before it. */
  readonly incarnation: number;
  /** Chosen by the agent at each start, so that a repeated registration is recognised. */
  readonly session: string;
  /** The agent's data folder and how often it has started there, so that a late message from an earlier start is known. */
  readonly lineage?: { readonly id: string; readonly starts: number };
  /** Empty while healthy. */
  readonly healthReport: string;
  /** The agent's count of changes of health since it registered. */
  readonly healthRevision?: number;
  readonly lastSeenMs: number;
  /** It has no containers, so `lastSeenMs` is seldom renewed and its expiry is long. */
  readonly resting?: true;
  /** When its rest was ended, until it answers. */
  readonly calledMs?: number;
  readonly changedAt: number;
  /** When a draining node's containers are stopped. */
  readonly drainByMs?: number;
}

/** One of the reasons for which an application has waited. */
export interface PastReason {
  readonly at: number;
  readonly code: string;
  readonly text: string;
}

/** How one node has served a job. */
export interface NodeFailures {
  readonly node: string;
  readonly inARow: number;
  /** Whether a task has succeeded there since the first failure. */
  readonly recovered?: boolean;
}

/** Where a job has failed. */
export interface FailedNodes {
  /** The latest to fail come last. */
  readonly nodes: readonly NodeFailures[];
  readonly lastEndMs: number;
  /** When to see whether it has waited long enough for other nodes. */
  readonly reviewAtMs: number;
}

/** What the earlier runs of a task, a gang or a master have met with. */
export interface RunHistory {
  /** The latest node comes last. */
  readonly failedOn: readonly string[];
  /** How often its node went down while it ran, and the longest of those runs. */
  readonly lostNodes: number;
  readonly longestLostRunMs: number;
}

/**
 * Kind `application`, keyed by id.
 *
 * @internal
 */
export interface ApplicationRecord {
  readonly id: number;
  readonly name: string;
  readonly user: string;
  readonly groups: readonly string[];
  /** The Unix account that its user was mapped to at its submission. */
  readonly unixAccount?: string;
  /** The full path. */
  readonly queue: string;
  readonly priority: number;
  readonly type: string;
  readonly tags: readonly string[];
  readonly kind: "managed" | "unmanaged" | "masterless";
  readonly master?: { readonly size: Size; readonly label: string; readonly launch?: Launch };
  /** Its master need not register: it runs once started and, unless it has registered, succeeds by exiting with 0. */
  readonly plainMaster?: boolean;
  readonly maxAttempts: number;
  readonly keepContainers: boolean;
  readonly state: ApplicationState;
  readonly transitions: readonly (readonly [state: ApplicationState, at: number])[];
  /**
   * `blocked` waits for its dependencies or is on hold, `queued` waits for a running-application limit, and `runnable` for
   * the masters' share. Only `admitted` is scheduled.
   */
  readonly stage: "blocked" | "queued" | "runnable" | "admitted";
  readonly dependencies?: readonly Dependency[];
  /** The application whose failed tasks it runs again, and before that any that the same is true of, oldest first. */
  readonly rerunOf?: readonly number[];
  readonly onHold?: OnHold;
  /** The current attempt's number, from 1. */
  readonly attempt: number;
  /** Attempts that count against `maxAttempts`. */
  readonly failures: number;
  /** It gets no containers until its master has acknowledged more of their ends. */
  readonly paused?: boolean;
  readonly blacklist: readonly string[];
  /** Without it, its tasks avoid no node, whatever their histories say. */
  readonly failedNodes?: FailedNodes;
  /** From 0 to 1, as its master reported. Without a master, use `progressOf`. */
  readonly progress: number;
  readonly finalStatus: FinalStatus;
  readonly diagnostics: string;
  /** Without a master: the status of the first task that failed for good. */
  readonly exitCode?: number;
  readonly submittedMs: number;
  readonly killAtMs?: number;
  readonly endedMs?: number;
  readonly pastReasons?: readonly PastReason[];
}

/** Whether it counts against the limits on running applications. */
export const isRunnable = ({ stage }: ApplicationRecord): boolean => stage === "runnable" || stage === "admitted";

/**
 * Kind `attempt`, keyed by `APPLICATION.NUMBER`.
 *
 * @internal
 */
export interface AttemptRecord {
  readonly app: number;
  readonly number: number;
  readonly state: AttemptState;
  readonly masterContainer?: number;
  /** Chosen by the master when it registers, which fences any other. */
  readonly session?: string;
  readonly host: string;
  readonly trackingUrl: string;
  readonly diagnostics: string;
  readonly lastSeenMs: number;
  readonly startedAt: number;
  readonly endedAt?: number;
}

export const attemptKey = (app: number, attempt: number): string => `${app}.${attempt}`;

/**
 * Kind `ask`, keyed by id. Its containers share its size, tags and launch.
 *
 * @internal
 */
export interface AskRecord {
  readonly id: number;
  readonly app: number;
  readonly attempt: number;
  /** The id that the application gave it. */
  readonly name: string;
  readonly revision: number;
  /** Cumulative, so that a repeated message cannot ask twice. */
  readonly count: number;
  /** Where it runs only part of an array: which `count` indices, such as `3,7-9`, and the size of the whole. */
  readonly indices?: string;
  readonly arraySize?: number;
  /** The most containers that may be live at once. */
  readonly maxParallel?: number;
  /** Rounded up as the configuration says. */
  readonly size: Size;
  readonly priority: number;
  readonly label: string;
  readonly master: boolean;
  readonly gang: boolean;
  readonly retries: number;
  readonly createdMs: number;
  /** The longest that one of its containers runs. */
  readonly timeoutMs?: number;
  readonly nodes?: readonly string[];
  readonly racks?: readonly string[];
  readonly strict?: boolean;
  readonly tags?: readonly string[];
  readonly constraint?: string;
  readonly launch?: Launch;
  /** A master's. */
  readonly history?: RunHistory;
}

/** Whether the ask's containers are tasks that a master looks after, and must hear of. */
export const hasMaster = (app: ApplicationRecord, ask: AskRecord): boolean => app.kind !== "masterless" && !ask.master;

/**
 * Kind `tally`, keyed by ask: what changes with each container, kept apart so that the launch is written once.
 *
 * @internal
 */
export interface TallyRecord {
  readonly ask: number;
  /** How many of the ask's indexes have had a container. */
  readonly granted: number;
  readonly succeeded: number;
  /** Tasks that failed for good. */
  readonly failed: number;
  /** Those of `failed` that only lost an output. */
  readonly outputLost?: number;
  /** Those of `failed` that lost too many nodes. */
  readonly givenUp?: number;
  readonly preempted: number;
  /** Resources times seconds of the containers that have ended. */
  readonly memorySeconds: number;
  readonly vcoreSeconds: number;
  /** The processor time of those that were measured, and the most memory that one of them used. */
  readonly cpuMs?: number;
  readonly peakMemoryMb?: number;
  /** When its next container began to wait. Without it, that is when the ask was made. */
  readonly waitingSinceMs?: number;
  /** A gang's hosts, by rank. */
  readonly hosts?: readonly string[];
  /** The port at which a gang meets, on the first of them. */
  readonly port?: number;
}

/**
 * Kind `rerun`, keyed by id: a task to run again, in an application without a master.
 *
 * @internal
 */
export interface RerunRecord {
  readonly id: number;
  readonly ask: number;
  readonly index: number;
  /** The number of the run to come. Format 1 has none. */
  readonly run?: number;
  readonly failures: number;
  readonly history?: RunHistory;
}

/** How a container ended. */
export interface ContainerEnd {
  /** Why. */
  readonly cause: EndCause;
  /** The process's status, 128 plus the signal if one ended it, or one of Hadoop's negative codes if there is none. */
  readonly exitCode: number;
  /** Words for a person; empty after a plain exit. */
  readonly diagnostics: string;
  /** How many of its outputs could not be stored. The diagnostics name them. */
  readonly lostOutputs?: number;
  /** The most memory that it used, in MiB. Absent where it ended before its node had measured it. */
  readonly peakMemoryMb?: number;
  /** The processor time that all its processes used. */
  readonly cpuMs?: number;
}

/**
 * Kind `container`, keyed by id.
 *
 * @internal
 */
export interface ContainerRecord {
  readonly id: number;
  readonly ask: number;
  readonly app: number;
  readonly attempt: number;
  readonly node: string;
  /** The partition that it is charged to. */
  readonly label: string;
  /** A task's index or a gang member's rank, from 0. */
  readonly index: number;
  /** How many runs of the same task the engine has granted before it, if any. */
  readonly run?: number;
  /** Earlier failures of the same task. */
  readonly failures: number;
  readonly history?: RunHistory;
  /** Until then, no other task that is suspected of taking nodes down joins it on its node. */
  readonly isolatedUntilMs?: number;
  /** Whether the loss of its node counts against it; `fatal` once it has been given up for that. */
  readonly nodeLoss?: "counted" | "excused" | "fatal";
  readonly state: ContainerState;
  readonly grantedMs: number;
  readonly grantedAt: number;
  /** When its process started. Only where the ask has a timeout, which counts from then. */
  readonly startedMs?: number;
  /** Rises with each piece of news for the master, which is delivered until `seen` has caught up. */
  readonly revision: number;
  readonly seen: number;
  /** Given by the master, where the ask has none. */
  readonly launch?: Launch;
  /** When the master gave it, or its node last said that it was preparing, from which the node has its time to start it. */
  readonly orderedMs?: number;
  /** The task's latest word to its master. */
  readonly report?: { readonly sequence: number; readonly progress: number; readonly message: string };
  /** The warning: it is stopped at `killAtMs` so that the ask `forAsk` can start. */
  readonly preemption?: { readonly killAtMs: number; readonly forAsk: number };
  /** Why its node has been told to stop it. */
  readonly stop?: { readonly cause: EndCause; readonly diagnostics: string };
  readonly end?: ContainerEnd;
  /** Only where a master has to acknowledge the end. */
  readonly endedMs?: number;
  readonly endedAt?: number;
}

/** When a container reaches its ask's timeout. One that has not started is taken to have started at its grant. */
export function timeoutAtMs({ startedMs, grantedMs }: ContainerRecord, { timeoutMs }: AskRecord): number {
  return timeoutMs === undefined ? Infinity : (startedMs ?? grantedMs) + timeoutMs;
}
