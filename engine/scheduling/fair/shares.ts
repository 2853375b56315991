/** Fair shares. They are worked out when asked for, and remembered for as long as their inputs stay the same. */
import { fairQuantities } from "../../config/entitlements.ts";
import type { Entitlement } from "../../config/model/types.ts";
import { addToGroup } from "../../values/lists.ts";
import { dominantShare, MEMORY, type ReadonlyVector, zeros } from "../../values/resources.ts";
import { divideByWeight } from "../../values/weighted_division.ts";
import type { Application, Queue, QueueUsage, StateView } from "../../view/mod.ts";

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

/** A parent's share, divided among its active children. Children of one group get the same. */
interface Division {
  readonly entitlement: Entitlement;
  readonly amount: ReadonlyVector;
  readonly activeChildrenVersion: number;
  readonly byGroup: ReadonlyMap<string, ReadonlyVector>;
}

type Groups = ReadonlyMap<string, ReadonlySet<Queue>>;

// An entitlement is made anew whenever the nodes or the queues change, so it dates whatever was derived beside it.
const knownBounds = new WeakMap<QueueUsage, FairBounds & { readonly entitlement: Entitlement }>();
const divisions = new WeakMap<QueueUsage, Division>();

export function boundsOf(queueUsage: QueueUsage): FairBounds {
  const { entitlement } = queueUsage;
  const known = knownBounds.get(queueUsage);
  if (known?.entitlement === entitlement) return known;
  const { total } = queueUsage.partition;
  const { weight, minResources, maxResources } = queueUsage.queue.config.fair!;
  const least = fairQuantities(minResources, total);
  const set = maxResources && fairQuantities(maxResources, total);
  const most = least.map((amount, type) => Math.max(amount, set?.[type] ?? Infinity));
  const bounds = { entitlement, weight: Math.fround(weight), least, most };
  knownBounds.set(queueUsage, bounds);
  return bounds;
}

/** Only `drf` divides more than memory; the other types of a share are then 0. */
function divide({ queue, partition }: QueueUsage, amount: ReadonlyVector, groups: Groups): Division["byGroup"] {
  const claims = Array.from(groups, ([key, children]) => {
    const [child] = children;
    return { key, count: children.size, bounds: boundsOf(partition.usageOf(child)), part: zeros(amount.length) };
  });
  const types = queue.config.fair!.policy === "drf" ? amount.length : 1;
  for (let type = 0; type < types; type++) {
    const demands = claims.map(({ count, bounds: { weight, least, most } }) => (
      { count, weight, least: least[type], most: most[type] }
    ));
    const parts = divideByWeight(amount[type], demands);
    for (const [index, { part }] of claims.entries()) part[type] = parts[index];
  }
  return new Map(claims.map(({ key, part }) => [key, part]));
}

function divisionOf(parent: QueueUsage, amount: ReadonlyVector): Division {
  const { entitlement, queue: { activeChildren, activeChildrenVersion } } = parent;
  const known = divisions.get(parent);
  const current = known?.entitlement === entitlement && known.activeChildrenVersion === activeChildrenVersion;
  if (current && known.amount.every((value, type) => value === amount[type])) return known;
  const division = { entitlement, amount, activeChildrenVersion, byGroup: divide(parent, amount, activeChildren) };
  divisions.set(parent, division);
  return division;
}

/** The instantaneous fair share of one queue. */
export function fairShareOf({ parent, partition, queue }: QueueUsage): ReadonlyVector {
  if (parent === undefined) return partition.total.slice();
  if (queue.runnable === 0) return zeros(partition.total.length);
  return divisionOf(parent, fairShareOf(parent)).byGroup.get(queue.fairGroup)!;
}

/** The shares of every queue in a partition. */
export function fairShares(state: StateView, label: string): Map<Queue, FairShares> {
  const partition = state.partition(label);
  const all = new Map<Queue, FairShares>();
  const visit = (queue: Queue, steady: ReadonlyVector): void => {
    const queueUsage = partition.usageOf(queue);
    const { weight, least, most } = boundsOf(queueUsage);
    all.set(queue, { weight, least, most, instantaneous: fairShareOf(queueUsage), steady });
    const groups = new Map<string, Set<Queue>>();
    for (const child of queue.children) addToGroup(groups, child.fairGroup, child);
    const byGroup = divide(queueUsage, steady, groups);
    for (const child of queue.children) visit(child, byGroup.get(child.fairGroup)!);
  };
  visit(state.queues.root, partition.total.slice());
  return all;
}

export function applicationWeight(state: StateView, { used, wanted }: Application): number {
  return state.config.fair!.sizeBasedWeight ? Math.log2(1 + used[MEMORY] + wanted[MEMORY]) : 1;
}

/** The fraction of a leaf's fair share that falls to each of its applications, as things stand now. */
export function applicationParts(state: StateView, leaf: Queue): (app: Application) => number {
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
