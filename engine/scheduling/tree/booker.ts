import { planBooking } from "../../holds/booking_plan.ts";
import { backfillWindowMs, BOOKINGS_A_LEAF, BOOKINGS_A_PARTITION } from "../../holds/bookings.ts";
import { isGang } from "../../holds/gangs.ts";
import { isTimeless } from "../../holds/holds.ts";
import type { BookingPlan, EngineProposal, Placement } from "../../holds/proposals.ts";
import type { Refused } from "../../limits/limit.ts";
import { isConstrained } from "../../placement/eligibility.ts";
import { fits, type ReadonlyVector } from "../../values/resources.ts";
import type { Ask, Booking, Changes, Node, Partition, StateView } from "../../view/mod.ts";
import { BookingPlanner } from "./booking_planner.ts";
import type { Precedence } from "./precedence.ts";

/** A plan looks at every node. Between two changes of space, new bookings may look at this many, or make a few plans. */
const NODES_A_ROUND = 20_000;
const PLANS_A_ROUND = 4;

/** Decides who has a booking in one partition, and keeps each on the place that comes free soonest. */
export class Booker {
  readonly #state: StateView;
  readonly #partition: Partition;
  readonly #precedence: Precedence;
  readonly #planner: BookingPlanner;
  /** The bookings to plan again, the first last. */
  #toReview: Booking[] = [];
  /** The record that the last proposal was to replace. */
  #proposedOver: object | undefined = undefined;
  /** Space that has come free is offered to the bookings first. Lesser changes wait for the walk's end. */
  #due: "now" | "at the end" | undefined = "now";
  #turns = "";
  /** The ask whose grant passed a booking in the last proposal. */
  #passer: Ask | undefined = undefined;
  /** The nodes that have gained space since the last review began, and those that it goes by. */
  #gained = new Set<Node>();
  #reviewing = new Set<Node>();
  /** Sizes for which a single container has been found to need no booking. */
  readonly #narrow = new Set<ReadonlyVector>();

  constructor(state: StateView, partition: Partition, precedence: Precedence) {
    this.#state = state;
    this.#partition = partition;
    this.#precedence = precedence;
    this.#planner = new BookingPlanner(state, partition);
  }

