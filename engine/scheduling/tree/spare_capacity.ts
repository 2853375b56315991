import { overMaximum } from "../../limits/queue_maximum.ts";
import { isConstrained } from "../../placement/eligibility.ts";
import { addTimes, fits, sum, zeros } from "../../values/resources.ts";
import type { QueueEntry } from "./entries.ts";
import type { PendingAsks } from "./pending_asks.ts";

/** A look at all asks is paid for by this many proposals, or one for every few asks if that is more. */
const PROPOSALS_A_LOOK = 256;
const ASKS_A_PROPOSAL = 8;

/**
 * Knows when a partition has room for everything that can be granted. The order of the queues then decides nothing, so
 * the walk may finish one leaf before the next. In a large pool that is several times faster, since a leaf fits in the
 * processor's cache and a thousand leaves do not.
 */
export class SpareCapacity {
  readonly #pending: PendingAsks;
  #roomForAll = false;
  #proposals = 0;
  #nextLookAt = PROPOSALS_A_LOOK;

  constructor(pending: PendingAsks) {
    this.#pending = pending;
  }

  /** Something other than a grant has happened. */
  forget(): void {
    this.#roomForAll = false;
    this.#proposals = 0;
    this.#nextLookAt = PROPOSALS_A_LOOK;
  }

  /** Called after a proposal from `leaf`. */
  allowsStayingIn(leaf: QueueEntry): boolean {
    if (!this.#roomForAll) this.#lookIfDue();
    if (!this.#roomForAll) return false;
    const { counted } = this.#pending.state;
    // Under a parent's maximum, its children still compete.
    for (let usage = leaf.queueUsage.parent; usage; usage = usage.parent) {
      if (usage.capped && !fits(sum(usage.used, usage.pending), usage.entitlement.maximum, counted)) return false;
    }
    return true;
  }

  #lookIfDue(): void {
    this.#proposals++;
    if (this.#proposals < Math.max(this.#nextLookAt, this.#pending.state.asks.size / ASKS_A_PROPOSAL)) return;
    this.#nextLookAt = 2 * this.#proposals;
    this.#roomForAll = this.#hasRoomForAll();
  }

  #hasRoomForAll(): boolean {
    const { state, partition: { total, tree }, root } = this.#pending;
    const { counted } = state;
    const wanted = root.queueUsage.used.slice();
    const largest = zeros(total.length);
    for (const { ask, application: { group } } of this.#pending.entries()) {
      if (group.stuck || overMaximum(state, group.queue.queueUsage, group.size, "with holds")) continue;
      if (group.gangSize > 0 || isConstrained(ask)) return false;
      addTimes(wanted, group.size, ask.demand - ask.held);
      if (!fits(wanted, total, counted)) return false;
      for (let type = 0; type < counted; type++) largest[type] = Math.max(largest[type], group.size[type]);
    }
    // Each node may be left with a gap too small to use.
    addTimes(wanted, largest, tree.size);
    return fits(wanted, total, counted);
  }
}
