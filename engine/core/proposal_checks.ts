/** What every proposal must pass, whoever made it. Nothing here writes, so one that fails leaves nothing to undo. */
import { slotsLeftTo } from "../holds/bookings.ts";
import { areEligibleTogether, isGang } from "../holds/gangs.ts";
import { countByNode, hasRoomOn, isReservation, reservedCount } from "../holds/holds.ts";
import { type Placement, type Run, takesAnyNode } from "../holds/proposals.ts";
import { type Limit, requestFor } from "../limits/limit.ts";
import { overMaximum } from "../limits/queue_maximum.ts";
import { mayUseLabel } from "../limits/standing.ts";
import { isConstrained, isEligible } from "../placement/eligibility.ts";
import { mayBorrow } from "../placement/rules.ts";
import { fits, scaled } from "../values/resources.ts";
import type { Ask, Booking, Node, Partition, StateView } from "../view/mod.ts";
import type { Proposal } from "../view/planner.ts";

/** What is asked of a proposal of any type. */
export function mayHave(
  state: StateView,
  limits: readonly Limit[],
  ask: Ask,
  nodes: readonly Node[],
  type: Proposal["type"],
): boolean {
  return areOpenTo(state, ask, nodes) && (limits.length === 0 || isWithinLimits(state, limits, ask, nodes, type));
}

/** Whether the nodes all take the ask's containers, and are as many as it may have. */
function areOpenTo(state: StateView, ask: Ask, nodes: readonly Node[]): boolean {
  if (nodes.length === 0 || nodes.length < ask.grantCount || nodes.length > ask.demand) return false;
  for (let index = 0; index < nodes.length; index++) {
    if (!isOpenTo(state, ask, nodes[index])) return false;
    if (index > 0 && isGang(ask) && nodes[index].partition !== nodes[0].partition) return false;
  }
  return true;
}

function isOpenTo(state: StateView, ask: Ask, { usable, partition: { label } }: Node): boolean {
  return usable && (label === ask.record.label ? mayUseLabel(ask.app.queue, label) : mayBorrow(state, ask, label));
}

/** Space that the ask holds already has passed them, and counts as used. */
function isWithinLimits(
  state: StateView,
  limits: readonly Limit[],
  ask: Ask,
  nodes: readonly Node[],
  type: Proposal["type"],
): boolean {
  const replaced = type === "allocate" ? ask.held : type === "preempt" ? reservedCount(ask) : 0;
  if (nodes.length <= replaced) return true;
  const request = requestFor(state, ask, state.userUsageOf(ask.app, nodes[0].record.label), nodes.length - replaced);
  return limits.every((limit) => limit.check(request) === undefined);
}

export function mayAllocate(state: StateView, { ask, nodes, passes }: Placement): boolean {
  // Borrowed nodes count against no maximum, as in Hadoop.
  let own = 0;
  for (let index = 0; index < nodes.length; index++) if (nodes[index].partition.label === ask.record.label) own++;
  const need = own === 1 ? ask.size : scaled(ask.size, own);
  if (overMaximum(state, ask.userUsage!.queueUsage, need, "without holds")) return false;
  if (nodes.length === 1) {
    return takes(state, nodes[0], ask, 1, passes) && (!isConstrained(ask) || isEligible(state, ask, nodes[0]));
  }
  for (const [node, count] of countByNode(nodes)) if (!takes(state, node, ask, count, passes)) return false;
  return areEligibleTogether(state, ask, nodes);
}

/** A run's nodes are not checked one by one, so nothing may set them apart but their room. */
export function mayRun(state: StateView, { ask, count }: Run): boolean {
  if (count > ask.demand || !takesAnyNode(ask) || !mayUseLabel(ask.app.queue, ask.record.label)) return false;
  return !overMaximum(state, ask.userUsage!.queueUsage, scaled(ask.size, count), "without holds");
}

function takes(state: StateView, node: Node, ask: Ask, count: number, passes: readonly Booking[]): boolean {
  if (!hasRoomOn(state, node, ask, count)) return false;
  return node.partition.bookings.length === 0 || count <= slotsLeftTo(state, ask, node, passes);
}

/** With two gangs that reserve, each could wait for what the other holds. */
function meetsReservingGang(ask: Ask, { holders }: Partition): boolean {
  const reserves = (other: Ask): boolean => isGang(other) && other.holds.some(isReservation);
  return isGang(ask) && [...holders.values()].some((asks) => [...asks].some(reserves));
}

export function mayReserve(state: StateView, ask: Ask, nodes: readonly Node[]): boolean {
  if (ask.held + nodes.length > ask.demand || meetsReservingGang(ask, nodes[0].partition)) return false;
  return fitWhenEmpty(state, ask, nodes) && nodes.every((node) => isEligible(state, ask, node));
}

/** The ask's constraint may object to the victims themselves, so its nodes are checked only when the grant comes. */
export function mayPreempt(
  state: StateView,
  ask: Ask,
  nodes: readonly Node[],
  { containers, waitMs }: Extract<Proposal, { type: "preempt" }>,
): boolean {
  if (!(waitMs >= 0 && waitMs < Infinity) || new Set(containers).size < containers.length) return false;
  for (const id of containers) {
    const victim = state.containers.get(id);
    if (!victim?.live || victim.app === ask.app || victim.record.preemption || victim.record.stop) return false;
  }
  return ask.held - reservedCount(ask) + nodes.length <= ask.demand && fitWhenEmpty(state, ask, nodes);
}

function fitWhenEmpty(state: StateView, { size }: Ask, nodes: readonly Node[]): boolean {
  return [...countByNode(nodes)].every(([node, count]) => fits(scaled(size, count), node.capacity, state.counted));
}
