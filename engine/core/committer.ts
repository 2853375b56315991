/** The only way from a proposal to a record. */
import { isGang } from "../holds/gangs.ts";
import { displacedBy, holdOn, isReservation } from "../holds/holds.ts";
import { type EngineProposal, propose, type Run } from "../holds/proposals.ts";
import { abandonHold, addHolds, book, notePassed, releaseBooking, spendHold, trimHolds } from "../holds/updates.ts";
import { amendContainer, grant, grantRun } from "../lifecycle/containers.ts";
import { noteGangAddress } from "../lifecycle/gang_address.ts";
import { logUse } from "../lifecycle/victim_log.ts";
import type { Limit } from "../limits/limit.ts";
import { rerunFor } from "../placement/avoidance.ts";
import type { State } from "../state/state.ts";
import type { Ask, Container, Node, Rerun } from "../view/mod.ts";
import type { Proposal } from "../view/planner.ts";
import { mayAllocate, mayHave, mayPreempt, mayReserve, mayRun } from "./proposal_checks.ts";

/** Carries out the proposal, adding its grants to `granted`, or returns false and changes nothing. */
export function commit(
  state: State,
  plugInLimits: readonly Limit[],
  proposal: EngineProposal,
  granted: Container[],
): boolean {
  const { ask } = proposal;
  if (proposal.type === "book") {
    if (ask.demand <= ask.held) return false;
    book(state, proposal);
    return true;
  }
  if (proposal.type === "run") return commitRun(state, plugInLimits, proposal, granted);
  const { type, nodes, passes } = proposal;
  if (!mayHave(state, plugInLimits, ask, nodes, type)) return false;
  if (type === "reserve") {
    if (!mayReserve(state, ask, nodes)) return false;
    addHolds(state, ask, nodes);
  } else {
    if (!mayAllocate(state, proposal)) return false;
    if (passes.length > 0) notePassed(state, ask, passes);
    allocate(state, ask, nodes, granted);
  }
  return true;
}

/** The same for a proposal that names its ask and its nodes, which may not exist. */
export function commitNamed(
  state: State,
  plugInLimits: readonly Limit[],
  proposal: Proposal,
  granted: Container[],
): boolean {
  const ask = state.asks.get(proposal.ask);
  const nodes = proposal.nodes.map((id) => state.nodes.get(id));
  if (ask === undefined || !nodes.every((node) => node !== undefined)) return false;
  if (proposal.type !== "preempt") return commit(state, plugInLimits, propose(proposal.type, ask, nodes), granted);
  if (!mayHave(state, plugInLimits, ask, nodes, "preempt") || !mayPreempt(state, ask, nodes, proposal)) return false;
  preempt(state, ask, nodes, proposal.containers, state.nowMs + proposal.waitMs);
  return true;
}

/** The run ends early where no node has room. */
function commitRun(state: State, plugInLimits: readonly Limit[], run: Run, granted: Container[]): boolean {
  if (plugInLimits.length > 0 || !mayRun(state, run)) return false;
  const { ask, count } = run;
  const { tree } = ask.userUsage!.queueUsage.partition;
  const before = granted.length;
  grantRun(state, ask, count, () => tree.find(ask.size), granted);
  return granted.length > before;
}

function allocate(state: State, ask: Ask, nodes: readonly Node[], granted: Container[]): void {
  releaseBooking(state, ask);
  for (let index = 0; index < nodes.length; index++) {
    const node = nodes[index];
    if (ask.held > 0) takeHeldSpace(state, ask, node);
    granted.push(grant(state, ask, node, ask.reruns && taskToRunAgain(state, ask, node)?.record));
  }
  if (ask.held > 0) trimHolds(state, ask);
  if (isGang(ask)) noteGangAddress(state, ask, granted.slice(-nodes.length));
}

/** Of several containers at once, a later one may be left only with a task that would rather avoid its node. */
function taskToRunAgain(state: State, ask: Ask, node: Node): Rerun | undefined {
  return rerunFor(state, ask, node) ?? (ask.tally.granted >= ask.record.count ? ask.reruns!.top() : undefined);
}

function takeHeldSpace(state: State, ask: Ask, node: Node): void {
  const own = holdOn(node, ask);
  if (own && !isReservation(own)) logUse(state, ask, node);
  spendHold(state, ask, node);
}

function preempt(state: State, ask: Ask, nodes: readonly Node[], victims: readonly number[], killAtMs: number): void {
  for (const id of victims) {
    const victim = state.containers.get(id)!;
    const preemption = { killAtMs, forAsk: ask.record.id };
    amendContainer(state, victim, { preemption, revision: victim.record.revision + 1 });
  }
  for (const hold of displacedBy(state, ask, nodes)) abandonHold(state, hold);
  releaseBooking(state, ask);
  addHolds(state, ask, nodes, killAtMs);
}
