import { getOrCreate, removeFrom } from "../../values/lists.ts";
import type { Application, Ask } from "../../state/entities/entities.ts";
import { userUsageOf } from "../../state/charges.ts";
import type { Partition } from "../../state/entities/partition.ts";
import type { Queue, QueueUsage, UserUsage } from "../../state/entities/queues.ts";
import type { State } from "../../state/state.ts";
import type { Policy } from "./policy.ts";
import { Branch, Claim, Entry, Lane } from "./entries.ts";
import { Slack } from "./spare_capacity.ts";
import { Sleepers } from "./blocked_asks.ts";

/** The asks that wait for one partition, kept in the order in which they are served. Nothing here is ever sorted. */
export class Agenda {
  readonly state: State;
  readonly policy: Policy;
  readonly partition: Partition;
  /** Whether these are asks that name no label, waiting for idle nodes of a shared one. */
  readonly borrowing: boolean;
  readonly root: Branch;
  readonly sleepers: Sleepers = new Sleepers(this);
  readonly slack: Slack = new Slack(this);
  /** Set when a walk finds nothing, until something changes. */
  settled = false;
  readonly #order: ReadonlyMap<Queue, number>;
  readonly #branches = new Map<QueueUsage, Branch>();
  readonly #lanes = new Map<UserUsage, Lane[]>();

  constructor(state: State, policy: Policy, partition: Partition, borrowing: boolean) {
    this.state = state;
    this.policy = policy;
    this.partition = partition;
    this.borrowing = borrowing;
    this.#order = new Map(Array.from(state.queues.values(), (queue, index) => [queue, index]));
    this.root = this.branchOf(partition.usageOf(state.queues.root));
  }

  entryOf(ask: Ask): Entry | undefined {
    let { entry } = ask;
    while (entry !== undefined && entry.claim.lane.agenda !== this) entry = entry.next;
    return entry;
  }

  branchOf(queueUsage: QueueUsage): Branch {
    let branch = this.#branches.get(queueUsage);
    if (branch === undefined) {
      branch = new Branch(
        queueUsage,
        queueUsage.parent && this.branchOf(queueUsage.parent),
        this.#order.get(queueUsage.queue) ?? 0,
      );
      this.policy.rankQueue(queueUsage, branch.place);
      this.#branches.set(queueUsage, branch);
    }
    return branch;
  }

