/** What a booking keeps from others, and what it leaves to them. */
import { overUserLimit } from "../limits/user_limit_calculator.ts";
import { addTimes, type ReadonlyVector, sum, type Vector, zeros } from "../values/resources.ts";
import type { Ask, Booking, Node, QueueUsage, StateView, UserUsage } from "../view/mod.ts";
import { holdOn, runningOf } from "./holds.ts";
import { NO_BOOKINGS } from "./proposals.ts";

/** Each is planned again whenever space comes free, so they are kept few. */
export const BOOKINGS_A_PARTITION = 16;
export const BOOKINGS_A_LEAF = 4;

/** Beside a task without a limit, a task this short may always run. */
const SHORT_MS = 30 * 60_000;

/**
 * The longest timeout with which a task may start in the booked place now. Where the start is not certain, an idle place
 * could stay idle for ever, so a task may then also run for as long as the booking has waited.
 */
export function backfillWindowMs({ nowMs }: StateView, { record: { startMs, certain, sinceMs } }: Booking): number {
  return certain ? startMs - nowMs : Math.max(startMs - nowMs, nowMs - sinceMs, SHORT_MS);
}

/** When that window will have grown to `timeoutMs`, if it grows. */
export function windowOpensAtMs({ record: { certain, sinceMs } }: Booking, timeoutMs: number): number {
  return certain ? Infinity : sinceMs + timeoutMs;
}

/** The bookings that a task of the ask would outstay. One that has a booking itself minds only the earlier ones. */
export function outstayedBy(
  state: StateView,
  ask: Ask,
  bookings: readonly Booking[],
  timeoutMs = ask.record.timeoutMs ?? Infinity,
): Booking[] {
  const earlier = ask.booking && bookings.includes(ask.booking) ? bookings.indexOf(ask.booking) : bookings.length;
  return bookings.filter((booking, index) => index < earlier && timeoutMs > backfillWindowMs(state, booking));
}

/** How many containers of the ask the node can take, and still have the bookings' room when their times come. */
export function slotsBeside({ counted }: StateView, bookings: readonly Booking[], { size }: Ask, node: Node): number {
  let slots = Infinity;
  for (const { ask, places, record: { startMs } } of bookings) {
    const booked = places.get(node.record.id);
    for (let type = 0; booked !== undefined && type < counted; type++) {
      if (size[type] === 0) continue;
      let room = node.free[type] - booked * ask.size[type];
      for (const container of node.timed) if (container.timeoutAtMs <= startMs) room += container.ask.size[type];
      slots = Math.min(slots, Math.max(0, Math.floor(room / size[type])));
    }
  }
  return slots;
}

/** How many of the ask's containers on the node delay no booking but those that it `passes`. Held space is its own. */
export function slotsLeftTo(state: StateView, ask: Ask, node: Node, passes = NO_BOOKINGS): number {
  const { bookings } = node.partition;
  if (bookings.length === 0) return Infinity;
  const binding = outstayedBy(state, ask, bookings).filter((booking) => !passes.includes(booking));
  return slotsBeside(state, binding, ask, node) + (holdOn(node, ask)?.record.count ?? 0);
}

export function isUnder(userUsage: UserUsage, owner: UserUsage | QueueUsage): boolean {
  for (let usage: QueueUsage | undefined = userUsage.queueUsage; usage; usage = usage.parent) {
    if (usage === owner) return true;
  }
  return userUsage === owner;
}

/** Whether the ask's next grant would use what the booked ask needs of a queue's maximum or its user's limit. */
export function takesHeadroom(state: StateView, ask: Ask, { ask: booked }: Booking): boolean {
  if (ask.record.label !== booked.record.label) return false;
  const userUsage = ask.userUsage!;
  const competesFor = (excess: ReadonlyVector | undefined): boolean =>
    !!excess?.some((amount, type) => type < state.counted && amount > 0 && ask.size[type] > 0 && booked.size[type] > 0);
  for (let usage: QueueUsage | undefined = userUsage.queueUsage; usage; usage = usage.parent) {
    if (
      usage.capped && isUnder(booked.userUsage!, usage) && competesFor(excessOver(usage, sum(ask.need, booked.need)))
    ) {
      return true;
    }
  }
  return userUsage === booked.userUsage &&
    competesFor(overUserLimit(state, booked, sum(runningOf(userUsage), ask.need), booked.grantCount));
}

/** By how much `need` would carry the queue past its maximum. */
export function excessOver({ used, entitlement: { maximum } }: QueueUsage, need: ReadonlyVector): Vector {
  return need.map((amount, type) => amount > 0 ? used[type] + amount - maximum[type] : 0);
}

/** What is booked on nodes for the asks of a user in a leaf, or of a queue. */
export function bookedFor(owner: UserUsage | QueueUsage): Vector {
  const { bookings } = "partition" in owner ? owner.partition : owner.queueUsage.partition;
  const booked = zeros(owner.used.length);
  for (const { ask, places } of bookings) {
    if (places.size > 0 && isUnder(ask.userUsage!, owner)) addTimes(booked, ask.need, 1);
  }
  return booked;
}

/** A queue ranks as if it had what is booked for it, or its other asks would keep others from leaving the booked nodes. */
export function withBooked(queueUsage: QueueUsage): ReadonlyVector {
  return queueUsage.partition.bookings.length === 0 ? queueUsage.used : sum(queueUsage.used, bookedFor(queueUsage));
}
