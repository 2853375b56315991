import { dominantShare, type ReadonlyVector, scaled, sum, type Vector, zeros } from "../values/resources.ts";
import type { Ask } from "../state/entities/entities.ts";
import type { QueueUsage, UserUsage } from "../state/entities/queues.ts";
import type { State } from "../state/state.ts";
import { compareShares, roundDown, roundUp } from "../values/calculator.ts";
import type { Reason } from "./reasons.ts";

/** Absorbs the error of summing ratios, which would otherwise round a whole number of containers up by one. */
const EPSILON = 1e-6;

/**
 * How much of a leaf one user may take: an even share among the users with demand, but at least
 * `minimum-user-limit-percent` of the queue as it has grown, and at most `user-limit-factor` times its guarantee.
 * Worked out when asked for, in vectors that are used again: a result is good until the next call.
 */
export class UserLimits {
  readonly #state: State;
  readonly #even: Vector;
  readonly #floor: Vector;
  readonly #ceiling: Vector;
  readonly #result: Vector;
  readonly #weighted: Vector;
  #byFactor = false;
  /** What `result` was last worked out for, since a leaf's users are often checked one after another. */
  #resultFor: QueueUsage | undefined = undefined;
  #resultAtWrites = -1;

  constructor(state: State) {
    const types = state.config.resourceTypes.length;
    this.#state = state;
    this.#even = zeros(types);
    this.#floor = zeros(types);
    this.#ceiling = zeros(types);
    this.#result = zeros(types);
    this.#weighted = zeros(types);
  }

  /** As in Hadoop, a user at the limit still gets a container, and only one above it does not. */
  check(ask: Ask, userUsage: UserUsage): Reason | undefined {
    // A gang is within the limit if its last member would be.
    if (ask.record.gang && ask.pending > 1) {
      return this.#checkExactly(ask, userUsage, scaled(ask.size, ask.pending - 1));
    }
    return userUsage.usageRatio === 0 || this.#isClearlyWithin(userUsage)
      ? undefined
      : this.#checkExactly(ask, userUsage, undefined);
  }

  #checkExactly(ask: Ask, userUsage: UserUsage, others: ReadonlyVector | undefined): Reason | undefined {
    const { counted, clusterTotal } = this.#state;
    const borrowing = userUsage.queueUsage.partition.label !== ask.record.label;
    const used = others ? sum(userUsage.used, others) : userUsage.used;
    const limit = this.limitOf(userUsage, borrowing, others);
    if (compareShares(used, limit, clusterTotal, counted) <= 0) return undefined;
    let type = 0;
    for (let each = 1; each < counted; each++) {
      if ((used[each] - limit[each]) / clusterTotal[each] > (used[type] - limit[type]) / clusterTotal[type]) {
        type = each;
      }
    }
    const byFactor = this.#byFactor;
    const hopeless = others !== undefined && byFactor && compareShares(others, limit, clusterTotal, counted) > 0;
    const needed = ask.size[type] + (others?.[type] ?? 0);
    return {
      code: "user-limit",
      userUsage,
      byFactor,
      hopeless,
      type,
      limit: limit[type],
      used: userUsage.used[type],
      needed,
    };
  }

  /** A bound from below in dominant shares, which spares most grants the exact calculation and its rounding. */
  #isClearlyWithin({ queueUsage, user, usageRatio }: UserUsage): boolean {
    const { counted, partitions } = this.#state;
    if (user.weight < 1 || (counted > 1 && partitions.size > 1)) return false;
    const { partition, entitlement, guaranteedShare: owed, queue: { config, activeWeight } } = queueUsage;
    const factor = config.userLimitFactor.value;
    const use = usageRatio + partition.smallest;
    const byMaximum = factor === -1 || owed <= partition.smallest;
    if (use > (byMaximum ? dominantShare(entitlement.maximum, partition.total, counted) : Infinity)) return false;
    if (factor !== -1 && use > owed * factor) return false;
    return use * 100 <= Math.max(owed, queueUsage.usageRatio) * config.minimumUserLimitPercent.value ||
      usageRatio * activeWeight < dominantShare(queueUsage.activeUsed, partition.total, counted);
  }

  stamp(leaf: QueueUsage, borrowing: boolean): number {
    const limit = this.#unweighted(leaf, borrowing, undefined);
    let stamp = 0;
    for (let type = 0; type < this.#state.counted; type++) stamp += limit[type];
    return stamp;
  }

  /** `added` is use that the limit should count as granted already. */
  limitOf(userUsage: UserUsage, borrowing: boolean, added?: ReadonlyVector): ReadonlyVector {
    const limit = this.#unweighted(userUsage.queueUsage, borrowing, added);
    const { weight } = userUsage.user;
    if (weight === 1) return limit;
    const step = this.#state.config.minimumAllocation;
    for (let type = 0; type < limit.length; type++) {
      this.#weighted[type] = roundDown(Math.floor(limit[type] * weight), step[type]);
    }
    return this.#weighted;
  }

  #unweighted(leaf: QueueUsage, borrowing: boolean, added: ReadonlyVector | undefined): ReadonlyVector {
    const usual = !borrowing && added === undefined;
    if (usual && leaf === this.#resultFor && this.#resultAtWrites === this.#state.journal.writes) return this.#result;
    this.#resultFor = usual ? leaf : undefined;
    this.#resultAtWrites = this.#state.journal.writes;
    const { counted, config: { minimumAllocation: step } } = this.#state;
    const even = this.#even;
    const floor = this.#floor;
    const ceiling = this.#ceiling;
    const result = this.#result;
    const { partition: { total }, entitlement: { guaranteed, maximum }, queue: { config, activeWeight } } = leaf;
    const factor = config.userLimitFactor.value;
    const owed = compareShares(guaranteed, step, total, counted) >= 0 ? guaranteed : step;
    const ratio = leaf.usageRatio + (added ? dominantShare(added, total, counted) : 0);
    let unguaranteed = true;
    for (let type = 0; type < counted; type++) {
      floor[type] = roundUp(
        Math.max(0, Math.ceil(total[type] * ratio - EPSILON * (1 + total[type] * 1e-6))),
        step[type],
      );
      if (guaranteed[type] > 0) unguaranteed = false;
    }
    const grown = compareShares(floor, owed, total, counted) >= 0;
    for (let type = 0; type < counted; type++) {
      const current = grown ? floor[type] + step[type] : owed[type];
      floor[type] = Math.ceil(Math.floor(current * config.minimumUserLimitPercent.value) / 100);
      const shared = leaf.activeUsed[type] + (added?.[type] ?? 0) + step[type];
      even[type] = activeWeight > 0 ? Math.ceil(Math.fround(shared / activeWeight)) : 0;
      if (borrowing) ceiling[type] = total[type];
      else if (factor === -1 || unguaranteed) ceiling[type] = roundDown(maximum[type], step[type]);
      else ceiling[type] = Math.floor(owed[type] * Math.fround(factor));
    }
    const fair = compareShares(even, floor, total, counted) >= 0 ? even : floor;
    this.#byFactor = compareShares(fair, ceiling, total, counted) >= 0;
    const limit = this.#byFactor ? ceiling : fair;
    for (let type = 0; type < counted; type++) result[type] = roundUp(limit[type], step[type]);
    return result;
  }
}
