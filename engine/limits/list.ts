import type { EngineLimit, Limit, LimitRequest, Refused } from "./limit.ts";
import { queueMaximum } from "./queue_maximum.ts";
import { STANDING_LIMITS } from "./standing.ts";

export interface Block {
  readonly limit: EngineLimit;
  readonly refused: Refused;
}

/**
 * Every limit on a grant, in the order in which the planner checks them. A queue's maximum comes last because an ask
 * that meets it may hold up the queue, which one that another limit refuses must not.
 */
export function listLimits(plugIns: readonly Limit[], ofScheduler: readonly EngineLimit[]): readonly EngineLimit[] {
  return [...STANDING_LIMITS, ...plugIns, ...ofScheduler, queueMaximum];
}

/** `possible` says that the standing limits have been passed since the nodes and queues last changed. */
export function firstBlock(limits: readonly EngineLimit[], request: LimitRequest, possible = false): Block | undefined {
  for (let index = possible ? STANDING_LIMITS.length : 0; index < limits.length; index++) {
    const refused = limits[index].check(request);
    if (refused !== undefined) return { limit: limits[index], refused };
  }
  return undefined;
}
