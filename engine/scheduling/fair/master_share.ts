import type { Description, EngineLimit, LimitRequest, Refused, Waker } from "../../limits/limit.ts";
import { describeMasterShare } from "../../limits/master_share.ts";
import { type Shortage, shortage } from "../../limits/shortage.ts";
import { getOrCreate } from "../../values/lists.ts";
import { addTimes, type ReadonlyVector, type Vector, zeros } from "../../values/resources.ts";
import type { Ask, Changes, QueueUsage, StateView } from "../../view/mod.ts";
import { boundsOf, fairShareOf } from "./shares.ts";

type OverShare = Refused & Shortage;

const A_QUEUE_IS_IDLE = {};
const SPACE_IS_FREED = {};

/**
 * `maxAMShare`. It follows the fair share, which moves with every queue that starts or stops, so it is checked when a
 * master is about to be granted and not at admission.
 */
export class MasterShare implements EngineLimit<OverShare> {
  readonly name = "master-share";
  readonly #state: StateView;
  /** Masters that are admitted and have neither a container nor a hold, and their sum in each leaf. */
  readonly #waiting = new Map<Ask, QueueUsage>();
  readonly #waitingIn = new WeakMap<QueueUsage, Vector>();

  constructor(state: StateView) {
    this.#state = state;
    for (const ask of state.asks.values()) if (ask.record.master) this.#track(ask);
  }

  /** In a type that the leaf has no fair share of, the limit is a part of what is free. */
  limitOf(leaf: QueueUsage): ReadonlyVector | undefined {
    const { maxAmShare } = leaf.queue.config.fair!;
    if (maxAmShare < 0) return undefined;
    const { most } = boundsOf(leaf);
    const { used, held } = leaf.partition.usageOf(this.#state.queues.root);
    return fairShareOf(leaf).map((amount, type) => {
      const base = amount > 0 ? amount : Math.min(leaf.partition.total[type] - used[type] + held[type], most[type]);
      return Math.ceil(base * Math.fround(maxAmShare));
    });
  }

  runningIn(leaf: QueueUsage): ReadonlyVector {
    const waiting = this.#waitingIn.get(leaf);
    return leaf.masterUsed.map((amount, type) => Math.max(0, amount - (waiting?.[type] ?? 0)));
  }

  check({ state, ask, leaf }: LimitRequest): OverShare | undefined {
    const limit = ask.record.master ? this.limitOf(leaf) : undefined;
    const short = limit && shortage(this.runningIn(leaf), ask.size, limit, state.counted);
    return short && { owner: leaf, risesWithGrants: true, ...short };
  }

  wakesOn({ leaf }: LimitRequest, { type }: OverShare): Waker[] {
    const followsFreeSpace = fairShareOf(leaf)[type] === 0;
    return [leaf.queue, A_QUEUE_IS_IDLE, ...followsFreeSpace ? [SPACE_IS_FREED] : []];
  }

  update({ asks, userUsages, nodes }: Changes, wake: (waker: object) => void): void {
    for (const ask of asks) if (ask.record.master) this.#track(ask);
    if (this.#waiting.size === 0) return;
    for (const { queueUsage } of userUsages) wake(queueUsage.queue);
    if (userUsages.some(({ queueUsage }) => queueUsage.queue.runnable === 0)) wake(A_QUEUE_IS_IDLE);
    else if (nodes.length > 0) wake(SPACE_IS_FREED);
  }

  describe({ state, leaf }: LimitRequest, short: OverShare): Description {
    return describeMasterShare(state, leaf, undefined, short);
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
