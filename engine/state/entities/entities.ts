/** The entities behind the view, where their members are described. Only the indexers write to them. */
import { type Heap, HeapHandle } from "../../values/heap.ts";
import type { IndexSet } from "../../values/indices.ts";
import type { Constraint } from "../../values/constraints.ts";
import { emptyList } from "../../values/lists.ts";
import { NO_SLOT, SlotList } from "../../values/slot_list.ts";
import type { Launch } from "../../values/inputs.ts";
import { type ReadonlyVector, scaled, type Vector, zeros } from "../../values/resources.ts";
import {
  type ApplicationRecord,
  type AskRecord,
  type AttemptRecord,
  type BookingRecord,
  type ContainerRecord,
  type HoldRecord,
  type NodeRecord,
  type RerunRecord,
  type TallyRecord,
  timeoutAtMs,
} from "../../records/records.ts";
import type * as view from "../../view/entities.ts";
import { NO_CHANGE } from "../tables/journal.ts";
import type { Partition } from "./partition.ts";
import type { Queue, QueueUser, UserUsage } from "./queues.ts";
import type { RestrictedNodes } from "./restricted_nodes.ts";
import type { Deadline } from "./timers.ts";

type ListName = "inOrders" | "inNews" | "inAppEnded" | "inEnded" | "inUnacknowledged";

/** How each list of containers tells one of its new slot. */
export const MOVED: Readonly<Record<ListName, (container: Container, slot: number) => void>> = {
  inOrders: (container, slot) => void (container.inOrders = slot),
  inNews: (container, slot) => void (container.inNews = slot),
  inAppEnded: (container, slot) => void (container.inAppEnded = slot),
  inEnded: (container, slot) => void (container.inEnded = slot),
  inUnacknowledged: (container, slot) => void (container.inUnacknowledged = slot),
};

export class Node implements view.Node {
  record: NodeRecord;
  changeNumber = NO_CHANGE;
  capacity: ReadonlyVector;
  partition: Partition;
  readonly used: Vector;
  readonly free: Vector;
  readonly containers = emptyList<Container>();
  readonly timed = emptyList<Container>();
  readonly holds = emptyList<Hold>();
  readonly orders = new SlotList(MOVED.inOrders);
  /** Its leaf in the partition's tree, or -1 while it takes no new containers. */
  treeSlot = -1;
  deadline: Deadline | undefined = undefined;
  inDeadline = NO_SLOT;
  listedAsChanged = false;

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

export class Application implements view.Application {
  record: ApplicationRecord;
  changeNumber = NO_CHANGE;
  queue: Queue;
  over = false;
  attempt: Attempt | undefined = undefined;
  readonly asks = new Map<string, Ask>();
  readonly allAsks = emptyList<Ask>();
  readonly containers = emptyList<Container>();
  readonly ended = new SlotList(MOVED.inAppEnded);
  readonly news = new SlotList(MOVED.inNews);
  unacknowledgedEnds = 0;
  readonly used: Vector;
  readonly held: Vector;
  readonly wanted: Vector;
  pending = 0;
  throttled = 0;
  blacklist: ReadonlySet<string> | undefined = undefined;
  failingNodes: ReadonlySet<string> | undefined = undefined;
  queueUser: QueueUser | undefined = undefined;
  masterChargedTo: UserUsage | undefined = undefined;
  masterSize: ReadonlyVector | undefined = undefined;
  deadline: Deadline | undefined = undefined;
  inDeadline = NO_SLOT;
  listedAsChanged = false;
  readonly #restrictedNodes: RestrictedNodes;

  constructor(record: ApplicationRecord, queue: Queue, types: number, restrictedNodes: RestrictedNodes) {
    this.#restrictedNodes = restrictedNodes;
    this.record = record;
    this.queue = queue;
    this.used = zeros(types);
    this.held = zeros(types);
    this.wanted = zeros(types);
  }

  get refusedByNodes(): boolean {
    return this.#restrictedNodes.anyRefuses(this.record);
  }
}

export class Attempt implements view.Attempt {
  record: AttemptRecord;
  changeNumber = NO_CHANGE;
  readonly app: Application;
  deadline: Deadline | undefined = undefined;
  inDeadline = NO_SLOT;

