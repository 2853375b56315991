import type { Ask, Hold, Node } from "../state/entities/entities.ts";
import type { HoldRecord } from "../records/records.ts";
import type { State } from "../state/state.ts";

/** Its timeout runs from `sinceMs`, which for a preemption is when the victims are stopped. */
export function addHold(
  state: State,
  ask: Ask,
  node: Node,
  count: number,
  purpose: HoldRecord["purpose"],
  sinceMs: number,
): void {
  const id = state.takeId();
  const { id: nodeId, label } = node.record;
  state.holds.add(id, { id, ask: ask.record.id, node: nodeId, label, count, purpose, sinceMs });
}

export function shrinkHold(state: State, hold: Hold): void {
  const { record } = hold;
  if (record.count === 1) state.holds.delete(record.id);
  else state.holds.update(record.id, hold, { ...record, count: record.count - 1 });
}

export function releaseHolds(state: State, owner: Ask | Node): void {
  while (owner.holds.length > 0) state.holds.delete(owner.holds.at(-1)!.record.id);
}

/** Gives up the newest holds until the ask holds no more than it wants. A gang's holds go together. */
export function trimHolds(state: State, ask: Ask): void {
  if (ask.record.gang && ask.held !== ask.demand) releaseHolds(state, ask);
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
