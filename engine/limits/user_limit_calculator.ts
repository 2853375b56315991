import { compareShares, roundDown, roundUp } from "../values/calculator.ts";
import {
  difference,
  dominantShare,
  fits,
  MEMORY,
  type ReadonlyVector,
  scaled,
  type Vector,
  zeros,
} from "../values/resources.ts";
import type { Ask, QueueUsage, StateView, UserUsage } from "../view/mod.ts";

/** Absorbs the error of summing ratios, which would otherwise round a whole number of containers up by one. */
const EPSILON = 1e-6;

/**
 * Works out the Capacity scheduler's user limit: an even share among the users with demand, but at least
 * `minimum-user-limit-percent` of the queue as it has grown, and at most `user-limit-factor` times its guarantee.
 * Its vectors are used again, so a result is good until the next call.
 */
export class UserLimitCalculator {
  readonly #state: StateView;
  readonly #even: Vector;
  readonly #floor: Vector;
  readonly #ceiling: Vector;
  readonly #result: Vector;
  readonly #weighted: Vector;
  readonly #nothing: ReadonlyVector;
  #byFactor = false;
  /** What `#result` was last worked out for, since a leaf's users are often checked one after another. */
  #resultFor: QueueUsage | undefined = undefined;
  #resultVersion = -1;

  constructor(state: StateView) {
    const types = state.config.resourceTypes.length;
    this.#state = state;
    this.#even = zeros(types);
    this.#floor = zeros(types);
    this.#ceiling = zeros(types);
    this.#result = zeros(types);
    this.#weighted = zeros(types);
    this.#nothing = zeros(types);
  }

  /** Whether `user-limit-factor` set the last result. */
  get byFactor(): boolean {
    return this.#byFactor;
  }

  /**
   * A bound from below in dominant shares, which spares most grants the exact calculation and its rounding. With
   * `addedShare`, it holds until the user has taken that much more.
   */
  isClearlyWithin(userUsage: UserUsage, addedShare = 0): boolean {
    const { queueUsage: leaf, queueUser } = userUsage;
    const usageRatio = userUsage.usageRatio + addedShare;
    if (usageRatio === 0) return true;
    const { counted, partitions } = this.#state;
    if (queueUser.weight < 1 || (counted > 1 && partitions.size > 1)) return false;
    const { partition: { total, smallest }, guaranteedShare, queue: { config, activeUsers, activeWeight } } = leaf;
    const factor = config.userLimitFactor.value;
    const use = usageRatio + smallest;
    const byMaximum = factor === -1 || guaranteedShare <= smallest;
    if (byMaximum && use > dominantShare(leaf.entitlement.maximum, total, counted)) return false;
    if (factor !== -1 && use > guaranteedShare * factor) return false;
    if (use * 100 <= Math.max(guaranteedShare, leaf.usageRatio) * config.minimumUserLimitPercent.value) return true;
    // The even share of the only user with demand is whatever they have, and one container more.
    if (activeUsers === 1 && activeWeight === 1 && queueUser.demand > 0) return true;
    return usageRatio * activeWeight < dominantShare(leaf.activeUsed, total, counted);
  }

  /** One number that moves with the limit of a user of weight 1. */
  levelOf(leaf: QueueUsage, borrowing: boolean, added?: ReadonlyVector): number {
    const limit = this.#unweighted(leaf, borrowing, added);
    let level = 0;
    for (let type = 0; type < this.#state.counted; type++) level += limit[type];
    return level;
  }

  /** `added` is use that the limit should count as granted already or, if negative, as not granted yet. */
  limitOf(
    { queueUsage, queueUser: { weight } }: UserUsage,
    borrowing: boolean,
    added?: ReadonlyVector,
  ): ReadonlyVector {
    const limit = this.#unweighted(queueUsage, borrowing, added);
    if (weight === 1) return limit;
    const step = this.#state.config.minimumAllocation;
    for (let type = 0; type < limit.length; type++) {
      this.#weighted[type] = roundDown(Math.floor(limit[type] * weight), step[type]);
    }
    return this.#weighted;
  }

  #unweighted(leaf: QueueUsage, borrowing: boolean, added: ReadonlyVector | undefined): ReadonlyVector {
    const usual = !borrowing && added === undefined;
    if (usual && leaf === this.#resultFor && this.#resultVersion === this.#state.version) return this.#result;
    this.#resultFor = usual ? leaf : undefined;
    this.#resultVersion = this.#state.version;
    const { counted, config: { minimumAllocation: step } } = this.#state;
    const { partition: { total }, entitlement: { guaranteed } } = leaf;
    const owed = compareShares(guaranteed, step, total, counted) >= 0 ? guaranteed : step;
    const even = this.#evenShare(leaf, added);
    const floor = this.#minimumPercent(leaf, owed, added);
    const ceiling = borrowing ? total : this.#factorCeiling(leaf, owed);
    const fair = compareShares(even, floor, total, counted) >= 0 ? even : floor;
    this.#byFactor = compareShares(fair, ceiling, total, counted) >= 0;
    const limit = this.#byFactor ? ceiling : fair;
    for (let type = 0; type < counted; type++) this.#result[type] = roundUp(limit[type], step[type]);
    return this.#result;
  }

  /** What the users with demand have, and one more container, divided among them. */
  #evenShare({ activeUsed, queue: { activeWeight } }: QueueUsage, added: ReadonlyVector | undefined): ReadonlyVector {
    const { counted, config: { minimumAllocation: step } } = this.#state;
    for (let type = 0; type < counted; type++) {
      const shared = activeUsed[type] + (added?.[type] ?? 0) + step[type];
      this.#even[type] = activeWeight > 0 ? Math.ceil(Math.fround(shared / activeWeight)) : 0;
    }
    return this.#even;
  }

