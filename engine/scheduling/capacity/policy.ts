import { fixedQuantities } from "../../config/model/amounts.ts";
import { withBooked } from "../../holds/bookings.ts";
import { guaranteeOf } from "../../limits/guarantee.ts";
import type { EngineLimit } from "../../limits/limit.ts";
import { queueMasterLimit, queueMasterShare, userMasterLimit, userMasterShare } from "../../limits/master_share.ts";
import { UserLimit } from "../../limits/user_limit.ts";
import { dominantShare, MEMORY, type ReadonlyVector, VCORES } from "../../values/resources.ts";
import type { Application, QueueUsage, StateView, UserUsage } from "../../view/mod.ts";
import { FairUse } from "../tree/fair_use.ts";
import type { ApplicationRank, Policy, QueueRank } from "../tree/policy.ts";

/** Scores an application for a leaf whose `ordering-policy` names a plug-in. */
export type PlugInScore = (ordering: string, app: Application) => number;

const UNGUARANTEED = 2;

export class CapacityPolicy implements Policy {
  readonly blocksInLine: boolean;
  readonly limits: readonly EngineLimit[];
  readonly admissionLimits = [queueMasterShare, userMasterShare];
  readonly fairUse: FairUse;
  readonly guaranteeOf = guaranteeOf;
  readonly #state: StateView;
  readonly #userLimit: UserLimit;
  readonly #plugInScore: PlugInScore;

  constructor(state: StateView, plugInScore: PlugInScore) {
    this.#state = state;
    this.#plugInScore = plugInScore;
    this.#userLimit = new UserLimit(state);
    this.fairUse = new FairUse(state);
    this.limits = [this.#userLimit];
    this.blocksInLine = state.config.headOfLineBlocking;
  }

  /** Least used against its guarantee first, queues without a guarantee last, and the larger guarantee on a tie. */
  rankQueue(queueUsage: QueueUsage, rank: QueueRank): void {
    const { partition: { total }, parent, guaranteedShare: owed } = queueUsage;
    const byPriority = parent?.queue.config.childOrdering === "priority-utilization";
    if (rank.rankedAt !== this.#state.capacityVersion) rankBySettings(queueUsage, byPriority, rank);
    const unguaranteed = rank.tier >= UNGUARANTEED;
    const used = dominantShare(withBooked(queueUsage), total, this.#state.counted);
    // Hadoop compares 32-bit floats, so loads that differ by less than their precision tie.
    rank.load = Math.fround(unguaranteed || owed === 0 ? used : used / owed);
    rank.tier = (unguaranteed ? UNGUARANTEED : 0) + (byPriority && rank.load >= 1 ? 1 : 0);
  }

  rankApplication(app: Application, rank: ApplicationRank): void {
    const { ordering } = app.queue.config;
    if (ordering === "fifo" || ordering === "fair-use") rank.score = -app.record.priority;
    else if (ordering === "fair") rank.score = weightedUse(app);
    else rank.score = this.#plugInScore(ordering, app);
  }

  mayReserve(): boolean {
    return true;
  }

  userLimit(userUsage: UserUsage): ReadonlyVector {
    return this.#userLimit.calculator.limitOf(userUsage, false).slice();
  }

  masterLimit(leaf: QueueUsage): ReadonlyVector {
    return queueMasterLimit(this.#state, leaf);
  }

  userMasterLimit(leaf: QueueUsage, weight: number): ReadonlyVector {
    return userMasterLimit(this.#state, leaf, weight);
  }
}

/** What use does not change. Most of a large tree's settings are not in the processor's cache, so they are seldom read. */
function rankBySettings({ entitlement, partition, queue }: QueueUsage, byPriority: boolean, rank: QueueRank): void {
  const { absoluteCapacity } = entitlement;
  rank.tier = absoluteCapacity > 0 ? 0 : UNGUARANTEED;
  rank.priority = byPriority ? queue.config.priority : 0;
  // A share is at most 1, so fixed quantities go before it: by memory, and then by vcores.
  const fixed = fixedQuantities(queue.config.partition(partition.label).capacity.value);
  rank.tieBreak = fixed ? -(1 + fixed[MEMORY] + fixed[VCORES] / (fixed[VCORES] + 1)) : -absoluteCapacity;
}

function weightedUse(app: Application): number {
  const used = app.used[MEMORY] + app.held[MEMORY];
  const weight = app.queue.config.sizeBasedWeight && used > 0 ? Math.log2(1 + used + app.wanted[MEMORY]) : 1;
  return used / weight;
}
