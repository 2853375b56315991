/** Turns holds into grants. They are served before any ordering, since each had its turn when it was made. */
import { awaitsOwnVictims } from "../preemption/exceeded_limits.ts";
import { addTimes, fits, type ReadonlyVector, scaled } from "../values/resources.ts";
import type { Ask, Hold, Node } from "../state/entities/entities.ts";
import type { Partition } from "../state/entities/partition.ts";
import type { State } from "../state/state.ts";
import { needOf, queueMaximum } from "../limits/hard.ts";
import type { Proposal } from "../scheduling/plugin.ts";
import { isConstrained } from "../placement/eligibility.ts";
import { placeGang } from "./gang_places.ts";
import { findNode } from "../placement/locality.ts";
import { passesRules } from "../placement/rules.ts";

/** The space that a hold can draw on: older holds on its node come first, and younger ones wait. */
export function roomFor(hold: Hold): ReadonlyVector {
  const { holds, free } = hold.node;
  const room = free.slice();
  for (let index = holds.indexOf(hold); index < holds.length; index++) {
    addTimes(room, holds[index].ask.size, holds[index].record.count);
  }
  return room;
}

export class HeldSpace {
  readonly #state: State;
  /** Where space has appeared since the holds were last looked at. */
  readonly #nodes = new Set<Node>();
  readonly #partitions = new Set<Partition>();
  /** Asks that have been passed over for their queue's maximum or their constraint, which others' changes can lift. */
  readonly #stalled = new Set<Ask>();

  constructor(state: State) {
    this.#state = state;
  }

  /** Reads the state's dirt, before the planner clears it. */
  takeIn(): void {
    const { changed, holds, tags } = this.#state;
    if (holds.size + this.#stalled.size === 0) return;
    if (changed.reshaped) { for (const { node } of holds.values()) this.#note(node); }
    for (const node of changed.nodes) this.#note(node);
    for (const ask of changed.asks) if (ask.held > 0 && isConstrained(ask)) this.#note(ask.holds[0].node);
    if (changed.nodes.length + tags.changed.size === 0) return;
    for (const ask of this.#stalled) for (const { node } of ask.holds) this.#note(node);
    this.#stalled.clear();
  }

  #note(node: Node): void {
    if (node.holds.length > 0) this.#nodes.add(node);
    if (node.partition.holders.size > 0) this.#partitions.add(node.partition);
  }

  /** Returns the same grant until it has been committed, or its holds have been released. */
  next(): Proposal | undefined {
    return this.#nodes.size + this.#partitions.size === 0 ? undefined : this.#search();
  }

  #search(): Proposal | undefined {
    for (const node of this.#nodes) {
      const ready = node.holds.find((hold) => !hold.ask.record.gang && this.#isReady(hold));
      if (ready) return allocate(ready.ask, [node]);
      this.#nodes.delete(node);
    }
    for (const partition of this.#partitions) {
      const proposal = this.#startGang(partition) ?? this.#moveReservation(partition);
      if (proposal) return proposal;
      this.#partitions.delete(partition);
    }
    return undefined;
  }

  /** On a node that the ask has come to avoid, the committer drops the grant, which frees the space for others. */
  #isReady(hold: Hold): boolean {
    const { ask, node } = hold;
    return fits(ask.size, roomFor(hold), this.#state.counted) && this.#isWithinMaximum(ask, node.partition) &&
      passesRules(this.#state, ask, node);
  }

  #isWithinMaximum(ask: Ask, { label }: Partition): boolean {
    if (ask.constraint) this.#stalled.add(ask);
    if (label !== ask.record.label) return true;
    if (
      !queueMaximum(this.#state, ask.userUsage!.queueUsage, needOf(ask), false) && !awaitsOwnVictims(this.#state, ask)
    ) {
      return true;
    }
    this.#stalled.add(ask);
    return false;
  }

  #startGang(partition: Partition): Proposal | undefined {
    const state = this.#state;
    const gang = partition.gangHolder;
    if (!gang || !this.#isWithinMaximum(gang, partition)) return undefined;
    const arrived = gang.holds.every((hold) =>
      fits(scaled(gang.size, hold.record.count), roomFor(hold), state.counted)
    );
    const nodes = arrived && !isConstrained(gang)
      ? gang.holds.flatMap(({ node, record }) => Array.from({ length: record.count }, () => node))
      : placeGang(state, gang, partition);
    return nodes && allocate(gang, nodes);
  }

  #moveReservation(partition: Partition): Proposal | undefined {
    for (const [size, asks] of partition.holders) {
      if (partition.tree.find(size) === undefined) continue;
      for (const ask of asks) {
        if (ask.record.gang || !this.#isWithinMaximum(ask, partition)) continue;
        const node = findNode(this.#state, ask, partition, "any");
        if (node) return allocate(ask, [node]);
      }
    }
    return undefined;
  }
}

function allocate(ask: Ask, nodes: readonly Node[]): Proposal {
  return { type: "allocate", ask: ask.record.id, nodes: nodes.map(({ record }) => record.id) };
}