  update({ nodes, alteredNodes, asks, tags, bookings: rebooked }: Changes): void {
    const { bookings } = this.#partition;
    const moved = nodes.length + alteredNodes.length > 0;
    if (this.#planner.looksForNew > 0 && (moved || rebooked)) {
      this.#planner.looksForNew = 0;
      this.#narrow.clear();
    }
    if (bookings.length === 0) return;
    for (const node of nodes) this.#gained.add(node);
    const turns = rebooked ? bookings.map(({ record }) => record.turn).join() : this.#turns;
    if (moved || turns !== this.#turns || asks.some(({ booking }) => booking)) this.#due = "now";
    else if (tags.size > 0) this.#due ??= "at the end";
    this.#turns = turns;
  }

  /** The next change to a booking, or else what `walk` proposes. */
  next(
    walk: { next(only: Node | undefined): EngineProposal | undefined },
    only: Node | undefined,
  ): EngineProposal | undefined {
    const moved = this.#review("now");
    if (moved) return moved;
    const proposal = walk.next(only);
    const passer = this.#passer;
    this.#passer = proposal?.type === "allocate" && proposal.passes.length > 0 ? proposal.ask : undefined;
    // Once an ask has taken what it can of booked places, the bookings choose again before anyone else does.
    if (passer !== undefined && passer !== proposal?.ask) this.#due = "now";
    if (proposal?.type === "allocate" && this.#leavesMore(proposal)) this.#due ??= "at the end";
    return this.#review(proposal ? "now" : "at the end") ?? proposal;
  }

  /** Whether the grant ends in time on a node that a booking could then take in place of an idle one. */
  #leavesMore({ ask, nodes }: Placement): boolean {
    const { timeoutMs = Infinity } = ask.record;
    return this.#partition.bookings.some((booking) =>
      timeoutMs <= backfillWindowMs(this.#state, booking) && nodes.some(({ record }) => !booking.places.has(record.id))
    );
  }

  /** It returns the same change until that has been committed. */
  #review(when: "now" | "at the end"): EngineProposal | undefined {
    const { bookings } = this.#partition;
    if (this.#due === "now" || this.#due === when) {
      this.#reviewing = this.#toReview.length > 0 ? this.#reviewing.union(this.#gained) : this.#gained;
      this.#gained = new Set();
      this.#toReview = bookings.toReversed();
      this.#proposedOver = undefined;
      this.#due = undefined;
    }
    for (; this.#toReview.length > 0; this.#toReview.pop()) {
      const booking = this.#toReview.at(-1)!;
      const { ask, record } = booking;
      const committed = this.#proposedOver !== undefined && this.#proposedOver !== record;
      this.#proposedOver = undefined;
      if (committed || ask.booking !== booking) continue;
      const plan = this.#planner.plan(ask, bookings.slice(0, bookings.indexOf(booking)), this.#reviewing);
      if (plan && this.#isSame(booking, plan)) continue;
      this.#proposedOver = record;
      return { type: "book", ask, plan };
    }
    return undefined;
  }

  /** Whether space is kept for the ask by a booking, rather than by Hadoop's reservations. */
  takesCareOf(ask: Ask): boolean {
    const state = this.#state;
    return isGang(ask) || state.config.reservationPolicy === "backfill" || !isTimeless(this.#partition) ||
      state.nowMs - ask.waitingSinceMs >= state.config.reservationTimeoutMs;
  }

  /** A booking for an ask whose turn it is and that cannot start, if it needs one and may have one. */
  book(ask: Ask): EngineProposal | undefined {
    const { bookings, tree } = this.#partition;
    const plain = ask.grantCount === 1 && !isConstrained(ask);
    if (ask.booking || ask.held > 0 || (plain && bookings.length === 0 && this.#narrow.has(ask.size))) return undefined;
    if (this.#planner.looksForNew >= Math.max(PLANS_A_ROUND, NODES_A_ROUND / tree.size)) return undefined;
    const passes = bookings.filter((booking) => this.#precedence.mayBookBefore(ask, booking));
    const replaces = replacedBy(ask, bookings, passes);
    const ahead = bookings.slice(0, replaces && bookings.indexOf(replaces)).filter((each) => !passes.includes(each));
    const inLeaf = ahead.filter((booking) => booking.ask.app.queue === ask.app.queue);
    if (ahead.length >= BOOKINGS_A_PARTITION || inLeaf.length >= BOOKINGS_A_LEAF) return undefined;
    const plan = this.#planner.plan(ask, ahead);
    if (plan === undefined) return undefined;
    if (plan.places.size === 0) {
      if (!this.#needsTurn(ask, inLeaf)) return undefined;
    } else if (
      ask.grantCount === 1 && isNarrowOn(this.#state, ask, this.#state.nodes.get(plan.places.keys().next().value!)!)
    ) {
      if (plain) this.#narrow.add(ask.size);
      return undefined;
    }
    return { type: "book", ask, plan, passes, replaces };
  }

  /** For an ask that a limit refuses. What comes free under a shared limit is booked; under any other it keeps nothing. */
  whenRefused(ask: Ask, refused: Refused): EngineProposal | undefined {
    if (ask.booking && !refused.line) return { type: "book", ask, plan: undefined };
    if (ask.booking) this.#due ??= "at the end";
    return refused.leftToOthers && this.takesCareOf(ask) ? this.book(ask) : undefined;
  }

  /** A booking without a place only keeps the ask's turn. Behind another of its leaf, the leaf's order does that. */
  #needsTurn(ask: Ask, inLeaf: readonly Booking[]): boolean {
    const mayBePassed = ask.grantCount > 1 ? !inLeaf.some(({ record }) => record.certain) : inLeaf.length === 0;
    return mayBePassed && (!isConstrained(ask) || !!planBooking(this.#state, ask, this.#partition.tree.nodes()));
  }

  #isSame({ record, places }: Booking, plan: BookingPlan): boolean {
    const { nowMs } = this.#state;
    if (Math.max(nowMs, record.startMs) !== plan.startMs || record.certain !== plan.certain) return false;
    for (const [node, count] of plan.places) if (places.get(node) !== count) return false;
    return places.size === plan.places.size;
  }
}

/** The booking of its own leaf whose turn the ask takes, so that the leaf does not fall behind others for it. */
function replacedBy({ app }: Ask, bookings: readonly Booking[], passes: readonly Booking[]): Booking | undefined {
  const inLeaf = bookings.filter(({ ask }) => ask.app.queue === app.queue);
  return inLeaf[inLeaf.findLastIndex((booking) => !passes.includes(booking)) + 1];
}

/** Whether any one of the tasks in its way leaves room enough, so that there is no space to gather. */
function isNarrowOn({ counted }: StateView, { size }: Ask, { free, containers }: Node): boolean {
  return containers.every(({ ask: other }) =>
    fits(size, other.size, counted) ||
    size.every((amount, type) => type >= counted || amount <= free[type] || other.size[type] === 0)
  );
}