  /** The percentage is of the guarantee or, once the queue has grown past it, of its use and one more container. */
  #minimumPercent(leaf: QueueUsage, owed: ReadonlyVector, added: ReadonlyVector | undefined): ReadonlyVector {
    const { counted, config: { minimumAllocation: step } } = this.#state;
    const { total } = leaf.partition;
    const floor = this.#floor;
    const ratio = leaf.usageRatio +
      (added ? Math.sign(added[MEMORY]) * dominantShare(added.map(Math.abs), total, counted) : 0);
    for (let type = 0; type < counted; type++) {
      const consumed = Math.ceil(total[type] * ratio - EPSILON * (1 + total[type] * 1e-6));
      floor[type] = roundUp(Math.max(0, consumed), step[type]);
    }
    const grown = compareShares(floor, owed, total, counted) >= 0;
    for (let type = 0; type < counted; type++) {
      const current = grown ? floor[type] + step[type] : owed[type];
      floor[type] = Math.ceil(Math.floor(current * leaf.queue.config.minimumUserLimitPercent.value) / 100);
    }
    return floor;
  }

  #factorCeiling({ entitlement: { guaranteed, maximum }, queue }: QueueUsage, owed: ReadonlyVector): ReadonlyVector {
    const { counted, config: { minimumAllocation: step } } = this.#state;
    const factor = queue.config.userLimitFactor.value;
    const lifted = factor === -1 || fits(guaranteed, this.#nothing, counted);
    for (let type = 0; type < counted; type++) {
      this.#ceiling[type] = lifted
        ? roundDown(maximum[type], step[type])
        : Math.floor(owed[type] * Math.fround(factor));
    }
    return this.#ceiling;
  }
}

/**
 * Whether the settings leave the user all of the queue, so that only its maximum binds. Hadoop then still refuses a
 * user whose reservations have carried them past it, which is kept for as long as its reservations are.
 */
export function isUnlimited(
  { config }: StateView,
  { queueUser: { queue, weight } }: UserUsage,
  count: number,
): boolean {
  const { userLimitFactor, minimumUserLimitPercent } = queue.config;
  return (count > 1 || config.reservationPolicy === "backfill") &&
    userLimitFactor.value === -1 && minimumUserLimitPercent.value >= 100 && weight >= 1;
}

/** The most that `user-limit-factor` leaves to a user of weight 1, however few others there are. */
export function userCap(state: StateView, { queue, entitlement: { guaranteed, maximum } }: QueueUsage): Vector {
  const factor = queue.config.userLimitFactor.value;
  const lifted = factor === -1 || guaranteed[MEMORY] === 0;
  return state.config.minimumAllocation.map((step, type) =>
    lifted ? roundDown(maximum[type], step) : roundUp(Math.floor(Math.max(guaranteed[type], step) * factor), step)
  );
}

/**
 * By how much the ask's user would be over the limit with `use` and `more` containers on top. A user at the limit still
 * gets a container, so the last of them is left out.
 */
export function overUserLimit(state: StateView, ask: Ask, use: ReadonlyVector, more: number): Vector | undefined {
  if (state.config.scheduler !== "capacity" || isUnlimited(state, ask.userUsage!, more)) return undefined;
  const before = use.map((amount, type) => amount + ask.size[type] * (more - 1));
  const added = more > 1 ? scaled(ask.size, more - 1) : undefined;
  const limit = new UserLimitCalculator(state).limitOf(ask.userUsage!, false, added);
  if (compareShares(before, limit, state.clusterTotal, state.counted) <= 0) return undefined;
  return difference(before, limit);
}
