import { MEMORY } from "../values/resources.ts";
import type { Proposal } from "../scheduling/plugin.ts";
import type { Policy } from "../scheduling/tree/policy.ts";
import type { State } from "../state/state.ts";
import { preemptBetweenQueues, preemptForReservations } from "./between_queues.ts";
import { Round } from "./round.ts";
import { preemptWithinQueue } from "./within_queue.ts";

/** One round of preemption under the capacity scheduler. */
export function* capacityRound(state: State, policy: Policy): Iterable<Proposal> {
  const { observeOnly, totalPerRound, forReservations, intraQueue } = state.config.preemption;
  if (observeOnly || totalPerRound === 0) return;
  const round = new Round(state, totalPerRound);
  for (const partition of [...state.partitions.values()]) {
    if (partition.usageOf(state.queues.root).pending[MEMORY] === 0) continue;
    yield* preemptBetweenQueues(round, policy, partition);
    if (forReservations) yield* preemptForReservations(round, policy, partition);
    if (!intraQueue.enabled) continue;
    for (const queueUsage of [...partition.queueUsages.values()]) {
      if (queueUsage.queue.config.leaf && !round.over) yield* preemptWithinQueue(round, policy, queueUsage);
    }
  }
}
