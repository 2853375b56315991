import { IdMap } from "../../values/id_map.ts";
import { addToList, emptyList, removeFromList } from "../../values/lists.ts";
import type { Application, Ask, Partition, QueueUsage, StateView, UserUsage } from "../../view/mod.ts";
import { ApplicationEntry, AskEntry, AskGroup, QueueEntry } from "./entries.ts";
import { isFairUse } from "./fair_use.ts";
import type { Policy } from "./policy.ts";

/** Bounds the list while the pool is full and no walk comes. */
const CHANGED_LEAVES_KEPT = 64;

/**
 * Each group is tried whenever space comes free. So once a user has this many, an ask joins one whose timeout is within
 * a factor of two. It may then wait behind a longer one of that group, where by itself it could have backfilled.
 */
const EXACT_GROUPS = 64;

const NONE = emptyList<never>();

/** The asks that wait for one partition, kept in the order in which they are served. Nothing here is ever sorted. */
export class PendingAsks {
  readonly state: StateView;
  readonly policy: Policy;
  readonly partition: Partition;
  /** Whether these are asks that name no label, waiting for idle nodes of a shared one. */
  readonly borrowing: boolean;
  readonly root: QueueEntry;
  /** Set when a walk finds nothing, until something changes. */
  settled = false;
  /** The last to be proposed. It is usually the next to change, which spares looking it up. */
  proposed: AskEntry | undefined = undefined;
  readonly #queues = new WeakMap<QueueUsage, QueueEntry>();
  readonly #groups = new Map<UserUsage, AskGroup[]>();
  readonly #applications = new IdMap<ApplicationEntry[]>();
  readonly #changedLeaves = emptyList<QueueUsage>();
  readonly #asks = new Map<Ask, AskEntry>();

  constructor(state: StateView, policy: Policy, partition: Partition, borrowing: boolean) {
    this.state = state;
    this.policy = policy;
    this.partition = partition;
    this.borrowing = borrowing;
    this.root = this.queueEntryOf(partition.usageOf(state.queues.root));
  }

  entryOf(ask: Ask): AskEntry | undefined {
    return this.#asks.get(ask);
  }

  entries(): Iterable<AskEntry> {
    return this.#asks.values();
  }

  queueEntryOf(queueUsage: QueueUsage): QueueEntry {
    const known = this.#queues.get(queueUsage);
    if (known) return known;
    const queue = new QueueEntry(queueUsage, queueUsage.parent && this.queueEntryOf(queueUsage.parent));
    this.#queues.set(queueUsage, queue);
    return queue;
  }

  /** Takes in a change to an ask: it joins, leaves, changes group, or only gets another try. True if it wants more. */
  updateAsk(ask: Ask): boolean {
    const entry = this.proposed?.ask === ask ? this.proposed : this.#asks.get(ask);
    const open = ask.demand > ask.held;
    if (entry === undefined) {
      if (open) this.#add(ask);
      return open;
    }
    const wantsMore = open && ask.demand > entry.demand;
    const { group } = entry.application;
    entry.demand = ask.demand;
    if (!open || group.userUsage.queueUser !== ask.userUsage!.queueUser || !group.suits(ask)) {
      this.#remove(entry);
      if (open) this.#add(ask);
    } else if (entry.wait !== undefined || entry.priority !== ask.record.priority) {
      this.restoreAsk(entry);
    }
    return wantsMore;
  }

  /** Takes in a change of an application's use, demand or priority. */
  updateApplication(app: Application): void {
    const entries = this.#applications.get(app.record.id);
    if (entries === undefined) return;
    for (let index = 0; index < entries.length; index++) this.#rankApplication(entries[index]);
  }

