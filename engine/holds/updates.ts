/** Every write to a hold's record. */
import type { Hold as HoldEntity } from "../state/entities/entities.ts";
import type { State } from "../state/state.ts";
import type { Ask, Hold, Node } from "../view/mod.ts";
import { isGang } from "./gangs.ts";
import { countByNode, holdOn, isReservation } from "./holds.ts";

/** After a hold has timed out, others get this long to take the space before its ask may hold again. */
const PAUSE_AFTER_TIMEOUT_MS = 5000;

/** Holds space for one container on each of `nodes`. For a preemption, `victimsGoAtMs` is when its timeout starts. */
export function addHolds(state: State, ask: Ask, nodes: readonly Node[], victimsGoAtMs?: number): void {
  const purpose = victimsGoAtMs !== undefined ? "preemption" : isGang(ask) ? "gang" : "reservation";
  const sinceMs = victimsGoAtMs ?? state.nowMs;
  for (const [{ record: { id: node, label } }, count] of countByNode(nodes)) {
    const id = state.takeId();
    state.holds.add(id, { id, ask: ask.record.id, node, label, count, purpose, sinceMs });
  }
}

/** The ask is about to start a container on the node. That uses up its hold there, or else its least certain one. */
export function spendHold(state: State, ask: Ask, node: Node): void {
  const elsewhere = isGang(ask) ? undefined : ask.holds.findLast(isReservation) ?? ask.holds.at(-1);
  const hold = holdOn(node, ask) ?? elsewhere;
  if (hold) shrinkHold(state, hold);
}

function shrinkHold(state: State, hold: Hold): void {
  const { record } = hold;
  if (record.count === 1) state.holds.delete(record.id);
  else state.holds.update(record.id, hold, { ...record, count: record.count - 1 });
}

export function releaseHolds(state: State, ask: Ask): void {
  while (ask.holds.length > 0) state.holds.delete(ask.holds.at(-1)!.record.id);
}

/** Gives up the newest holds until the ask holds no more than it wants. A gang's holds go together. */
export function trimHolds(state: State, ask: Ask): void {
  if (isGang(ask) && ask.held !== ask.demand) releaseHolds(state, ask);
  while (ask.held > ask.demand) shrinkHold(state, ask.holds.at(-1)!);
}

/** Gives up a hold that can no longer be honoured. */
export function abandonHold(state: State, hold: Hold): void {
  state.holds.delete(hold.record.id);
  trimHolds(state, hold.ask);
}

export function abandonHoldsOn(state: State, node: Node): void {
  while (node.holds.length > 0) abandonHold(state, node.holds[0]);
}

/** Gives up every reservation. What the limits still allow is then held again. */
export function releaseReservations(state: State): void {
  for (const hold of [...state.holds.values()]) if (isReservation(hold)) releaseHolds(state, hold.ask);
}

export function expireHold(state: State, hold: HoldEntity): void {
  hold.ask.mayHoldFromMs = state.nowMs + PAUSE_AFTER_TIMEOUT_MS;
  abandonHold(state, hold);
}

/** A gang's members are told where their peers run. */
export function noteGangHosts(state: State, ask: Ask, nodes: readonly Node[]): void {
  if (isGang(ask)) state.tallies.put(ask.record.id, { ...ask.tally, hosts: nodes.map(({ record }) => record.host) });
}
