/** How many ended containers are past the bounds on what stays in memory. Those that a master has yet to hear of stay. */
import type { Application } from "../view/entities.ts";
import type { State } from "./state.ts";

const KEPT_BY_APPLICATION = 1000;
const KEPT_IN_ALL = 20_000;
/** Ended containers are forgotten in batches, once this fraction of the number to keep can go. */
const BATCH_FRACTION = 0.1;

function surplus(ended: number, unacknowledged: number, kept: number): number {
  const count = ended - Math.max(kept, unacknowledged);
  return count > kept * BATCH_FRACTION ? count : 0;
}

export function surplusOf(state: State, app: Application): number {
  return surplus(app.ended.size, app.unacknowledgedEnds, state.options.endedKept ?? KEPT_BY_APPLICATION);
}

export function surplusOfPool(state: State): number {
  return surplus(state.ended.size, state.unacknowledgedEnds.size, KEPT_IN_ALL);
}