  /** Takes in a change to an ask: it joins, leaves, changes lane, or only wakes. */
  updateAsk(ask: Ask): void {
    let entry = this.entryOf(ask);
    const open = ask.demand > ask.held;
    const gang = ask.record.gang ? ask.demand : 0;
    if (open && !(entry !== undefined && ask.demand <= entry.demand)) this.slack.forget();
    if (entry !== undefined) {
      entry.demand = ask.demand;
      const { lane } = entry.claim;
      const stays = open && lane.userUsage.user === ask.userUsage!.user && lane.gang === gang;
      if (stays && entry.wakers === undefined && entry.place.first === ask.record.priority) return;
      if (!stays) this.#remove(entry);
      else return this.wake(entry);
    }
    if (!open) return;
    const userUsage = this.borrowing ? userUsageOf(this.state, ask.app, this.partition.label) : ask.userUsage!;
    entry = new Entry(ask, this.#claimIn(this.#laneFor(userUsage, ask, gang), ask.app));
    entry.demand = ask.demand;
    entry.claim.size++;
    entry.claim.lane.entries++;
    entry.next = ask.entry;
    ask.entry = entry;
    this.wake(entry);
  }

  /** Takes in a change of its application's use, demand or priority. */
  updateClaim({ app, place, lane }: Claim): void {
    const { first, second } = place;
    this.policy.rankApplication(app, place);
    if (place.slot < 0 || (place.first === first && place.second === second)) return;
    lane.claims.set(place);
    this.placeLane(lane);
  }

  /** Takes in a change of use or demand in a leaf. */
  updateMember(userUsage: UserUsage): void {
    const here = userUsage.queueUsage.partition === this.partition;
    const leaf = this.branchOf(here ? userUsage.queueUsage : this.partition.usageOf(userUsage.queueUsage.queue));
    // A user's demand in another partition changes how many users share this one.
    if (leaf.limited.size > 0) this.sleepers.wakeLimited(leaf, userUsage);
    if (!here) return;
    if (userUsage.eased) this.slack.forget();
    for (let branch: Branch | undefined = leaf; branch !== undefined; branch = branch.parent) {
      if (userUsage.eased) this.sleepers.wakeUnderMaximum(branch);
      if (branch.parent === undefined) return;
      this.policy.rankQueue(branch.queueUsage, branch.place);
      if (branch.awake) branch.parent.children.set(branch.place);
    }
  }

  wake(entry: Entry): void {
    if (entry.wakers !== undefined) this.sleepers.forget(entry);
    entry.place.first = entry.ask.record.priority;
    entry.claim.entries.set(entry.place);
    this.#placeClaim(entry.claim);
  }

  /** Takes an entry out of the order without forgetting it. */
  lift(entry: Entry): void {
    entry.claim.entries.remove(entry.place);
    this.#placeClaim(entry.claim);
  }

  /** Puts a lane where its head belongs, or takes it out if it sleeps or has no entry awake. */
  placeLane(lane: Lane): void {
    const { branch, place } = lane;
    const head = lane.claims.top();
    lane.head = head?.item.head;
    if (head === undefined || lane.bed !== undefined) {
      branch.lanes.remove(place);
    } else {
      place.copyKeys(head);
      branch.lanes.set(place);
    }
    this.link(branch);
  }

  /** Keeps each branch in its parent's heap exactly while it is awake. */
  link(from: Branch): void {
    this.settled = false;
    for (let branch = from; branch.parent !== undefined; branch = branch.parent) {
      if (branch.awake === branch.place.slot >= 0) return;
      if (branch.awake) branch.parent.children.set(branch.place);
      else branch.parent.children.remove(branch.place);
    }
  }

  #placeClaim(claim: Claim): void {
    const { lane, place } = claim;
    const head = claim.entries.top();
    claim.head = head?.item;
    if (head === undefined) {
      lane.claims.remove(place);
    } else {
      place.fourth = head.first;
      place.fifth = head.second;
      lane.claims.set(place);
    }
    this.placeLane(lane);
  }

  #laneFor(userUsage: UserUsage, ask: Ask, gang: number): Lane {
    const lanes = getOrCreate(this.#lanes, userUsage, newList<Lane>);
    const { size, record: { master } } = ask;
    for (const lane of lanes) if (lane.size === size && lane.master === master && lane.gang === gang) return lane;
    const lane = new Lane(this, userUsage, size, master, gang);
    lanes.push(lane);
    return lane;
  }

  #claimIn(lane: Lane, app: Application): Claim {
    for (let claim = app.claim; claim !== undefined; claim = claim.next) if (claim.lane === lane) return claim;
    const claim = new Claim(app, lane);
    this.policy.rankApplication(app, claim.place);
    claim.next = app.claim;
    return app.claim = claim;
  }

  #remove(entry: Entry): void {
    const { claim } = entry;
    const { lane } = claim;
    if (entry.wakers !== undefined) this.sleepers.forget(entry);
    entry.ask.entry = without(entry.ask.entry!, entry);
    this.lift(entry);
    if (--claim.size === 0) claim.app.claim = without(claim.app.claim!, claim);
    if (--lane.entries > 0) return;
    lane.bed?.delete(lane);
    const lanes = this.#lanes.get(lane.userUsage)!;
    if (lanes.length === 1) this.#lanes.delete(lane.userUsage);
    else removeFrom(lanes, lane);
  }
}

const newList = <T>(): T[] => [];

/** Takes an item out of a linked list, and returns the list's new head. */
function without<T extends { next: T | undefined }>(head: T, item: T): T | undefined {
  if (head === item) return item.next;
  let before = head;
  while (before.next !== item) before = before.next!;
  before.next = item.next;
  return head;
}
