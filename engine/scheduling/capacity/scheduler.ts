import type { Place } from "../../values/heap.ts";
import { capacityRound } from "../../preemption/capacity_round.ts";
import { dominantShare, MEMORY, type ReadonlyVector } from "../../values/resources.ts";
import type { Application, Ask } from "../../state/entities/entities.ts";
import type { QueueUsage, UserUsage } from "../../state/entities/queues.ts";
import type { State } from "../../state/state.ts";
import type { Planner, Proposal, Scheduler } from "../plugin.ts";
import type { Policy } from "../tree/policy.ts";
import type { IndexedPool } from "../pool.ts";
import type { Reason } from "../../limits/reasons.ts";
import { TreePlanner } from "../tree/planner.ts";
import { masterShareLimit, queueMasterLimit, userMasterLimit } from "../../limits/master_share.ts";
import { UserLimits } from "../../limits/user_limit.ts";

export const capacityScheduler: Scheduler<IndexedPool> = {
  name: "capacity",
  start: ({ state }: IndexedPool): Planner => new TreePlanner(state, new CapacityPolicy(state)),
};

class CapacityPolicy implements Policy {
  readonly blocksInLine: boolean;
  readonly #state: State;
  readonly #userLimits: UserLimits;

  constructor(state: State) {
    this.#state = state;
    this.blocksInLine = state.config.headOfLineBlocking;
    this.#userLimits = new UserLimits(state);
  }

  /** Least used against its guarantee first, queues without a guarantee last, and the larger guarantee on a tie. */
  rankQueue(queueUsage: QueueUsage, place: Place<unknown>): void {
    const { entitlement: { absoluteCapacity }, partition: { total }, queue, guaranteedShare: owed } = queueUsage;
    const unguaranteed = !(absoluteCapacity > 0);
    const used = dominantShare(queueUsage.used, total, this.#state.counted);
    // Hadoop compares 32-bit floats, so loads that differ by less than their precision tie.
    const load = Math.fround(unguaranteed || owed === 0 ? used : used / owed);
    const byPriority = queue.parent?.config.childOrdering === "priority-utilization";
    place.first = (unguaranteed ? 2 : 0) + (byPriority && load >= 1 ? 1 : 0);
    place.second = byPriority ? -queue.config.priority : 0;
    place.third = load;
    place.fourth = -absoluteCapacity;
  }

  rankApplication(app: Application, place: Place<unknown>): void {
    const { ordering, sizeBasedWeight } = app.queue.config;
    if (ordering === "fifo") {
      place.first = -app.record.priority;
      return;
    }
    const used = app.used[MEMORY] + app.held[MEMORY];
    const weight = sizeBasedWeight && used > 0 ? Math.log2(1 + used + app.wanted[MEMORY]) : 1;
    place.first = used / weight;
  }

  limit(ask: Ask, userUsage: UserUsage): Reason | undefined {
    return this.#userLimits.check(ask, userUsage);
  }

  limitStamp(leaf: QueueUsage, borrowing: boolean): number {
    return this.#userLimits.stamp(leaf, borrowing);
  }

  admissionLimit(app: Application): Reason | undefined {
    return masterShareLimit(this.#state, app);
  }

  preempt(): Iterable<Proposal> {
    return capacityRound(this.#state, this);
  }

  mayReserve(): boolean {
    return true;
  }

  userLimit(userUsage: UserUsage): ReadonlyVector {
    return this.#userLimits.limitOf(userUsage, false).slice();
  }

  masterLimit(leaf: QueueUsage): ReadonlyVector {
    return queueMasterLimit(this.#state, leaf);
  }

  userMasterLimit(leaf: QueueUsage, weight: number): ReadonlyVector {
    return userMasterLimit(this.#state, leaf, weight);
  }
}
