/** Every write to the record of a hold or a booking. */
import type { State } from "../state/state.ts";
import { fits, type ReadonlyVector } from "../values/resources.ts";
import type { Ask, Booking, Hold, Node } from "../view/mod.ts";
import { BOOKINGS_A_LEAF, BOOKINGS_A_PARTITION } from "./bookings.ts";
import { isGang } from "./gangs.ts";
import { countByNode, holdOn, isReservation } from "./holds.ts";
import type { BookingProposal } from "./proposals.ts";

const PASSED_WITHIN_MS = 60_000;

/** Holds space for one container on each of `nodes`. For a preemption, `victimsGoAtMs` is when its timeout starts. */
export function addHolds(state: State, ask: Ask, nodes: readonly Node[], victimsGoAtMs?: number): void {
  const purpose = victimsGoAtMs !== undefined ? "preemption" : isGang(ask) ? "gang" : "reservation";
  const sinceMs = victimsGoAtMs ?? state.nowMs;
  for (const [{ record: { id: node, label } }, count] of countByNode(nodes)) {
    const id = state.takeId();
    state.holds.add(id, { id, ask: ask.record.id, node, label, count, purpose, sinceMs });
  }
}

/** The ask is about to start a container on the node. That uses up its hold there, or else its least certain one. */
export function spendHold(state: State, ask: Ask, node: Node): void {
  const elsewhere = isGang(ask) ? undefined : ask.holds.findLast(isReservation) ?? ask.holds.at(-1);
  const hold = holdOn(node, ask) ?? elsewhere;
  if (hold) shrinkHold(state, hold);
}

function shrinkHold(state: State, hold: Hold): void {
  const { record } = hold;
  if (record.count === 1) state.holds.delete(record.id);
  else state.holds.update(record.id, hold, { ...record, count: record.count - 1 });
}

/** Gives up all that is kept for the ask. */
export function releaseHolds(state: State, ask: Ask): void {
  releaseBooking(state, ask);
  while (ask.holds.length > 0) state.holds.delete(ask.holds.at(-1)!.record.id);
}

/** Gives up the newest holds until the ask holds no more than it wants. A gang's holds go together. */
export function trimHolds(state: State, ask: Ask): void {
  if (isGang(ask) && ask.held > 0 && ask.held !== ask.demand) releaseHolds(state, ask);
  if (ask.held >= ask.demand) releaseBooking(state, ask);
  while (ask.held > ask.demand) shrinkHold(state, ask.holds.at(-1)!);
}

/** Gives up a hold that can no longer be honoured. */
export function abandonHold(state: State, hold: Hold): void {
  state.holds.delete(hold.record.id);
  trimHolds(state, hold.ask);
}

export function abandonHoldsOn(state: State, node: Node): void {
  while (node.holds.length > 0) abandonHold(state, node.holds[0]);
}

/** Gives up every reservation and booking. What the limits still allow is then kept again. */
export function releaseReservations(state: State): void {
  for (const { ask } of [...state.bookings.values()]) releaseBooking(state, ask);
  for (const hold of [...state.holds.values()]) if (isReservation(hold)) releaseHolds(state, hold.ask);
}

/** The guarantee behind each preemption whose victims have not been stopped yet, by hold. */
export function guaranteesClaimed({ holds, nowMs }: State): Map<number, ReadonlyVector> {
  const waiting = [...holds.values()].filter((hold) => !isReservation(hold) && hold.record.sinceMs >= nowMs);
  return new Map(waiting.map(({ record, userUsage }) => [record.id, userUsage.queueUsage.entitlement.guaranteed]));
}

/** Calls off those whose guarantee has shrunk since. The next round claims what is still owed. */
export function abandonLoweredClaims(state: State, claimed: ReadonlyMap<number, ReadonlyVector>): void {
  for (const [id, before] of claimed) {
    const hold = state.holds.get(id);
    if (hold && !fits(before, hold.userUsage.queueUsage.entitlement.guaranteed, state.counted)) {
      abandonHold(state, hold);
    }
  }
}

/** Gives a hold to another ask, as far as that wants it. */
export function transferHold(state: State, { record }: Hold, ask: Ask): void {
  const id = state.takeId();
  state.holds.delete(record.id);
  state.holds.add(id, { ...record, id, ask: ask.record.id });
  trimHolds(state, ask);
}

/** Makes the ask's booking, moves it or gives it up. Those that it passes go to the end of the line. */
export function book(state: State, { ask, plan, replaces, passes = [] }: BookingProposal): void {
  if (plan === undefined) return releaseBooking(state, ask);
  const { turn, sinceMs } = ask.booking?.record ??
    { turn: replaces?.record.turn ?? state.takeId(), sinceMs: state.nowMs };
  state.bookings.put(ask.record.id, {
    ...ask.booking?.record,
    ask: ask.record.id,
    turn,
    sinceMs,
    ...plan,
    places: [...plan.places],
  });
  for (const { record } of passes) state.bookings.put(record.ask, { ...record, turn: state.takeId() });
  const { bookings } = state.partition(ask.record.label);
  const inLeaf = bookings.filter((booking) => booking.ask.app.queue === ask.app.queue);
  for (const surplus of inLeaf.slice(BOOKINGS_A_LEAF)) releaseBooking(state, surplus.ask);
  for (const surplus of bookings.slice(BOOKINGS_A_PARTITION)) releaseBooking(state, surplus.ask);
}

export function notePassed(state: State, ask: Ask, passes: readonly Booking[]): void {
  for (const { ask: booked, record } of passes) {
    if (booked.app.queue === ask.app.queue || state.nowMs - (record.passedMs ?? -Infinity) < PASSED_WITHIN_MS) continue;
    state.bookings.put(record.ask, { ...record, passedMs: state.nowMs });
  }
}

export function releaseBooking(state: State, ask: Ask): void {
  if (ask.booking) state.bookings.delete(ask.record.id);
}
