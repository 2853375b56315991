import { MEMORY } from "../values/resources.ts";
import type { Proposal } from "../view/planner.ts";
import { preemptBetweenQueues, preemptForReservations } from "./between_queues.ts";
import { Round, type Scheduling } from "./round.ts";
import { preemptWithinQueue } from "./within_queue.ts";

/** One round of preemption under the capacity scheduler. */
export function* capacityRound(scheduling: Scheduling): Iterable<Proposal> {
  const { state } = scheduling;
  const { observeOnly, totalPerRound, forReservations, intraQueue } = state.config.preemption;
  if (observeOnly || totalPerRound === 0) return;
  const round = new Round(scheduling, totalPerRound);
  for (const partition of [...state.partitions.values()]) {
    if (partition.usageOf(state.queues.root).pending[MEMORY] === 0) continue;
    yield* preemptBetweenQueues(round, partition);
    if (forReservations) yield* preemptForReservations(round, partition);
    if (!intraQueue.enabled) continue;
    for (const queue of state.queues.values()) {
      if (queue.config.leaf && !round.over) yield* preemptWithinQueue(round, partition.usageOf(queue));
    }
  }
}
