/** Foresees when many grants in a row will go to one ask, so that one walk can propose them all. */
import { takesAnyNode } from "../../holds/proposals.ts";
import { type EngineLimit, requestFor } from "../../limits/limit.ts";
import { difference, fits, MEMORY, timesFitting } from "../../values/resources.ts";
import type { Ask, QueueUsage, StateView } from "../../view/mod.ts";

/**
 * How many of the next `most` walks of its leaf are sure to choose the ask, given that this one has and that the nodes
 * have room. It may say too few, which costs only another walk.
 */
export function runLength(state: StateView, limits: readonly EngineLimit[], ask: Ask, most: number): number {
  const leaf = ask.userUsage!.queueUsage;
  if (ask.demand < 2 || !staysFirst(ask, leaf) || !takesAnyNode(ask) || concernsOthers(ask, leaf)) return 1;
  const { used, entitlement: { maximum } } = leaf;
  if (!fits(used, maximum, state.counted) || !allAllow(state, limits, ask, 2)) return 1;
  let count = Math.min(most, ask.demand, timesFitting(ask.size, difference(maximum, used), state.counted));
  while (count > 2 && !allAllow(state, limits, ask, count)) count = Math.ceil(count / 2);
  return count;
}

/** Under `fifo` no grant changes a rank. Under any other ordering the ask must be alone. */
function staysFirst({ demand, size }: Ask, { queue, pending }: QueueUsage): boolean {
  return queue.config.ordering === "fifo" || pending[MEMORY] === demand * size[MEMORY];
}

/** Others may wait for its tags, or be handed what is held in its leaf. */
function concernsOthers({ record }: Ask, { held }: QueueUsage): boolean {
  return record.tags !== undefined || held[MEMORY] > 0;
}

function allAllow(state: StateView, limits: readonly EngineLimit[], ask: Ask, count: number): boolean {
  const request = requestFor(state, ask, ask.userUsage!, count);
  return limits.every((limit) => limit.standing || limit.allowsRun?.(request));
}
