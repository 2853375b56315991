/** A gang's members start together or not at all. This finds their places. */
import { isEligible } from "../placement/eligibility.ts";
import { findNode } from "../placement/locality.ts";
import { dominantShare, fits, timesFitting } from "../values/resources.ts";
import type { Ask, Node, Partition, StateView } from "../view/mod.ts";
import { Overlay } from "../view/overlay.ts";

export const isGang = ({ record }: Ask): boolean => record.gang;

/** A node for each container of the ask's next grant, in order of rank, if they all have room now. */
export function placesFor(state: StateView, ask: Ask, partition: Partition): Node[] | undefined {
  if (!isGang(ask)) {
    const node = findNode(state, ask, partition, "any");
    return node && [node];
  }
  const { used, held } = partition.usageOf(state.queues.root);
  const unused = partition.total.map((total, type) => total - used[type] + held[type]);
  if (!fits(ask.need, unused, state.counted)) return undefined;
  const nodes = placeInFreeSpace(new Overlay(state), ask, partition);
  return nodes.length === ask.pending ? nodes : undefined;
}

/** Where the gang should wait: on the space that is free now, and then spread over the least used nodes. */
export function placesToHold(state: StateView, gang: Ask, partition: Partition): Node[] | undefined {
  const { counted } = state;
  const overlay = new Overlay(state);
  const nodes = placeInFreeSpace(overlay, gang, partition);
  const slots = new Map<Node, number>();
  for (const node of partition.tree.nodes()) slots.set(node, timesFitting(gang.size, node.capacity, counted));
  for (const node of nodes) slots.set(node, slots.get(node)! - 1);
  const load = (node: Node): number => dominantShare(overlay.usedOn(node), node.capacity, counted);
  const candidates = new Set([...slots.keys()].sort((a, b) => load(a) - load(b)));
  while (candidates.size > 0) {
    for (const node of candidates) {
      if (nodes.length === gang.pending) return nodes;
      if (slots.get(node) === 0 || !isEligible(overlay, gang, node)) {
        candidates.delete(node);
        continue;
      }
      slots.set(node, slots.get(node)! - 1);
      overlay.place(gang, node);
      nodes.push(node);
    }
  }
  return nodes.length === gang.pending ? nodes : undefined;
}

/** Places as many members as have room. The gang's own holds count as free. */
function placeInFreeSpace(overlay: Overlay, gang: Ask, partition: Partition): Node[] {
  for (const hold of gang.holds) overlay.release(hold);
  const nodes: Node[] = [];
  while (nodes.length < gang.pending) {
    const node = findNode(overlay, gang, partition, "any");
    if (node === undefined) break;
    overlay.place(gang, node);
    nodes.push(node);
  }
  return nodes;
}
