/** Each entity pairs a record with what is derived from it. Only the indexers in `indexes/` write to them, soft state apart. */
import { type Heap, Place } from "../../values/heap.ts";
import type { Launch } from "../../values/inputs.ts";
import { type ReadonlyVector, type Vector, zeros } from "../../values/resources.ts";
import type { Claim, Entry } from "../../scheduling/tree/entries.ts";
import type { Constraint } from "../../values/constraints.ts";
import type { Partition } from "./partition.ts";
import type { Queue, QueueUser, UserUsage } from "./queues.ts";
import type {
  ApplicationRecord,
  AskRecord,
  AttemptRecord,
  ContainerRecord,
  HoldRecord,
  NodeRecord,
  RerunRecord,
  TallyRecord,
} from "../../records/records.ts";

/** Whatever can have a deadline. */
export type Timed = Node | Application | Attempt | Container | Hold | Queue;

export class Node {
  record: NodeRecord;
  capacity: ReadonlyVector;
  partition: Partition;
  readonly used: Vector;
  /** Capacity less what is used or held; negative where a hold still waits for space. */
  readonly free: Vector;
  /** The live ones, in no order. */
  readonly containers: Container[] = [];
  /** Oldest first, which is the order in which they are served. */
  readonly holds: Hold[] = [];
  /** Containers that its agent has yet to launch or stop. */
  readonly orders = new Set<Container>();
  /** Its leaf in the partition's tree, or -1 while it takes no new containers. */
  treeSlot = -1;
  timer: Place<Timed> | undefined = undefined;
  dirty = false;

  constructor(record: NodeRecord, capacity: ReadonlyVector, partition: Partition) {
    this.record = record;
    this.capacity = capacity;
    this.partition = partition;
    this.used = zeros(capacity.length);
    this.free = capacity.slice();
  }

  get usable(): boolean {
    return this.treeSlot >= 0;
  }
}

export class Application {
  record: ApplicationRecord;
  queue: Queue;
  /** Whether it has ended. Containers that are still stopping keep their space. */
  over = false;
  attempt: Attempt | undefined = undefined;
  /** The current attempt's asks by name, without its master's. */
  readonly asks = new Map<string, Ask>();
  readonly allAsks: Ask[] = [];
  /** The live ones, in no order. */
  readonly containers: Container[] = [];
  #endedSet: Set<Container> | undefined = undefined;
  #newsSet: Set<Container> | undefined = undefined;
  /** How many of `ended` are in `news`. */
  unacknowledgedEnds = 0;
  /** Resources of its live containers, of its holds, and of what it still asks for. */
  readonly used: Vector;
  readonly held: Vector;
  readonly wanted: Vector;
  /** Containers that it still asks for. */
  pending = 0;
  blacklist: ReadonlySet<string> | undefined = undefined;
  /** The nodes that keep failing it. */
  failingNodes: ReadonlySet<string> | undefined = undefined;
  /** Where it is counted, and where its master's share is. */
  countedIn: QueueUser | undefined = undefined;
  masterChargedTo: UserUsage | undefined = undefined;
  masterSize: ReadonlyVector | undefined = undefined;
  /** Soft state: the first of its places in the planner's orderings. */
  claim: Claim | undefined = undefined;
  timer: Place<Timed> | undefined = undefined;
  dirty = false;

  constructor(record: ApplicationRecord, queue: Queue, types: number) {
    this.record = record;
    this.queue = queue;
    this.used = zeros(types);
    this.held = zeros(types);
    this.wanted = zeros(types);
  }

  /** Oldest first. Made on first use, since most of a long backlog never needs one. */
  get ended(): Set<Container> {
    return this.#endedSet ??= new Set();
  }

  /** Containers with news that its master has not acknowledged. */
  get news(): Set<Container> {
    return this.#newsSet ??= new Set();
  }
}

export class Attempt {
  record: AttemptRecord;
  readonly app: Application;
  timer: Place<Timed> | undefined = undefined;

  constructor(record: AttemptRecord, app: Application) {
    this.record = record;
    this.app = app;
  }
}

export const attemptKey = (app: number, attempt: number): string => `${app}.${attempt}`;

export function emptyTally(ask: number): TallyRecord {
  return { ask, granted: 0, succeeded: 0, failed: 0, preempted: 0, memorySeconds: 0, vcoreSeconds: 0 };
}

export class Ask {
  record: AskRecord;
  tally: TallyRecord;
  /** Undefined until the first grant writes one. */
  storedTally: Tally | undefined = undefined;
  readonly app: Application;
  /** Equal sizes are one array, so that they can key a map. */
  readonly size: ReadonlyVector;
  constraint: Constraint | undefined = undefined;
  /** Lowest index first. Undefined until a task has to run again. */
  reruns: Heap<Rerun> | undefined = undefined;
  /** How many of its reruns, or of its one master, have a history, and how many are suspected of taking nodes down. */
  histories = 0;
  suspects = 0;
  /** Containers still to grant. */
  pending = 0;
  /** The part of `pending` that its queue counts as demand: none until the application is admitted, or while it is paused. */
  demand = 0;
  /** Where `demand` is counted. */
  userUsage: UserUsage | undefined = undefined;
  readonly holds: Hold[] = [];
  /** Containers that its holds stand for. */
  held = 0;
  live = 0;
  /** Soft state, which may be lost: chances passed up for locality, since when, and when it may hold space again. */
  missedOpportunities = 0;
  missingSinceMs = -1;
  mayHoldFromMs = 0;
  /** Soft state: the first of its places in the planner's orderings. */
  entry: Entry | undefined = undefined;
  dirty = false;

  constructor(record: AskRecord, app: Application, size: ReadonlyVector) {
    this.record = record;
    this.tally = emptyTally(record.id);
    this.app = app;
    this.size = size;
  }
}

export class Tally {
  record: TallyRecord;
  readonly ask: Ask;

  constructor(record: TallyRecord, ask: Ask) {
    this.record = record;
    this.ask = ask;
  }
}

export class Rerun {
  record: RerunRecord;
  readonly ask: Ask;
  readonly place: Place<Rerun> = new Place(this);

  constructor(record: RerunRecord, ask: Ask) {
    this.record = record;
    this.ask = ask;
    this.place.first = record.index;
  }
}

export class Container {
  record: ContainerRecord;
  readonly ask: Ask;
  readonly app: Application;
  node: Node;
  /** Where it is charged; undefined once it has ended. */
  userUsage: UserUsage | undefined = undefined;
  nodeSlot = -1;
  appSlot = -1;
  timer: Place<Timed> | undefined = undefined;

  constructor(record: ContainerRecord, ask: Ask, node: Node) {
    this.record = record;
    this.ask = ask;
    this.app = ask.app;
    this.node = node;
  }

  get live(): boolean {
    return this.userUsage !== undefined;
  }

  get launch(): Launch | undefined {
    return this.record.launch ?? this.ask.record.launch;
  }
}

export class Hold {
  record: HoldRecord;
  readonly ask: Ask;
  readonly node: Node;
  userUsage: UserUsage;
  timer: Place<Timed> | undefined = undefined;

  constructor(record: HoldRecord, ask: Ask, node: Node, userUsage: UserUsage) {
    this.record = record;
    this.ask = ask;
    this.node = node;
    this.userUsage = userUsage;
  }
}
