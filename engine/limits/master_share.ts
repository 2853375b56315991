/** The share of a leaf that its application masters may take together, and that one user's may. */
import { fits, MEMORY, type ReadonlyVector } from "../values/resources.ts";
import type { Application } from "../state/entities/entities.ts";
import { userUsageOf } from "../state/charges.ts";
import type { QueueUsage, UserUsage } from "../state/entities/queues.ts";
import type { State } from "../state/state.ts";
import { compareShares, roundDown, roundUp } from "../values/calculator.ts";
import { type Reason, shortage } from "./reasons.ts";

const { fround } = Math;

/** Hadoop's two calculators round this product differently. */
function fractionOf(state: State, amount: ReadonlyVector, fraction: number): ReadonlyVector {
  const { dominant, minimumAllocation } = state.config;
  return amount.map((value, type) =>
    roundUp(
      dominant ? Math.ceil(fround(value * fraction)) : Math.floor(value * fraction + 0.5),
      minimumAllocation[type],
    )
  );
}

const percentOf = ({ queue, partition }: QueueUsage): number =>
  fround(queue.config.partition(partition.label).maximumAmPercent.value);

/** What the queue could grow to now: its maximum, less what its ancestors have given to others. */
function reachable(state: State, queueUsage: QueueUsage): ReadonlyVector {
  const { parent, entitlement: { maximum }, used } = queueUsage;
  if (!parent) return maximum;
  const step = state.config.minimumAllocation;
  return reachable(state, parent).map((limit, type) =>
    roundDown(Math.min(limit - parent.used[type] + used[type], maximum[type]), step[type])
  );
}

/** The share is of the guarantee or, among the unlabelled nodes, of what the queue could grow to if that is more. */
export function queueMasterLimit(state: State, leaf: QueueUsage): ReadonlyVector {
  const { guaranteed } = leaf.entitlement;
  const most = leaf.partition.label === "" ? reachable(state, leaf) : guaranteed;
  return fractionOf(state, fits(guaranteed, most, state.counted) ? most : guaranteed, percentOf(leaf));
}

export function userMasterLimit(state: State, leaf: QueueUsage, weight: number): ReadonlyVector {
  const { config, activeUsers } = leaf.queue;
  const factor = config.userLimitFactor.value;
  const even = Math.max(fround(config.minimumUserLimitPercent.value / 100), fround(1 / Math.max(activeUsers, 1)));
  const part = Math.min(fround(even * weight), 1);
  const fraction = factor === -1 ? percentOf(leaf) : fround(fround(percentOf(leaf) * part) * fround(factor));
  const own = fractionOf(state, leaf.entitlement.guaranteed, fraction);
  const queue = queueMasterLimit(state, leaf);
  return compareShares(own, queue, state.clusterTotal, state.counted) <= 0 ? own : queue;
}

/** Whether all the leaf's masters would fit in the least that the two limits can be, which spares working them out. */
function isClearlyWithin(state: State, { queueUsage, user }: UserUsage, size: ReadonlyVector): boolean {
  const { userLimitFactor: { value: factor }, minimumUserLimitPercent: { value: percent } } = queueUsage.queue.config;
  const part = factor === -1 ? 1 : Math.min(1, Math.min(1, percent / 100 * user.weight) * factor);
  for (let type = 0; type < state.counted; type++) {
    const least = queueUsage.entitlement.guaranteed[type] * percentOf(queueUsage) * part;
    if (size[type] > 0 && queueUsage.masterUsed[type] + size[type] + 1 > least) return false;
  }
  return true;
}

export function masterShareLimit(state: State, app: Application): Reason | undefined {
  const { master } = app.record;
  if (!master) return undefined;
  const userUsage = userUsageOf(state, app, master.label);
  const { queueUsage } = userUsage;
  state.refreshEntitlements();
  if (state.clusterTotal[MEMORY] === 0) return { code: "no-usable-node", label: master.label };
  // A queue's first master always starts.
  if (queueUsage.masterUsed[MEMORY] === 0 || isClearlyWithin(state, userUsage, app.masterSize!)) return undefined;
  const inQueue = shortage(queueUsage.masterUsed, app.masterSize!, queueMasterLimit(state, queueUsage), state.counted);
  if (inQueue) return { code: "master-share", queueUsage, ...inQueue };
  const limit = userMasterLimit(state, queueUsage, userUsage.user.weight);
  const ofUser = shortage(userUsage.masterUsed, app.masterSize!, limit, state.counted);
  return ofUser && { code: "user-master-share", userUsage, ...ofUser };
}
