import { getOrCreate } from "../../values/lists.ts";
import { addTimes, type ReadonlyVector, type Vector, zeros } from "../../values/resources.ts";
import type { Ask } from "../../state/entities/entities.ts";
import type { QueueUsage, UserUsage } from "../../state/entities/queues.ts";
import type { State } from "../../state/state.ts";
import { type Reason, shortage } from "../../limits/reasons.ts";
import { boundsOf, fairShareOf } from "./shares.ts";

/**
 * `maxAMShare`. It follows the fair share, which moves with every queue that starts or stops, so it is checked when a
 * master is about to be granted and not at admission.
 */
export class MasterShare {
  readonly #state: State;
  /** Masters that are admitted and have neither a container nor a hold, and their sum in each leaf. */
  readonly #waiting = new Map<Ask, QueueUsage>();
  readonly #waitingIn = new Map<QueueUsage, Vector>();
  /** Who met the limit, and those of them whose limit followed the pool's free space. */
  readonly #blocked = new Set<UserUsage>();
  readonly #blockedByFreeSpace = new Set<UserUsage>();

  constructor(state: State) {
    this.#state = state;
    for (const ask of state.asks.values()) if (ask.record.master) this.#track(ask);
  }

  /** In a type that the leaf has no fair share of, the limit is a part of what is free. */
  limitOf(leaf: QueueUsage): ReadonlyVector | undefined {
    const { maxAmShare } = leaf.queue.config.fair!;
    if (maxAmShare < 0) return undefined;
    const fairShare = fairShareOf(this.#state, leaf);
    const { most } = boundsOf(leaf);
    const { used, held } = leaf.partition.usageOf(this.#state.queues.root);
    return fairShare.map((amount, type) => {
      const base = amount > 0 ? amount : Math.min(leaf.partition.total[type] - used[type] + held[type], most[type]);
      return Math.ceil(base * Math.fround(maxAmShare));
    });
  }

  runningIn(leaf: QueueUsage): ReadonlyVector {
    const waiting = this.#waitingIn.get(leaf);
    return leaf.masterUsed.map((amount, type) => Math.max(0, amount - (waiting?.[type] ?? 0)));
  }

  check(ask: Ask, userUsage: UserUsage): Reason | undefined {
    const { queueUsage } = userUsage;
    const limit = this.limitOf(queueUsage);
    const short = limit && shortage(this.runningIn(queueUsage), ask.size, limit, this.#state.counted);
    if (!short) return undefined;
    this.#blocked.add(userUsage);
    if (fairShareOf(this.#state, queueUsage)[short.type] === 0) this.#blockedByFreeSpace.add(userUsage);
    return { code: "master-share", queueUsage, ...short };
  }

  /** Wakes those whose limit may have eased, by adding them to the dirt. */
  takeIn(): void {
    const { changed } = this.#state;
    for (const ask of changed.asks) if (ask.record.master) this.#track(ask);
    if (this.#blocked.size === 0) return;
    if (changed.userUsages.some(({ queueUsage }) => queueUsage.queue.runnable === 0)) this.#wake(this.#blocked);
    else if (changed.nodes.length > 0) this.#wake(this.#blockedByFreeSpace);
  }

  /** Changes whenever a master comes or goes in the leaf. */
  stamp(leaf: QueueUsage): number {
    return this.runningIn(leaf).reduce((sum, amount) => sum + amount);
  }

  #wake(userUsages: Set<UserUsage>): void {
    for (const userUsage of userUsages) {
      this.#state.changed.userUsage(userUsage, true);
      this.#blocked.delete(userUsage);
      this.#blockedByFreeSpace.delete(userUsage);
    }
  }

  #track(ask: Ask): void {
    const before = this.#waiting.get(ask);
    if (before) addTimes(this.#waitingIn.get(before)!, ask.size, -1);
    if (ask.demand <= ask.held) return void this.#waiting.delete(ask);
    const { queueUsage } = ask.userUsage!;
    this.#waiting.set(ask, queueUsage);
    addTimes(getOrCreate(this.#waitingIn, queueUsage, () => zeros(ask.size.length)), ask.size, 1);
  }
}
