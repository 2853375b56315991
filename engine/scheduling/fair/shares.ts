/** Fair shares. They are worked out when asked for, and remembered for as long as their inputs stay the same. */
import { fairQuantities } from "../../config/entitlements.ts";
import type { Entitlement } from "../../config/model/types.ts";
import { dominantShare, MEMORY, type ReadonlyVector, zeros } from "../../values/resources.ts";
import type { Application } from "../../state/entities/entities.ts";
import type { Queue, QueueUsage } from "../../state/entities/queues.ts";
import type { State } from "../../state/state.ts";
import { divideByWeight } from "../../values/weighted_division.ts";

export interface FairBounds {
  readonly weight: number;
  /** `minResources` and `maxResources` as set, whatever the parent and the pool have. Infinity where there is none. */
  readonly least: ReadonlyVector;
  readonly most: ReadonlyVector;
}

export interface FairShares extends FairBounds {
  /** Among the queues that have a running application. */
  readonly instantaneous: ReadonlyVector;
  /** Among all queues. */
  readonly steady: ReadonlyVector;
}

/** A parent's share, divided. */
interface Division {
  readonly entitlement: Entitlement;
  readonly amount: ReadonlyVector;
  readonly active: readonly boolean[];
  readonly parts: ReadonlyMap<Queue, ReadonlyVector>;
}

// An entitlement is made anew whenever the nodes or the queues change, so it dates whatever was derived beside it.
const knownBounds = new WeakMap<QueueUsage, FairBounds & { readonly entitlement: Entitlement }>();
const divisions = new WeakMap<QueueUsage, Division>();

export function boundsOf(queueUsage: QueueUsage): FairBounds {
  const { entitlement } = queueUsage;
  let bounds = knownBounds.get(queueUsage);
  if (bounds?.entitlement === entitlement) return bounds;
  const { total } = queueUsage.partition;
  const { weight, minResources, maxResources } = queueUsage.queue.config.fair!;
  const least = fairQuantities(minResources, total);
  const set = maxResources && fairQuantities(maxResources, total);
  const most = least.map((amount, type) => Math.max(amount, set?.[type] ?? Infinity));
  knownBounds.set(queueUsage, bounds = { entitlement, weight: Math.fround(weight), least, most });
  return bounds;
}

/** Only `drf` divides more than memory; the other types of a share are then 0. */
function divide(
  { queue, partition }: QueueUsage,
  amount: ReadonlyVector,
  active: readonly boolean[],
): Division["parts"] {
  const bounds = queue.children.map((child) => boundsOf(partition.usageOf(child)));
  const parts = bounds.map(() => zeros(amount.length));
  const types = queue.config.fair!.policy === "drf" ? amount.length : 1;
  for (let type = 0; type < types; type++) {
    const demands = bounds.map(({ weight, least, most }, index) =>
      active[index] ? { weight, least: least[type], most: most[type] } : { weight: 0, least: 0, most: 0 }
    );
    divideByWeight(amount[type], demands).forEach((part, index) => parts[index][type] = part);
  }
  return new Map(queue.children.map((child, index) => [child, parts[index]]));
}

function divisionOf(parent: QueueUsage, amount: ReadonlyVector): Division {
  const { entitlement, queue: { children } } = parent;
  let division = divisions.get(parent);
  if (
    division?.entitlement === entitlement && division.amount.every((value, type) => value === amount[type]) &&
    division.active.every((active, index) => active === children[index].runnable > 0)
  ) return division;
  const active = children.map(({ runnable }) => runnable > 0);
  divisions.set(parent, division = { entitlement, amount, active, parts: divide(parent, amount, active) });
  return division;
}

/** The instantaneous fair share of one queue. */
export function fairShareOf(state: State, queueUsage: QueueUsage): ReadonlyVector {
  state.refreshEntitlements();
  const { parent, partition, queue } = queueUsage;
  if (parent === undefined) return partition.total.slice();
  return divisionOf(parent, fairShareOf(state, parent)).parts.get(queue) ?? zeros(partition.total.length);
}

/** The shares of every queue in a partition. */
export function fairShares(state: State, label: string): Map<Queue, FairShares> {
  const partition = state.partition(label);
  state.refreshEntitlements();
  const all = new Map<Queue, FairShares>();
  const visit = (queue: Queue, instantaneous: ReadonlyVector, steady: ReadonlyVector): void => {
    const queueUsage = partition.usageOf(queue);
    const { weight, least, most } = boundsOf(queueUsage);
    all.set(queue, { weight, least, most, instantaneous, steady });
    if (queue.children.length === 0) return;
    const now = divisionOf(queueUsage, instantaneous).parts;
    const always = divide(queueUsage, steady, queue.children.map(() => true));
    for (const child of queue.children) visit(child, now.get(child)!, always.get(child)!);
  };
  visit(state.queues.root, partition.total.slice(), partition.total.slice());
  return all;
}

export function applicationWeight(state: State, { used, wanted }: Application): number {
  return state.config.fair!.sizeBasedWeight ? Math.log2(1 + used[MEMORY] + wanted[MEMORY]) : 1;
}

/** The fraction of a leaf's fair share that falls to each of its applications, as things stand now. */
export function applicationParts(state: State, leaf: Queue): (app: Application) => number {
  const { policy } = leaf.config.fair!;
  if (policy !== "fifo" && !state.config.fair!.sizeBasedWeight) return (): number => 1 / leaf.runnable;
  let weights = 0;
  let earliest = Infinity;
  for (const app of leaf.apps) {
    if (app.record.stage === "queued") continue;
    weights += applicationWeight(state, app);
    earliest = Math.min(earliest, app.record.id);
  }
  if (policy === "fifo") return ({ record }: Application): number => record.id === earliest ? 1 : 0;
  return (app: Application): number => weights > 0 ? applicationWeight(state, app) / weights : 0;
}

/** An amount as the queue's policy compares it: by memory, or under `drf` by its largest share of the partition. */
export function measure({ queue, partition: { total } }: QueueUsage, amount: ReadonlyVector): number {
  return queue.config.fair!.policy === "drf" ? dominantShare(amount, total, total.length) : amount[MEMORY];
}
