import { overMaximum } from "../limits/queue_maximum.ts";
import { overUserLimit } from "../limits/user_limit_calculator.ts";
import { isConstrained } from "../placement/eligibility.ts";
import { passesRules } from "../placement/rules.ts";
import { addTimes, fits } from "../values/resources.ts";
import type { Ask, Changes, Container, Hold, Node, Partition, QueueUsage, StateView } from "../view/mod.ts";
import { isUnder, slotsLeftTo } from "./bookings.ts";
import { areEligibleTogether, isGang, placesFor } from "./gangs.ts";
import { awaitsPreemption, hasRoomOn, roomFor, runningOf } from "./holds.ts";
import { type Placement, propose } from "./proposals.ts";

/** Turns holds into grants. They are served before any ordering, since each had its turn when it was made. */
export class ReadyHolds {
  readonly #state: StateView;
  /** Where space has appeared since the holds were last looked at. */
  readonly #nodes = new Set<Node>();
  readonly #partitions = new Set<Partition>();
  /** Asks that have been passed over for their queue's maximum or their constraint, which others' changes can lift. */
  readonly #stalled = new Set<Ask>();

  constructor(state: StateView) {
    this.#state = state;
    this.#noteAll();
  }

  update(changes: Changes): void {
    if (this.#state.holds.size + this.#stalled.size > 0) this.#noteChanges(changes);
  }

  #noteChanges(changes: Changes): void {
    if (changes.alteredNodes.length > 0) this.#noteAll();
    for (const node of changes.nodes) this.#note(node);
    for (const ask of changes.asks) if (ask.held > 0 && isConstrained(ask)) this.#note(ask.holds[0].node);
    if (changes.nodes.length + changes.tags.size === 0 && !changes.capacity) return;
    for (const ask of this.#stalled) for (const { node } of ask.holds) this.#note(node);
    this.#stalled.clear();
  }

  /** Returns the same grant until it has been committed, or its holds have been released. */
  next(): Placement | undefined {
    return this.#nodes.size + this.#partitions.size === 0 ? undefined : this.#search();
  }

  #noteAll(): void {
    for (const { node } of this.#state.holds.values()) this.#note(node);
  }

  #note(node: Node): void {
    if (node.holds.length > 0) this.#nodes.add(node);
    if (node.partition.holders.size > 0) this.#partitions.add(node.partition);
  }

  #search(): Placement | undefined {
    for (const node of this.#nodes) {
      for (const hold of node.holds) {
        const nodes = isGang(hold.ask) ? this.#gangPlaces(hold) : this.#isReady(hold) && [node];
        if (nodes) return propose("allocate", hold.ask, nodes);
      }
      this.#nodes.delete(node);
    }
    for (const partition of this.#partitions) {
      const proposal = this.#moveHold(partition);
      if (proposal) return proposal;
      this.#partitions.delete(partition);
    }
    return undefined;
  }

  /** On a node that the ask has come to avoid, the committer drops the grant, which frees the space for others. */
  #isReady(hold: Hold): boolean {
    const { ask, node } = hold;
    return fits(ask.size, roomFor(hold), this.#state.counted) && this.#mayStart(ask, node.partition) &&
      passesRules(this.#state, ask, node);
  }

  #mayStart(ask: Ask, { label }: Partition): boolean {
    const state = this.#state;
    const borrowing = label !== ask.record.label;
    const blocked = !borrowing &&
      (overMaximum(state, ask.userUsage!.queueUsage, ask.need, "without holds") || awaitsOwnVictims(state, ask) ||
        takesOthersHeadroom(state, ask));
    if (blocked || ask.constraint) this.#stalled.add(ask);
    return !blocked;
  }

  /** Its places, once they have all come free. */
  #gangPlaces({ ask: gang, node: { partition } }: Hold): Node[] | undefined {
    const state = this.#state;
    const arrived = gang.holds.every(({ node, record }) => hasRoomOn(state, node, gang, record.count));
    if (!arrived || !this.#mayStart(gang, partition)) return undefined;
    const nodes = gang.holds.flatMap(({ node, record }) => Array.from({ length: record.count }, () => node));
    return areEligibleTogether(state, gang, nodes) ? nodes : this.#elsewhere(gang, partition);
  }

  /** Another node may have room first. */
  #moveHold(partition: Partition): Placement | undefined {
    for (const [size, asks] of partition.holders) {
      if (partition.tree.find(size) === undefined) continue;
      for (const ask of asks) {
        const nodes = this.#mayStart(ask, partition) ? this.#elsewhere(ask, partition) : undefined;
        if (nodes) return propose("allocate", ask, nodes);
      }
    }
    return undefined;
  }

  #elsewhere(ask: Ask, partition: Partition): Node[] | undefined {
    const state = this.#state;
    return placesFor(state, ask, partition, (node) => slotsLeftTo(state, ask, node));
  }
}

/** Whether the ask must wait for its own user's victims to go, although there is room for it on a node. */
function awaitsOwnVictims(state: StateView, ask: Ask): boolean {
  if (!state.config.preemption.intraQueue.enabled || !awaitsPreemption(ask)) return false;
  const userUsage = ask.userUsage!;
  if (!overUserLimit(state, ask, runningOf(userUsage), ask.grantCount)) return false;
  const isOwnVictim = (container: Container | undefined): boolean =>
    container?.userUsage === userUsage && container.record.preemption?.forAsk === ask.record.id;
  for (const container of state.warned) if (isOwnVictim(container)) return true;
  for (const { container } of state.victims.values()) if (isOwnVictim(state.containers.get(container))) return true;
  return false;
}

/** Whether the ask, by starting before its own victims have gone, would use room under a maximum that is held for another. */
function takesOthersHeadroom(state: StateView, ask: Ask): boolean {
  const isOwn = ({ record }: Container): boolean => record.preemption?.forAsk === ask.record.id;
  if (!ask.holds.some(({ record }) => record.sinceMs > state.nowMs)) return false;
  for (let usage: QueueUsage | undefined = ask.userUsage!.queueUsage; usage; usage = usage.parent) {
    if (!usage.capped || fits(usage.used, usage.entitlement.maximum, state.counted)) continue;
    const use = usage.used.slice();
    // Of the ask's own holds only the next grant counts, and none of its victims need go for that.
    addTimes(use, ask.size, ask.grantCount - ask.held);
    for (const container of [...state.warned, ...state.stopping]) {
      const goes = !isOwn(container) || state.stopping.has(container);
      if (goes && isUnder(container.userUsage!, usage)) addTimes(use, container.ask.size, -1);
    }
    const { maximum } = usage.entitlement;
    if (use.some((amount, type) => type < state.counted && ask.size[type] > 0 && amount > maximum[type])) return true;
  }
  return false;
}
