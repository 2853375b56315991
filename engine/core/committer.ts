/** The only way from a proposal to a record. Every proposal is checked again here, whoever made it. */
import { countInto } from "../values/lists.ts";
import { mayUseLabel } from "../commands/sizes.ts";
import { amendContainer, grant } from "../lifecycle/containers.ts";
import { abandonHold, addHold, releaseHolds, shrinkHold, trimHolds } from "../holds/updates.ts";
import { isReservation } from "../preemption/ledger.ts";
import { logUse } from "../lifecycle/victim_log.ts";
import { fits, type ReadonlyVector, scaled } from "../values/resources.ts";
import type { Ask, Container, Hold, Node } from "../state/entities/entities.ts";
import type { HoldRecord } from "../records/records.ts";
import type { State } from "../state/state.ts";
import { Allocation } from "../view/allocation.ts";
import { queueMaximum } from "../limits/hard.ts";
import { rerunFor } from "../placement/avoidance.ts";
import { isConstrained, isEligible } from "../placement/eligibility.ts";
import { roomFor } from "../holds/ready.ts";
import { mayBorrow } from "../placement/rules.ts";
import type { Proposal } from "../scheduling/plugin.ts";

/** Unwinds a proposal of several parts when a later part fails its checks. */
const DROPPED = new Error("The proposal was dropped");

/** Carries out the proposal, adding its grants to `granted`, or returns false and changes nothing. */
export function commit(state: State, proposal: Proposal, granted: Container[]): boolean {
  if (!(proposal instanceof Allocation)) return commitByName(state, proposal, granted);
  return proposal.wanting.demand > 0 && allocate(state, proposal.wanting, proposal.node, granted);
}

function commitByName(state: State, proposal: Proposal, granted: Container[]): boolean {
  const ask = state.asks.get(proposal.ask);
  const { length } = proposal.nodes;
  if (ask === undefined || length === 0 || length > ask.demand) return false;
  if (ask.record.gang && length !== ask.demand) return false;
  state.refreshEntitlements();
  if (proposal.type === "allocate" && length === 1 && !ask.record.gang) {
    return allocate(state, ask, state.nodes.get(proposal.nodes[0]), granted);
  }
  const before = granted.length;
  try {
    state.atomically(() => {
      if (!commitParts(state, ask, proposal, granted)) throw DROPPED;
    });
    return true;
  } catch (error) {
    granted.length = before;
    if (error === DROPPED) return false;
    throw error;
  }
}

function commitParts(state: State, ask: Ask, proposal: Proposal, granted: Container[]): boolean {
  const found = proposal.nodes.map((id) => state.nodes.get(id));
  if (!found.every((node) => isOpenTo(state, ask, node))) return false;
  const nodes = found as Node[];
  if (ask.record.gang && nodes.some(({ partition }) => partition !== nodes[0].partition)) return false;
  if (proposal.type === "preempt") return preempt(state, ask, nodes, proposal.containers, proposal.waitMs);
  if (proposal.type === "reserve") return hold(state, ask, nodes, ask.record.gang ? "gang" : "reservation");
  if (!nodes.every((node) => allocate(state, ask, node, granted))) return false;
  if (ask.record.gang) {
    releaseHolds(state, ask);
    state.tallies.put(ask.record.id, { ...ask.tally, hosts: nodes.map(({ record }) => record.host) });
  }
  return true;
}

function isOpenTo(state: State, ask: Ask, node: Node | undefined): boolean {
  if (node === undefined || !node.usable) return false;
  const { label } = node.record;
  return label === ask.record.label ? mayUseLabel(ask.app.queue, label) : mayBorrow(state, ask, label);
}

/** Borrowed nodes count against no maximum, as in Hadoop. */
function withinMaximum(state: State, ask: Ask, node: Node, need: ReadonlyVector): boolean {
  return node.record.label !== ask.record.label ||
    queueMaximum(state, ask.userUsage!.queueUsage, need, false) === undefined;
}

const holdOf = (ask: Ask, node: Node): Hold | undefined => node.holds.find((each) => each.ask === ask);

function allocate(state: State, ask: Ask, node: Node | undefined, granted: Container[]): boolean {
  if (node === undefined || !isOpenTo(state, ask, node)) return false;
  const own = ask.held > 0 ? holdOf(ask, node) : undefined;
  if (!fits(ask.size, own ? roomFor(own) : node.free, state.counted)) return false;
  if (!withinMaximum(state, ask, node, ask.size)) return false;
  if (isConstrained(ask) && !isEligible(state, ask, node)) return false;
  if (own && !isReservation(own)) logUse(state, ask, node);
  const spent = own ??
    (ask.held > 0 && !ask.record.gang ? ask.holds.findLast(isReservation) ?? ask.holds.at(-1) : undefined);
  if (spent) shrinkHold(state, spent);
  granted.push(grant(state, ask, node, rerunFor(state, ask, node)?.record));
  if (ask.held > 0 && !ask.record.gang) trimHolds(state, ask);
  return true;
}

function hold(state: State, ask: Ask, nodes: readonly Node[], purpose: HoldRecord["purpose"], waitMs = 0): boolean {
  if (ask.held + nodes.length > ask.demand) return false;
  if (ask.record.gang && nodes[0].partition.gangHolder !== undefined) return false;
  const counts = new Map<Node, number>();
  for (const node of nodes) countInto(counts, node, 1);
  for (const [node, count] of counts) {
    if (!fits(scaled(ask.size, count), node.capacity, state.counted)) return false;
    // A preemption's victims may be what its constraint objects to; the grant is checked when it comes.
    if (purpose !== "preemption" && !isEligible(state, ask, node)) return false;
    addHold(state, ask, node, count, purpose, state.nowMs + waitMs);
  }
  return true;
}

function preempt(state: State, ask: Ask, nodes: readonly Node[], victims: readonly number[], waitMs: number): boolean {
  if (!(waitMs >= 0 && waitMs < Infinity)) return false;
  for (const id of victims) {
    const victim = state.containers.get(id);
    if (!victim?.live || victim.app === ask.app || victim.record.preemption || victim.record.stop) return false;
    amendContainer(state, victim, {
      preemption: { killAtMs: state.nowMs + waitMs, forAsk: ask.record.id },
      revision: victim.record.revision + 1,
    });
  }
  for (const reservations of displacedHolds(state, ask, nodes)) abandonHold(state, reservations);
  return hold(state, ask, nodes, "preemption", waitMs);
}

/** The ask's own reservations, and those of others that would be served first with the space that is cleared. */
function displacedHolds(state: State, ask: Ask, nodes: readonly Node[]): Hold[] {
  const counts = new Map<Node, number>();
  for (const node of nodes) countInto(counts, node, 1);
  const cleared = [...counts].filter(([node, count]) => !fits(scaled(ask.size, count), node.free, state.counted));
  const rival = ask.record.gang ? nodes[0].partition.gangHolder : undefined;
  return [ask, rival, ...cleared.map(([node]) => node)].flatMap((owner) => owner?.holds.filter(isReservation) ?? []);
}
