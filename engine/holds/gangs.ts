/** A gang's members start together or not at all. This finds their places, or a single container's. */
import { findNode, prefersPlaces } from "../placement/locality.ts";
import { isConstrained, isEligible } from "../placement/eligibility.ts";
import { type NodeSlots, packGang } from "../placement/packing.ts";
import { countInto } from "../values/lists.ts";
import { timesFitting } from "../values/resources.ts";
import type { Ask, Node, Partition, StateView } from "../view/mod.ts";
import { Overlay } from "../view/overlay.ts";

/** The most containers that a node may be given, if it has the room. */
export type Cap = (node: Node) => number;

export const allowedBy = (cap: Cap) => (node: Node): boolean => cap(node) > 0;

export const isGang = ({ record }: Ask): boolean => record.gang;

/** A node for each container of the ask's next grant, in order of rank, if they all have room now. */
export function placesFor(state: StateView, ask: Ask, partition: Partition, cap?: Cap): Node[] | undefined {
  if (ask.grantCount === 1 && (!isGang(ask) || ask.held === 0)) {
    const node = findNode(state, ask, partition, "any", undefined, cap && allowedBy(cap));
    return node && [node];
  }
  if (!mightFit(state, ask, partition)) return undefined;
  if (ask.held > 0) return oneByOne(state, ask, partition, cap);
  const slots = slotsFor(state, ask, partition, cap);
  if (slots === undefined) return undefined;
  const packs = state.config.nodeOrder === "pack-scarce" && !prefersPlaces(ask);
  const packed = packs ? packGang(state, ask, slots) : undefined;
  return packed && areEligibleTogether(state, ask, packed) ? packed : oneByOne(state, ask, partition, cap);
}

/** Whether `placesFor` would find any, which is often known without choosing them. */
export function hasPlaces(state: StateView, ask: Ask, partition: Partition, cap?: Cap): boolean {
  if (ask.grantCount === 1 || ask.held > 0 || isConstrained(ask)) {
    return placesFor(state, ask, partition, cap) !== undefined;
  }
  if (!mightFit(state, ask, partition)) return false;
  let wanted = ask.pending;
  for (const node of partition.tree.withRoomFor(ask.size)) {
    wanted -= slotsOn(state, ask, node, cap);
    if (wanted <= 0) return true;
  }
  return false;
}

/** A quick look, which may say yes wrongly: whether enough is unused in all, and some node has room for a container. */
export function mightFit({ queues, counted }: StateView, ask: Ask, partition: Partition): boolean {
  const { used, held } = partition.usageOf(queues.root);
  for (let type = 0; type < counted && ask.grantCount > 1; type++) {
    const need = ask.size[type] * ask.grantCount;
    if (need > 0 && need > partition.total[type] - used[type] + held[type]) return false;
  }
  return ask.held > 0 || partition.tree.find(ask.size) !== undefined;
}

/** The places of its booking, once they are all free. With a constraint, a search might not find them again. */
export function bookedPlaces(state: StateView, gang: Ask, partition: Partition, cap?: Cap): Node[] | undefined {
  if (!gang.constraint || !gang.booking) return undefined;
  const nodes: Node[] = [];
  for (const [id, count] of gang.booking.places) {
    const node = state.nodes.get(id);
    if (!node?.usable || node.partition !== partition || slotsOn(state, gang, node, cap) < count) return undefined;
    nodes.push(...Array.from({ length: count }, () => node));
  }
  return nodes.length === gang.pending && areEligibleTogether(state, gang, nodes) ? nodes : undefined;
}

function slotsOn({ counted }: StateView, { size }: Ask, node: Node, cap: Cap | undefined): number {
  return Math.min(timesFitting(size, node.free, counted), cap?.(node) ?? Infinity);
}

/** How many members each node could take by itself; undefined if that is too few in all. */
function slotsFor(state: StateView, gang: Ask, partition: Partition, cap?: Cap): NodeSlots[] | undefined {
  const slots: NodeSlots[] = [];
  const hasFixedRules = isConstrained(gang) && !(gang.constraint && gang.record.tags);
  let total = 0;
  for (const node of partition.tree.withRoomFor(gang.size)) {
    const count = hasFixedRules && !isEligible(state, gang, node) ? 0 : slotsOn(state, gang, node, cap);
    if (count > 0) slots.push({ node, count });
    total += count;
  }
  return total >= gang.pending ? slots : undefined;
}

/** Each member goes to the best node, with the earlier ones in place. The gang's own holds count as free. */
function oneByOne(state: StateView, gang: Ask, partition: Partition, cap?: Cap): Node[] | undefined {
  const overlay = new Overlay(state);
  for (const hold of gang.holds) overlay.release(hold);
  const counts = new Map<Node, number>();
  const accepts = cap && ((node: Node): boolean => (counts.get(node) ?? 0) < cap(node));
  const nodes: Node[] = [];
  while (nodes.length < gang.pending) {
    const node = findNode(overlay, gang, partition, "any", undefined, accepts);
    if (node === undefined) return undefined;
    overlay.place(gang, node);
    countInto(counts, node, 1);
    nodes.push(node);
  }
  return nodes;
}

/** Each container must suit its node with the earlier ones in place. */
export function areEligibleTogether(state: StateView, ask: Ask, nodes: readonly Node[]): boolean {
  if (!isConstrained(ask)) return true;
  const overlay = new Overlay(state);
  for (const node of nodes) {
    if (!isEligible(overlay, ask, node)) return false;
    overlay.place(ask, node);
  }
  return true;
}
