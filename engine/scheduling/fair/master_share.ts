import { getOrCreate } from "../../values/lists.ts";
import { addTimes, type ReadonlyVector, type Vector, zeros } from "../../values/resources.ts";
import type { Ask } from "../../state/entities.ts";
import type { Member, Share } from "../../state/queue.ts";
import type { State } from "../../state/state.ts";
import { type Reason, shortage } from "../reasons.ts";
import { boundsOf, fairShareOf } from "./shares.ts";

/**
 * `maxAMShare`. It follows the fair share, which moves with every queue that starts or stops, so it is checked when a
 * master is about to be granted and not at admission.
 */
export class MasterShare {
  readonly #state: State;
  /** Masters that are admitted and have neither a container nor a hold, and their sum in each leaf. */
  readonly #waiting = new Map<Ask, Share>();
  readonly #waitingIn = new Map<Share, Vector>();
  /** Who met the limit, and those of them whose limit followed the pool's free space. */
  readonly #blocked = new Set<Member>();
  readonly #blockedByFreeSpace = new Set<Member>();

  constructor(state: State) {
    this.#state = state;
    for (const ask of state.asks.values()) if (ask.record.master) this.#track(ask);
  }

  /** In a type that the leaf has no fair share of, the limit is a part of what is free. */
  limitOf(leaf: Share): ReadonlyVector | undefined {
    const { maxAmShare } = leaf.queue.config.fair!;
    if (maxAmShare < 0) return undefined;
    const share = fairShareOf(this.#state, leaf);
    const { most } = boundsOf(leaf);
    const { used, held } = leaf.partition.share(this.#state.queues.root);
    return share.map((amount, type) => {
      const base = amount > 0 ? amount : Math.min(leaf.partition.total[type] - used[type] + held[type], most[type]);
      return Math.ceil(base * Math.fround(maxAmShare));
    });
  }

  runningIn(leaf: Share): ReadonlyVector {
    const waiting = this.#waitingIn.get(leaf);
    return leaf.masterUsed.map((amount, type) => Math.max(0, amount - (waiting?.[type] ?? 0)));
  }

  check(ask: Ask, member: Member): Reason | undefined {
    const { share } = member;
    const limit = this.limitOf(share);
    const short = limit && shortage(this.runningIn(share), ask.size, limit, this.#state.counted);
    if (!short) return undefined;
    this.#blocked.add(member);
    if (fairShareOf(this.#state, share)[short.type] === 0) this.#blockedByFreeSpace.add(member);
    return { code: "master-share", share, ...short };
  }

  /** Wakes those whose limit may have eased, by adding them to the dirt. */
  takeIn(): void {
    const { dirt } = this.#state;
    for (const ask of dirt.asks) if (ask.record.master) this.#track(ask);
    if (this.#blocked.size === 0) return;
    if (dirt.members.some(({ share }) => share.queue.runnable === 0)) this.#wake(this.#blocked);
    else if (dirt.nodes.length > 0) this.#wake(this.#blockedByFreeSpace);
  }

  /** Changes whenever a master comes or goes in the leaf. */
  stamp(leaf: Share): number {
    return this.runningIn(leaf).reduce((sum, amount) => sum + amount);
  }

  #wake(members: Set<Member>): void {
    for (const member of members) {
      this.#state.dirt.member(member, true);
      this.#blocked.delete(member);
      this.#blockedByFreeSpace.delete(member);
    }
  }

  #track(ask: Ask): void {
    const before = this.#waiting.get(ask);
    if (before) addTimes(this.#waitingIn.get(before)!, ask.size, -1);
    if (ask.demand <= ask.held) return void this.#waiting.delete(ask);
    const { share } = ask.member!;
    this.#waiting.set(ask, share);
    addTimes(getOrCreate(this.#waitingIn, share, () => zeros(ask.size.length)), ask.size, 1);
  }
}