  /** Hears of a change of a user's use or demand. The leaf's path is ranked again before the next walk from the root. */
  noteUser(userUsage: UserUsage): void {
    const leaf = userUsage.queueUsage;
    if (isFairUse(leaf.queue) && this.#groups.has(userUsage)) this.queueEntryOf(leaf).changedUsers.add(userUsage);
    if (this.#changedLeaves.at(-1) !== leaf) this.#changedLeaves.push(leaf);
    if (this.#changedLeaves.length > CHANGED_LEAVES_KEPT) this.rankChangedLeaves();
  }

  rankChangedLeaves(): void {
    for (let leaf = this.#changedLeaves.pop(); leaf !== undefined; leaf = this.#changedLeaves.pop()) {
      for (let queue = this.queueEntryOf(leaf); queue.parent !== undefined; queue = queue.parent) {
        if (queue.handle.inHeap) this.#rankQueue(queue);
        else queue.rankedAt = -1;
      }
    }
  }

  /** A change of capacity moves every queue's rank. Each parent catches up only when a walk comes to it. */
  rankChildren(parent: QueueEntry): void {
    const version = this.state.capacityVersion;
    if (parent.childrenRankedAt === version) return;
    parent.childrenRankedAt = version;
    for (const child of parent.children.items()) if (child.rankedAt !== version) this.#rankQueue(child);
  }

  /** The same for a leaf's applications, where their ranks are shares of the pool or move with time. */
  rankApplications(leaf: QueueEntry): void {
    if (leaf.fairUse) this.#updateTurns(leaf);
    if (leaf.followingCapacity.size === 0) return;
    const total = this.policy.rankingTotal!();
    if (leaf.rankingTotal === total) return;
    leaf.rankingTotal = total;
    for (const entry of leaf.followingCapacity) this.#rankApplication(entry);
  }

  /** Takes an ask out of the order without forgetting it. */
  suspendAsk(entry: AskEntry): void {
    entry.application.asks.remove(entry.handle);
    this.#placeApplication(entry.application);
  }

  restoreAsk(entry: AskEntry): void {
    entry.wait?.delete(entry);
    entry.wait = undefined;
    entry.priority = entry.ask.record.priority;
    entry.application.asks.set(entry.handle);
    this.#placeApplication(entry.application);
  }

  /** Takes a group out of the order without forgetting it. It stays out for as long as it has a `wait`. */
  suspendGroup(group: AskGroup): void {
    group.queue.groups.remove(group.handle);
    this.#link(group.queue);
  }

  restoreGroup(group: AskGroup): void {
    group.wait?.delete(group);
    group.wait = undefined;
    group.stuck = false;
    group.waitsForRoom = false;
    this.#placeGroup(group);
  }

  setExcluded(queue: QueueEntry, excluded: boolean): void {
    queue.excluded = excluded;
    this.#link(queue);
  }

  #updateTurns(leaf: QueueEntry): void {
    const { tickMs } = this.policy.fairUse!;
    const all = leaf.turnsAtMs !== tickMs;
    if (!all && leaf.changedUsers.size === 0) return;
    const groups = all ? leaf.groups.items() : [...leaf.changedUsers].flatMap((user) => this.#groups.get(user) ?? []);
    leaf.turnsAtMs = tickMs;
    leaf.changedUsers.clear();
    for (const group of groups) if (group.handle.inHeap) this.#placeGroup(group);
  }

  #rankQueue(queue: QueueEntry): void {
    this.policy.rankQueue(queue.queueUsage, queue);
    queue.rankedAt = this.state.capacityVersion;
    queue.parent!.children.set(queue.handle);
  }

  #rankApplication(entry: ApplicationEntry): void {
    const { score, tieBreak, followsCapacity } = entry;
    this.policy.rankApplication(entry.app, entry);
    if (entry.followsCapacity && !followsCapacity) entry.group.queue.followingCapacity.add(entry);
    if (followsCapacity && !entry.followsCapacity) entry.group.queue.followingCapacity.delete(entry);
    if (entry.handle.inHeap && (entry.score !== score || entry.tieBreak !== tieBreak)) this.#placeApplication(entry);
  }

  #placeApplication(entry: ApplicationEntry): void {
    const { group, handle } = entry;
    if (entry.asks.size === 0) group.applications.remove(handle);
    else group.applications.set(handle);
    this.#placeGroup(group);
  }

  #placeGroup(group: AskGroup): void {
    const { queue, handle, userUsage, head: before } = group;
    const head = group.applications.top()?.asks.top();
    group.head = head;
    if (group.waitsForRoom && head !== before && head !== undefined) return this.restoreGroup(group);
    if (head === undefined || group.wait !== undefined) {
      queue.groups.remove(handle);
    } else {
      group.id = head.application.id;
      group.score = head.application.score;
      group.tieBreak = head.application.tieBreak;
      if (queue.fairUse) group.turn = this.policy.fairUse!.turnOf(head.ask, userUsage);
      queue.groups.set(handle);
    }
    this.#link(queue);
  }

  /** Keeps each queue in its parent's heap exactly while it is ready. */
  #link(from: QueueEntry): void {
    this.settled = false;
    for (let queue = from; queue.parent !== undefined && queue.ready !== queue.handle.inHeap; queue = queue.parent) {
      if (!queue.ready) queue.parent.children.remove(queue.handle);
      else if (queue.rankedAt === this.state.capacityVersion) queue.parent.children.set(queue.handle);
      else this.#rankQueue(queue);
    }
  }

  #add(ask: Ask): void {
    const userUsage = this.borrowing ? this.state.userUsageOf(ask.app, this.partition.label) : ask.userUsage!;
    const group = this.#groupFor(userUsage, ask);
    const entry = new AskEntry(ask, this.#applicationIn(group, ask.app));
    entry.demand = ask.demand;
    entry.application.askCount++;
    group.askCount++;
    this.#asks.set(ask, entry);
    this.restoreAsk(entry);
  }

  #groupFor(userUsage: UserUsage, ask: Ask): AskGroup {
    const groups = this.#groups.get(userUsage) ?? NONE;
    const { timeoutMs = Infinity } = ask.record;
    const slack = groups.length < EXACT_GROUPS ? 1 : 2;
    for (const group of groups) {
      if (group.timeoutMs <= timeoutMs * slack && timeoutMs <= group.timeoutMs * slack && group.suits(ask)) {
        return group;
      }
    }
    const group = new AskGroup(this.queueEntryOf(userUsage.queueUsage), userUsage, ask);
    addToList(this.#groups, userUsage, group);
    return group;
  }

  #applicationIn(group: AskGroup, app: Application): ApplicationEntry {
    for (const entry of this.#applications.get(app.record.id) ?? NONE) if (entry.group === group) return entry;
    const entry = new ApplicationEntry(app, group);
    addToList(this.#applications, entry.id, entry);
    this.#rankApplication(entry);
    return entry;
  }

  #remove(entry: AskEntry): void {
    const { application } = entry;
    const { group } = application;
    entry.wait?.delete(entry);
    this.#asks.delete(entry.ask);
    if (this.proposed === entry) this.proposed = undefined;
    this.suspendAsk(entry);
    application.askCount--;
    if (application.askCount === 0) {
      removeFromList(this.#applications, application.id, application);
      group.queue.followingCapacity.delete(application);
    }
    group.askCount--;
    if (group.askCount === 0) {
      group.wait?.delete(group);
      removeFromList(this.#groups, group.userUsage, group);
    }
  }
}
