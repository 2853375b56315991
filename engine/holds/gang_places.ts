import { addTimes, dominantShare, fits } from "../values/resources.ts";
import type { Ask, Node } from "../state/entities/entities.ts";
import { type Partition, timesFitting } from "../state/entities/partition.ts";
import type { State } from "../state/state.ts";
import { needOf } from "../limits/hard.ts";
import { isEligible } from "../placement/eligibility.ts";
import { findNode } from "../placement/locality.ts";

/** Members placed in thought: the free space and tag counts show them until `undo`, and no record is written. */
class Trial {
  readonly nodes: Node[] = [];
  readonly #state: State;
  readonly #gang: Ask;

  /** The gang's own holds count as free. */
  constructor(state: State, gang: Ask) {
    this.#state = state;
    this.#gang = gang;
    for (const { node, record } of gang.holds) this.#free(node, record.count);
  }

  get complete(): boolean {
    return this.nodes.length === this.#gang.pending;
  }

  take(node: Node): void {
    this.nodes.push(node);
    this.#occupy(node, 1);
  }

  takeFreeSpace(partition: Partition): void {
    for (let node; !this.complete && (node = findNode(this.#state, this.#gang, partition, "any"));) this.take(node);
  }

  /** Returns the nodes if every member found one. */
  undo(): Node[] | undefined {
    for (const node of this.nodes) this.#occupy(node, -1);
    for (const { node, record } of this.#gang.holds) this.#free(node, -record.count);
    return this.complete ? this.nodes : undefined;
  }

  #occupy(node: Node, sign: number): void {
    if (this.#gang.record.tags) this.#state.tags.add(this.#gang, node, node.record.rack, sign);
    addTimes(node.used, this.#gang.size, sign);
    this.#free(node, -sign);
  }

  #free(node: Node, times: number): void {
    addTimes(node.free, this.#gang.size, times);
    node.partition.tree.refresh(node);
  }
}

/** A node for each member, in order of rank, if they all have room now. */
export function placeGang(state: State, gang: Ask, partition: Partition): Node[] | undefined {
  const { used, held } = partition.usageOf(state.queues.root);
  const unused = partition.total.map((total, type) => total - used[type] + held[type]);
  if (!fits(needOf(gang), unused, state.counted)) return undefined;
  const trial = new Trial(state, gang);
  trial.takeFreeSpace(partition);
  return trial.undo();
}

/** Where the gang should wait: on the space that is free now, and then spread over the least used nodes. */
export function placesToHold(state: State, gang: Ask, partition: Partition): Node[] | undefined {
  const { counted } = state;
  const trial = new Trial(state, gang);
  trial.takeFreeSpace(partition);
  const slots = new Map(
    [...partition.tree.nodes()].map((node) => [node, timesFitting(gang.size, node.capacity, counted)]),
  );
  for (const node of trial.nodes) slots.set(node, slots.get(node)! - 1);
  const load = ({ used, capacity }: Node): number => dominantShare(used, capacity, counted);
  let candidates = [...slots.keys()].sort((a, b) => load(a) - load(b));
  while (!trial.complete && candidates.length > 0) {
    candidates = candidates.filter((node) => {
      if (trial.complete || slots.get(node) === 0 || !isEligible(state, gang, node)) return false;
      slots.set(node, slots.get(node)! - 1);
      trial.take(node);
      return true;
    });
  }
  return trial.undo();
}
