import { headroomStart, laterOf } from "../../holds/booking_headroom.ts";
import { planBooking } from "../../holds/booking_plan.ts";
import { backfillWindowMs, takesHeadroom } from "../../holds/bookings.ts";
import type { BookingPlan } from "../../holds/proposals.ts";
import { isConstrained } from "../../placement/eligibility.ts";
import { fits, type ReadonlyVector } from "../../values/resources.ts";
import type { Ask, Booking, Node, Partition, StateView } from "../../view/mod.ts";

/** Tasks that backfill start a little after their grant, and so end a little after the time that they were given. */
const LATE_MS = 60_000;
/** With more nodes than this, a booking is usually held only against those that have gained space. */
const LARGE_PARTITION = 256;
const NO_PLACES: BookingPlan["places"] = new Map();

/** What a booking's last look at all nodes went by, and whether it found a place. */
interface FullLook {
  readonly ahead: readonly Booking[];
  readonly capacityVersion: number;
  readonly found: boolean;
}

/** Plans one booking, given those that are ahead of it. */
export class BookingPlanner {
  /** How often it has looked at all nodes for an ask that has no booking. */
  looksForNew = 0;
  readonly #state: StateView;
  readonly #partition: Partition;
  readonly #lastLooks = new WeakMap<Ask, FullLook>();

  constructor(state: StateView, partition: Partition) {
    this.#state = state;
    this.#partition = partition;
  }

  /** Undefined if waiting cannot bring the ask a place. `gained` are the nodes that have gained space since its last plan. */
  plan(ask: Ask, ahead: readonly Booking[], gained: Iterable<Node> = []): BookingPlan | undefined {
    const state = this.#state;
    const headroom = headroomStart(state, ask);
    if (headroom === "never") return undefined;
    const unplaced = { startMs: state.nowMs, certain: false, places: NO_PLACES };
    if (ahead.some((booking) => takesHeadroom(state, ask, booking))) return unplaced;
    if (headroom !== "now" && !headroom.certain) return unplaced;
    const plan = this.#planOnNodes(ask, ahead, gained);
    if (plan === undefined) return ahead.length > 0 ? unplaced : undefined;
    if (headroom === "now") return plan;
    // Nodes are not kept idle while a limit is what it waits for, unless it has let others in until then.
    const lentMs = ask.booking?.places.size ? state.nowMs + backfillWindowMs(state, ask.booking) + LATE_MS : -Infinity;
    if (headroom.startMs > Math.max(plan.startMs, lentMs)) return { ...headroom, places: NO_PLACES };
    return { ...laterOf(plan, headroom), places: plan.places };
  }

  /** Behind a booking of its leaf with a certain start, an ask books only nodes that are of no use to that one. */
  #planOnNodes(ask: Ask, ahead: readonly Booking[], gained: Iterable<Node>): BookingPlan | undefined {
    const state = this.#state;
    const { tree, nodeSizes } = this.#partition;
    const rivals = ahead.filter(({ ask: other, record, places }) =>
      record.certain && places.size > 0 && other.app.queue === ask.app.queue && !isConstrained(other)
    );
    const suitsRival = (capacity: ReadonlyVector): boolean =>
      rivals.some((rival) => fits(rival.ask.size, capacity, state.counted));
    if (rivals.length > 0 && [...nodeSizes.keys()].every(suitsRival)) return undefined;
    const isOpen = ({ record, capacity }: Node): boolean =>
      !suitsRival(capacity) && !ahead.some(({ places }) => places.has(record.id));
    const planOn = (nodes: readonly Node[]): BookingPlan | undefined =>
      planBooking(state, ask, ahead.length > 0 ? nodes.filter(isOpen) : nodes);
    const { booking } = ask;
    const last = booking && tree.size > LARGE_PARTITION ? this.#lastLookIfGood(ask, ahead) : undefined;
    if (last?.found === false) return undefined;
    const nearby = last && planOn(this.#ownAnd(booking!, gained));
    if (nearby && !isLater(nearby, booking!, state.nowMs)) return nearby;
    const plan = planOn(tree.nodes());
    if (!booking) this.looksForNew++;
    this.#lastLooks.set(ask, { ahead, capacityVersion: state.capacityVersion, found: plan !== undefined });
    return plan;
  }

  /** Other nodes than those that gained space can have become better only if one of those ahead has gone. */
  #lastLookIfGood(ask: Ask, ahead: readonly Booking[]): FullLook | undefined {
    const last = this.#lastLooks.get(ask);
    const good = last?.capacityVersion === this.#state.capacityVersion &&
      last.ahead.every((each) => ahead.includes(each));
    return good && (last.found || ahead.length > 0) ? last : undefined;
  }

  #ownAnd({ places }: Booking, gained: Iterable<Node>): Node[] {
    const own = Array.from(places.keys(), (id) => this.#state.nodes.get(id));
    const nodes = [...new Set([...own, ...gained])];
    return nodes.filter((node): node is Node => !!node?.usable && node.partition === this.#partition);
  }
}

function isLater(plan: BookingPlan, { record, places }: Booking, nowMs: number): boolean {
  return places.size === 0 || (record.certain && (!plan.certain || plan.startMs > Math.max(nowMs, record.startMs)));
}
