/** What each queue would have if the partition were divided again, level by level, by guarantee and demand. */
import { addTimes, type ReadonlyVector, type Vector, zeros } from "../values/resources.ts";
import { roundDown } from "../values/calculator.ts";
import { divideByWeight } from "../values/weighted_division.ts";
import type { Partition } from "../state/partition.ts";
import type { Share } from "../state/queue.ts";
import type { State } from "../state/state.ts";

/** A queue that runs or wants something in the partition. */
export class Account {
  readonly share: Share;
  readonly parent: Account | undefined;
  readonly children: Account[] = [];
  readonly depth: number;
  readonly priority: number;
  /** A guarantee that rounds to nothing still stands for one unit. */
  readonly guaranteed: ReadonlyVector;
  readonly running: ReadonlyVector;
  readonly pending: Vector;
  /** Of its use above the guarantee: what can be taken back, and what `disable_preemption` protects. */
  readonly lent: Vector;
  readonly protected: Vector;
  ideal: Vector;

  constructor(share: Share, parent: Account | undefined) {
    const { entitlement: { guaranteed, absoluteCapacity }, partition: { total }, queue, used, held } = share;
    this.share = share;
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
    this.priority = queue.parent?.config.childOrdering === "priority-utilization" ? queue.config.priority : 0;
    this.guaranteed = guaranteed.map((amount, type) =>
      amount || Math.min(1, Math.ceil(total[type] * absoluteCapacity))
    );
    this.running = used.map((amount, type) => amount - held[type]);
    [this.pending, this.lent, this.protected, this.ideal] = [0, 1, 2, 3].map(() => zeros(total.length));
  }

  get leaf(): boolean {
    return this.share.queue.config.leaf;
  }
}

/** The accounts of a partition, the root's first and parents before their children. */
export function idealShares(
  state: State,
  partition: Partition,
  pendingIn: (leaf: Share) => ReadonlyVector,
): Map<Share, Account> {
  const accounts = new Map<Share, Account>();
  const open = (share: Share, parent: Account | undefined): Account => {
    const account = new Account(share, parent);
    accounts.set(share, account);
    if (account.leaf) addTimes(account.pending, pendingIn(share), 1);
    for (const queue of share.queue.children) {
      if (queue.admitted === 0 && queue.containers === 0) continue;
      const child = open(partition.share(queue), account);
      account.children.push(child);
      addTimes(account.pending, child.pending, 1);
      addTimes(account.lent, child.lent, 1);
    }
    splitExcess(account);
    return account;
  };
  open(partition.share(state.queues.root), undefined).ideal = partition.total.slice();
  for (const account of accounts.values()) {
    for (let type = 0; type < state.counted && account.children.length > 0; type++) divide(state, account, type);
  }
  return accounts;
}

function splitExcess(account: Account): void {
  const { running, guaranteed, lent, share } = account;
  for (let type = 0; type < lent.length; type++) {
    const excess = Math.max(0, running[type] - guaranteed[type]);
    const reclaimable = !account.leaf ? lent[type] : share.queue.config.preemptionDisabled ? 0 : excess;
    lent[type] = Math.min(excess, reclaimable);
    account.protected[type] = excess - lent[type];
  }
}

/**
 * Each child keeps what it uses within its guarantee. The rest fills guarantees, then goes beyond them, then to the
 * queues that have none; each time by priority, and within a priority in proportion to the guarantees.
 */
function divide(state: State, { ideal, children }: Account, type: number): void {
  let left = ideal[type];
  for (const child of children) {
    child.ideal[type] = Math.min(child.running[type], child.guaranteed[type]) + child.protected[type];
    left -= child.ideal[type];
  }
  const pour = (takers: readonly Account[], cap: (taker: Account) => number): void => {
    if (left <= 0) return;
    const vessels = takers.map((taker) => ({
      weight: taker.guaranteed[type] || 1,
      least: taker.ideal[type],
      most: Math.max(taker.ideal[type], Math.min(cap(taker), mostOf(state, taker, type))),
    }));
    divideByWeight(vessels.reduce((sum, { least }) => sum + least, left), vessels).forEach((amount, index) => {
      left -= amount - takers[index].ideal[type];
      takers[index].ideal[type] = amount;
    });
  };
  const guaranteed = children.filter((child) => child.guaranteed[type] > 0);
  const tiers = [...new Set(guaranteed.map(({ priority }) => priority))].sort((a, b) => b - a)
    .map((priority) => guaranteed.filter((child) => child.priority === priority));
  if (tiers.length > 1) { for (const tier of tiers) pour(tier, (taker) => taker.guaranteed[type]); }
  for (const tier of tiers) pour(tier, () => Infinity);
  pour(children.filter((child) => child.guaranteed[type] === 0), () => Infinity);
}

/** As in Hadoop, a leaf is not given more than its guarantee or what it has, though a parent is. */
function mostOf(state: State, { share, running, pending, guaranteed, leaf }: Account, type: number): number {
  const maximum = roundDown(share.entitlement.maximum[type], state.config.minimumAllocation[type]);
  const most = Math.min(running[type] + pending[type], maximum);
  return leaf ? Math.min(most, Math.max(running[type], guaranteed[type])) : most;
}
