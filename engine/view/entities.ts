/** The engine's entities as a planner reads them. Each pairs a stored record with what is derived from it. */
import type {
  ApplicationRecord,
  AskRecord,
  AttemptRecord,
  BookingRecord,
  ContainerRecord,
  HoldRecord,
  NodeRecord,
  RerunRecord,
  TallyRecord,
} from "../records/records.ts";
import type { Constraint } from "../values/constraints.ts";
import type { Launch } from "../values/inputs.ts";
import type { ReadonlyVector } from "../values/resources.ts";
import type { Partition, Queue, QueueUser, UserUsage } from "./queues.ts";

/** Items in the order of their arrival. */
export interface Collection<Item> extends Iterable<Item> {
  /** How many. */
  readonly size: number;
}

/** A machine. */
export interface Node {
  /** Its `id`, `rack`, `label`, `attributes` and `state`. */
  readonly record: NodeRecord;
  /** The nodes that share its label. */
  readonly partition: Partition;
  /** What it offers. */
  readonly capacity: ReadonlyVector;
  /** What its containers take. */
  readonly used: ReadonlyVector;
  /** Capacity less what is used or held; negative where a hold still waits for space. */
  readonly free: ReadonlyVector;
  /** Whether it takes new containers. */
  readonly usable: boolean;
  /** The live ones, in no order. */
  readonly containers: readonly Container[];
  /** Those that have a timeout, the first to reach it first. */
  readonly timed: readonly Container[];
  /** Oldest first, which is the order in which they are served. */
  readonly holds: readonly Hold[];
  /** Containers that its agent has yet to launch or stop. */
  readonly orders: Collection<Container>;
}

/** A job. */
export interface Application {
  /** Its `id`, `name`, `user`, `priority`, `tags` and `state`. */
  readonly record: ApplicationRecord;
  /** Its leaf queue. */
  readonly queue: Queue;
  /** Its user in that queue; undefined once it has ended. */
  readonly queueUser: QueueUser | undefined;
  /** Whether it has ended. Containers that are still stopping keep their space. */
  readonly over: boolean;
  /** The current run of its master. */
  readonly attempt: Attempt | undefined;
  /** The current attempt's asks by name, without its master's. */
  readonly asks: ReadonlyMap<string, Ask>;
  /** The asks of all its attempts, oldest first. */
  readonly allAsks: readonly Ask[];
  /** The live ones, in no order. */
  readonly containers: readonly Container[];
  /** The containers that have ended and are still kept, oldest first. */
  readonly ended: Collection<Container>;
  /** Containers with news that its master has not acknowledged. */
  readonly news: Collection<Container>;
  /** How many of `ended` are in `news`. */
  readonly unacknowledgedEnds: number;
  /** What its live containers take. */
  readonly used: ReadonlyVector;
  /** What its holds take. */
  readonly held: ReadonlyVector;
  /** What it still asks for. */
  readonly wanted: ReadonlyVector;
  /** How many containers it asks for now. */
  readonly pending: number;
  /** How many more wait behind its asks' `maxParallel`. */
  readonly throttled: number;
  /** The nodes, hosts and racks that its master refuses. */
  readonly blacklist: ReadonlySet<string> | undefined;
  /** Whether some usable node cannot isolate it. */
  readonly refusedByNodes: boolean;
  /** The nodes that keep failing it. */
  readonly failingNodes: ReadonlySet<string> | undefined;
  /** The size of its master, if it has one. */
  readonly masterSize: ReadonlyVector | undefined;
  /** Where its master counts against the masters' share, once it is admitted. */
  readonly masterChargedTo: UserUsage | undefined;
}

/** One run of an application's master. */
export interface Attempt {
  /** Its `number` and `state`. */
  readonly record: AttemptRecord;
  /** Its application. */
  readonly app: Application;
}

/** A request for some containers of one size. */
export interface Ask {
  /** Its `id`, `name`, `priority` and `label`, and whether it is a `master` or a `gang`. */
  readonly record: AskRecord;
  /** What has become of its containers so far. */
  readonly tally: TallyRecord;
  /** Its application. */
  readonly app: Application;
  /** Of one container. Equal sizes are one array, so that they can key a map. */
  readonly size: ReadonlyVector;
  /** Containers still to grant, as far as its `maxParallel` lets them start now. */
  readonly pending: number;
  /** The containers still to grant beyond those. */
  readonly throttled: number;
  /** `pending`, or 0 while its application is paused or not yet admitted. */
  readonly demand: number;
  /** How many containers its next grant starts at once: one, or all that a gang still waits for. */
  readonly grantCount: number;
  /** What its next grant takes. */
  readonly need: ReadonlyVector;
  /** Where `demand` is counted; undefined while that is 0. */
  readonly userUsage: UserUsage | undefined;
  /** Oldest first. */
  readonly holds: readonly Hold[];
  /** How many containers its holds stand for. */
  readonly held: number;
  /** The place and time of its next grant, if it has been given them. */
  readonly booking: Booking | undefined;
  /** When its next container began to wait. */
  readonly waitingSinceMs: number;
  /** How many of its containers are live. */
  readonly live: number;
  /** Its placement constraint, parsed. */
  readonly constraint: Constraint | undefined;
  /** The tasks that must run again; undefined until there has been one. */
  readonly reruns: Reruns | undefined;
  /** How many of its reruns, or of its one master, have failed or lost a node before. */
  readonly histories: number;
  /** How many of those are suspected of taking nodes down. */
  readonly suspects: number;
  /** The index of its next task that has not run yet, or of the one that many further on. */
  indexAfter(skipped: number): number;
}

/** A task that must run again. */
export interface Rerun {
  /** Its `index` and `failures`. */
  readonly record: RerunRecord;
}

/** An ask's tasks that must run again. */
export interface Reruns {
  /** How many. */
  readonly size: number;
  /** The one with the lowest index. */
  top(): Rerun | undefined;
  /** All, in no useful order. */
  items(): Rerun[];
  /** Any that `accepts` takes, trying the lowest index first. */
  find(accepts: (rerun: Rerun) => boolean): Rerun | undefined;
}

/** Space on one node that has been granted to an ask. */
export interface Container {
  /** Its `id`, `index`, `state` and `grantedMs`. */
  readonly record: ContainerRecord;
  /** The ask that it answers. */
  readonly ask: Ask;
  /** Its application. */
  readonly app: Application;
  /** Where it runs. */
  readonly node: Node;
  /** Whether it still takes its space. */
  readonly live: boolean;
  /** When it reaches its timeout; Infinity without one. */
  readonly timeoutAtMs: number;
  /** Where it is charged; undefined once it has ended. */
  readonly userUsage: UserUsage | undefined;
  /** The process that it runs, once that is known. */
  readonly launch: Launch | undefined;
}

/** Space on one node that only one ask may take, once it comes free. */
export interface Hold {
  /** For how many containers (`count`), why (`purpose`) and from when (`sinceMs`). */
  readonly record: HoldRecord;
  /** For whom. */
  readonly ask: Ask;
  /** Where. */
  readonly node: Node;
  /** Where it is charged. */
  readonly userUsage: UserUsage;
}

/** A place and a time for an ask's next grant. It takes no space, and is charged to nobody. */
export interface Booking {
  /** Its `startMs`, and whether that is `certain`. */
  readonly record: BookingRecord;
  /** For whom. */
  readonly ask: Ask;
  /** How many containers on each node, by the node's name. */
  readonly places: ReadonlyMap<string, number>;
}
