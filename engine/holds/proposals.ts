/** What the built-in planner proposes. Unlike a plug-in's proposal it holds the entities, which spares looking them up. */
import { isConstrained } from "../placement/eligibility.ts";
import type { BookingRecord } from "../records/records.ts";
import type { Ask, Booking, Node } from "../view/mod.ts";

export interface Placement {
  readonly type: "allocate" | "reserve";
  readonly ask: Ask;
  readonly nodes: readonly Node[];
  /** The bookings that the ask goes before. The committer holds it to all the others. */
  readonly passes: readonly Booking[];
}

/** Up to `count` containers of an ask that any node will do for, each on the node that is best at its turn. */
export interface Run {
  readonly type: "run";
  readonly ask: Ask;
  readonly count: number;
}

/** Whether the ask, which has demand, may have a run. */
export function takesAnyNode(ask: Ask): boolean {
  const { bookings } = ask.userUsage!.queueUsage.partition;
  return !ask.record.gang && ask.reruns === undefined && ask.held === 0 && bookings.length === 0 && !isConstrained(ask);
}

export type BookingPlan = Pick<BookingRecord, "startMs" | "certain"> & Pick<Booking, "places">;

/** Without a plan, the ask's booking is given up. */
export interface BookingProposal {
  readonly type: "book";
  readonly ask: Ask;
  readonly plan: BookingPlan | undefined;
  /** The one of `passes` whose turn it takes. */
  readonly replaces?: Booking;
  readonly passes?: readonly Booking[];
}

export type EngineProposal = Placement | Run | BookingProposal;

export const NO_BOOKINGS: readonly Booking[] = [];

export function propose(type: Placement["type"], ask: Ask, nodes: readonly Node[], passes = NO_BOOKINGS): Placement {
  return { type, ask, nodes, passes };
}
