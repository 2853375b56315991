import type { Place } from "../../values/heap.ts";
import { capacityRound } from "../../preemption/capacity_round.ts";
import { dominantShare, MEMORY, type ReadonlyVector } from "../../values/resources.ts";
import type { Application, Ask } from "../../state/entities.ts";
import type { Member, Share } from "../../state/queue.ts";
import type { State } from "../../state/state.ts";
import type { Planner, Proposal, Scheduler } from "../plugin.ts";
import type { Policy } from "../policy.ts";
import type { IndexedPool } from "../pool.ts";
import type { Reason } from "../reasons.ts";
import { TreePlanner } from "../tree_planner.ts";
import { masterShareLimit, queueMasterLimit, userMasterLimit } from "./master_limits.ts";
import { UserLimits } from "./user_limits.ts";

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
  rankQueue(share: Share, place: Place<unknown>): void {
    const { entitlement: { absoluteCapacity }, partition: { total }, queue, owed } = share;
    const unguaranteed = !(absoluteCapacity > 0);
    const used = dominantShare(share.used, total, this.#state.counted);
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

  limit(ask: Ask, member: Member): Reason | undefined {
    return this.#userLimits.check(ask, member);
  }

  limitStamp(leaf: Share, borrowing: boolean): number {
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

  userLimit(member: Member): ReadonlyVector {
    return this.#userLimits.limitOf(member, false).slice();
  }

  masterLimit(leaf: Share): ReadonlyVector {
    return queueMasterLimit(this.#state, leaf);
  }

  userMasterLimit(leaf: Share, weight: number): ReadonlyVector {
    return userMasterLimit(this.#state, leaf, weight);
  }
}
