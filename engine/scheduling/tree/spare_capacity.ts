import { addTimes, fits, sum, type Vector, zeros } from "../../values/resources.ts";
import { queueMaximum } from "../../limits/hard.ts";
import { isConstrained } from "../../placement/eligibility.ts";
import type { Agenda } from "./pending_asks.ts";
import type { Branch } from "./entries.ts";

/** A look at all asks is paid for by this many proposals, or one for every few asks if that is more. */
const PROPOSALS_A_LOOK = 256;
const ASKS_A_PROPOSAL = 8;

/**
 * Knows when a partition has room for everything that can be granted. The order of the queues then decides nothing, so
 * the walk may finish one leaf before the next. In a large pool that is several times faster, since a leaf fits in the
 * processor's cache and a thousand leaves do not.
 */
export class Slack {
  readonly #agenda: Agenda;
  #ample = false;
  #proposals = 0;
  #patience = PROPOSALS_A_LOOK;

  constructor(agenda: Agenda) {
    this.#agenda = agenda;
  }

  /** Something other than a grant has happened. */
  forget(): void {
    this.#ample = false;
    this.#proposals = 0;
    this.#patience = PROPOSALS_A_LOOK;
  }

  /** Called after a proposal from `leaf`. */
  allowsStayingIn(leaf: Branch): boolean {
    if (!this.#ample) {
      if (++this.#proposals < Math.max(this.#patience, this.#agenda.state.asks.size / ASKS_A_PROPOSAL)) return false;
      this.#patience = 2 * this.#proposals;
      if (!(this.#ample = this.#isAmple())) return false;
    }
    // Under a parent's maximum, its children still compete.
    for (let queueUsage = leaf.queueUsage.parent; queueUsage; queueUsage = queueUsage.parent) {
      if (!queueUsage.capped) continue;
      if (!fits(sum(queueUsage.used, queueUsage.pending), queueUsage.entitlement.maximum, this.#agenda.state.counted)) {
        return false;
      }
    }
    return true;
  }

  #isAmple(): boolean {
    const { state, partition: { total, tree }, root } = this.#agenda;
    const { counted } = state;
    const wanted: Vector = root.queueUsage.used.slice();
    const largest = zeros(total.length);
    for (const ask of state.asks.values()) {
      const lane = this.#agenda.entryOf(ask)?.claim.lane;
      if (!lane || lane.stuck || queueMaximum(state, lane.branch.queueUsage, lane.size, true)) continue;
      if (lane.gang > 0 || isConstrained(ask)) return false;
      addTimes(wanted, lane.size, ask.demand - ask.held);
      if (!fits(wanted, total, counted)) return false;
      for (let type = 0; type < counted; type++) largest[type] = Math.max(largest[type], lane.size[type]);
    }
    // Each node may be left with a gap too small to use.
    addTimes(wanted, largest, tree.size);
    return fits(wanted, total, counted);
  }
}