  constructor(record: AttemptRecord, app: Application) {
    this.record = record;
    this.app = app;
  }
}

export function emptyTally({ id: ask, createdMs: waitingSinceMs }: AskRecord): TallyRecord {
  return { ask, granted: 0, succeeded: 0, failed: 0, preempted: 0, memorySeconds: 0, vcoreSeconds: 0, waitingSinceMs };
}

export class Ask implements view.Ask {
  record: AskRecord;
  changeNumber = NO_CHANGE;
  tally: TallyRecord;
  readonly app: Application;
  readonly size: ReadonlyVector;
  constraint: Constraint | undefined = undefined;
  indices: IndexSet | undefined = undefined;
  reruns: Heap<Rerun> | undefined = undefined;
  histories = 0;
  suspects = 0;
  pending = 0;
  throttled = 0;
  demand = 0;
  userUsage: UserUsage | undefined = undefined;
  readonly holds = emptyList<Hold>();
  held = 0;
  live = 0;
  booking: Booking | undefined = undefined;
  listedAsChanged = false;

  constructor(record: AskRecord, app: Application, size: ReadonlyVector) {
    this.record = record;
    this.tally = emptyTally(record);
    this.app = app;
    this.size = size;
  }

  get waitingSinceMs(): number {
    return this.tally.waitingSinceMs ?? this.record.createdMs;
  }

  indexAfter(skipped: number): number {
    const position = this.tally.granted + skipped;
    return this.indices?.at(position) ?? position;
  }

  get grantCount(): number {
    return this.record.gang ? this.pending : 1;
  }

  get need(): ReadonlyVector {
    const count = this.grantCount;
    return count === 1 ? this.size : scaled(this.size, count);
  }
}

export class Tally {
  record: TallyRecord;
  changeNumber = NO_CHANGE;
  readonly ask: Ask;

  constructor(record: TallyRecord, ask: Ask) {
    this.record = record;
    this.ask = ask;
  }
}

export class Rerun implements view.Rerun {
  record: RerunRecord;
  changeNumber = NO_CHANGE;
  readonly ask: Ask;
  readonly handle: HeapHandle<Rerun> = new HeapHandle(this);

  constructor(record: RerunRecord, ask: Ask) {
    this.record = record;
    this.ask = ask;
  }
}

export class Container implements view.Container {
  record: ContainerRecord;
  changeNumber = NO_CHANGE;
  readonly ask: Ask;
  readonly app: Application;
  node: Node;
  userUsage: UserUsage | undefined = undefined;
  /** Its indexes in its node's and its application's lists, while it is live. */
  nodeSlot = -1;
  appSlot = -1;
  /** Its slots in the lists that keep an order. */
  inOrders = NO_SLOT;
  inNews = NO_SLOT;
  inAppEnded = NO_SLOT;
  inEnded = NO_SLOT;
  inUnacknowledged = NO_SLOT;
  deadline: Deadline | undefined = undefined;
  inDeadline = NO_SLOT;

  constructor(record: ContainerRecord, ask: Ask, node: Node) {
    this.record = record;
    this.ask = ask;
    this.app = ask.app;
    this.node = node;
  }

  get live(): boolean {
    return this.userUsage !== undefined;
  }

  get timeoutAtMs(): number {
    return timeoutAtMs(this.record, this.ask.record);
  }

  get launch(): Launch | undefined {
    return this.record.launch ?? this.ask.record.launch;
  }
}

export class Hold implements view.Hold {
  record: HoldRecord;
  changeNumber = NO_CHANGE;
  readonly ask: Ask;
  readonly node: Node;
  userUsage: UserUsage;
  deadline: Deadline | undefined = undefined;
  inDeadline = NO_SLOT;

  constructor(record: HoldRecord, ask: Ask, node: Node, userUsage: UserUsage) {
    this.record = record;
    this.ask = ask;
    this.node = node;
    this.userUsage = userUsage;
  }
}

export class Booking implements view.Booking {
  record: BookingRecord;
  changeNumber = NO_CHANGE;
  readonly ask: Ask;
  places: ReadonlyMap<string, number>;

  constructor(record: BookingRecord, ask: Ask) {
    this.record = record;
    this.ask = ask;
    this.places = new Map(record.places);
  }
}
