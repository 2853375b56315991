import { Heap, Place } from "../../values/heap.ts";
import { addToGroup, getOrCreate, removeFromGroup } from "../../values/lists.ts";
import { fits, type ReadonlyVector } from "../../values/resources.ts";
import type { Node } from "../../state/entities/entities.ts";
import type { UserUsage } from "../../state/entities/queues.ts";
import { tagKeysOf } from "../../values/constraints.ts";
import { passesRules } from "../../placement/rules.ts";
import { shortage } from "../../limits/reasons.ts";
import type { Agenda } from "./pending_asks.ts";
import type { Branch, Entry, Lane } from "./entries.ts";

/** An ask that would take more nodes than this wakes for space on any node, rather than listing them. */
const LISTED_NODES = 16;
const ANY_NODE = Symbol("any node");

const newBed = (): Set<Lane> => new Set();

/** What is blocked sleeps under the limit that blocked it, costs nothing meanwhile, and wakes when that limit moves. */
export class Sleepers {
  readonly #agenda: Agenda;
  /** By size: lanes that wait for a node with room, or for one to reserve. */
  readonly #forRoom = new Map<ReadonlyVector, Set<Lane>>();
  /** Nothing wakes these: the agenda is made anew when the nodes or queues change. */
  readonly #hopeless = new Set<Lane>();
  /** By node, by tag key, or under `ANY_NODE`. */
  readonly #entries = new Map<unknown, Set<Entry>>();
  readonly #alarms = new Heap<Entry>();

  constructor(agenda: Agenda) {
    this.#agenda = agenda;
  }

  get nextAlarmMs(): number {
    return this.#alarms.top()?.first ?? Infinity;
  }

  untilReshaped(lane: Lane): void {
    this.#put(lane, this.#hopeless);
  }

  /** `fixed` says that the limit does not rise as the queue grows. */
  untilLimitMoves(lane: Lane, fixed: boolean): void {
    const { branch } = lane;
    branch.limitStamp = this.#agenda.policy.limitStamp(branch.queueUsage, this.#agenda.borrowing);
    this.#put(lane, branch.limited);
    lane.stuck = fixed;
  }

  untilUnderMaximum(lane: Lane, binding: Branch): void {
    this.#put(lane, getOrCreate(binding.tooBig, lane.size, newBed));
  }

  untilRoom(lane: Lane): void {
    this.#put(lane, getOrCreate(this.#forRoom, lane.size, newBed));
  }

  /** For an ask that cares which node it gets. */
  untilEligibleRoom(entry: Entry, atLatestMs: number): void {
    const { state, partition } = this.#agenda;
    const { ask } = entry;
    const nodes: Node[] = [];
    for (const node of partition.tree.nodes()) {
      if (fits(ask.size, node.capacity, state.counted) && passesRules(state, ask, node)) nodes.push(node);
      if (nodes.length > LISTED_NODES) break;
    }
    const anywhere = nodes.length > LISTED_NODES || ask.record.gang;
    entry.wakers = [...anywhere ? [ANY_NODE] : nodes, ...ask.constraint ? tagKeysOf(ask.constraint) : []];
    for (const waker of entry.wakers) addToGroup(this.#entries, waker, entry);
    if (atLatestMs < Infinity) {
      (entry.alarm ??= new Place(entry)).first = atLatestMs;
      this.#alarms.set(entry.alarm);
    }
    this.#agenda.lift(entry);
  }

  forget(entry: Entry): void {
    for (const waker of entry.wakers!) removeFromGroup(this.#entries, waker, entry);
    if (entry.alarm) this.#alarms.remove(entry.alarm);
    entry.wakers = undefined;
  }

  wakeLimited(leaf: Branch, userUsage: UserUsage): void {
    const stamp = this.#agenda.policy.limitStamp(leaf.queueUsage, this.#agenda.borrowing);
    const moved = stamp !== leaf.limitStamp;
    leaf.limitStamp = stamp;
    if (!moved && !userUsage.eased) return;
    for (const lane of leaf.limited) {
      if (!moved && lane.userUsage !== userUsage) continue;
      // A limit that rises with every grant would otherwise have its lanes wake and sleep each time.
      const stillLimited = lane.gang === 0 && lane.head?.ask.demand &&
        this.#agenda.policy.limit(lane.head.ask, lane.userUsage);
      if (!stillLimited) this.#wakeLane(lane);
    }
  }

  wakeUnderMaximum(branch: Branch): void {
    if (branch.full) {
      branch.full = false;
      this.#agenda.link(branch);
    }
    if (branch.tooBig.size === 0) return;
    const { used, entitlement: { maximum } } = branch.queueUsage;
    this.#wakeSizes(branch.tooBig, (size) => !shortage(used, size, maximum, this.#agenda.state.counted));
  }

  wakeForNode(node: Node): void {
    const { counted } = this.#agenda.state;
    if (this.#forRoom.size > 0) {
      const room = node.holds.length === 0 ? node.capacity : node.free;
      this.#wakeSizes(this.#forRoom, (size) => fits(size, room, counted));
    }
    if (this.#entries.size === 0) return;
    this.wakeFor(node);
    this.wakeFor(ANY_NODE);
  }

  wakeFor(waker: unknown): void {
    for (const entry of this.#entries.get(waker) ?? []) this.#agenda.wake(entry);
  }

  ringAlarms(nowMs: number): void {
    while (this.nextAlarmMs <= nowMs) this.#agenda.wake(this.#alarms.top()!.item);
  }

  #wakeSizes(beds: Map<ReadonlyVector, Set<Lane>>, wakes: (size: ReadonlyVector) => boolean): void {
    for (const [size, bed] of beds) {
      if (bed.size > 0 && !wakes(size)) continue;
      beds.delete(size);
      for (const lane of bed) this.#wakeLane(lane);
    }
  }

  #put(lane: Lane, bed: Set<Lane>): void {
    lane.bed = bed.add(lane);
    lane.stuck = true;
    this.#agenda.placeLane(lane);
  }

  #wakeLane(lane: Lane): void {
    lane.bed!.delete(lane);
    lane.bed = undefined;
    lane.stuck = false;
    this.#agenda.placeLane(lane);
  }
}
