/** Chooses the place that comes free soonest for an ask's next grant. */
import { isConstrained, isEligible } from "../placement/eligibility.ts";
import { countInto } from "../values/lists.ts";
import { addTimes, fits, type ReadonlyVector, timesFitting, type Vector } from "../values/resources.ts";
import type { Ask, Node, StateView } from "../view/mod.ts";
import { Overlay } from "../view/overlay.ts";
import type { BookingPlan } from "./proposals.ts";

/** After this long, and at each doubling of it, a booking takes one more place that is in use without a limit. */
const WIDEN_AFTER_MS = 3_600_000;

/** Room for one container. */
interface Slot {
  readonly node: Node;
  /** Whether the ask has booked it already. */
  readonly booked: boolean;
  /** When it is free: -Infinity if it is now, and Infinity if a task without a limit is in it. */
  readonly atMs: number;
  /** How much of a container such tasks take from it. */
  readonly missing: number;
}

/** Undefined if `nodes` could not take the grant even if they were empty. */
export function planBooking(state: StateView, ask: Ask, nodes: readonly Node[]): BookingPlan | undefined {
  const timed: Slot[] = [];
  const untimed: Slot[] = [];
  const constrained = isConstrained(ask);
  const room = ask.size.slice();
  for (const node of constrained ? nodes.filter((each) => isEligible(state, ask, each)) : nodes) {
    addSlots(state, ask, node, room, timed, untimed);
  }
  const wanted = ask.grantCount;
  if (timed.length + untimed.length < wanted) return undefined;
  const startMs = testsOwnTags(ask) ? Infinity : freeByMs(timed, wanted);
  const needed = startMs < Infinity ? leavingIdle(timed, startMs, wanted) : soonest(state, ask, timed, untimed);
  if (needed.length < wanted) return undefined;
  let lastMs = state.nowMs;
  for (const { atMs } of needed) if (atMs < Infinity) lastMs = Math.max(lastMs, atMs);
  const certain = needed.every(({ atMs }) => atMs < Infinity);
  const spare = certain && lastMs === state.nowMs ? [] : spareSlots(state, ask, untimed, needed);
  const places = new Map<string, number>();
  for (const { node } of needed.concat(spare)) countInto(places, node.record.id, 1);
  return { startMs: lastMs, certain, places };
}

/** Many slots come free at one time, as a gang's do, so the times are fewer to sort. */
function freeByMs(timed: readonly Slot[], wanted: number): number {
  const counts = new Map<number, number>();
  for (let from = 0, to = 0; from < timed.length; from = to) {
    while (to < timed.length && timed[to].atMs === timed[from].atMs) to++;
    countInto(counts, timed[from].atMs, to - from);
  }
  let free = 0;
  for (const atMs of [...counts.keys()].sort((a, b) => a < b ? -1 : 1)) {
    free += counts.get(atMs)!;
    if (free >= wanted) return atMs;
  }
  return Infinity;
}

/** `room` is scratch. */
function addSlots({ counted }: StateView, ask: Ask, node: Node, room: Vector, timed: Slot[], untimed: Slot[]): void {
  const { size } = ask;
  const most = Math.min(ask.grantCount, timesFitting(size, node.capacity, counted));
  const booked = ask.booking?.places.get(node.record.id) ?? 0;
  for (let type = 0; type < room.length; type++) room[type] = node.free[type];
  let atMs = -Infinity;
  for (let found = 0, ended = 0; found < most; found++) {
    for (; ended < node.timed.length && !fits(size, room, counted); ended++) {
      addTimes(room, node.timed[ended].ask.size, 1);
      atMs = node.timed[ended].timeoutAtMs;
    }
    if (fits(size, room, counted)) timed.push({ node, booked: found < booked, atMs, missing: 0 });
    else untimed.push({ node, booked: found < booked, atMs: Infinity, missing: missingShare(size, room, counted) });
    addTimes(room, size, -1);
  }
}

function missingShare(size: ReadonlyVector, room: ReadonlyVector, counted: number): number {
  let missing = 0;
  for (let type = 0; type < counted; type++) {
    if (size[type] > 0) missing = Math.max(missing, 1 - room[type] / size[type]);
  }
  return missing;
}

const bookedFirst = (a: Slot, b: Slot): number => Number(b.booked) - Number(a.booked);
const soonestFirst = (a: Slot, b: Slot): number => a.atMs === b.atMs ? bookedFirst(a, b) : a.atMs < b.atMs ? -1 : 1;
const nearestFirst = (a: Slot, b: Slot): number => a.missing - b.missing || bookedFirst(a, b);

/** Whether one member's place can rule out another's. */
const testsOwnTags = (ask: Ask): boolean => ask.grantCount > 1 && !!ask.constraint && !!ask.record.tags;

/** As many as the grant needs, and that it may have together. Of those without a time, the nearest to being free. */
function soonest(state: StateView, ask: Ask, timed: Slot[], untimed: Slot[]): Slot[] {
  if (ask.grantCount === 1) return [untimed.reduce((best, slot) => nearestFirst(slot, best) < 0 ? slot : best)];
  const slots = [...timed.sort(soonestFirst), ...untimed.sort(nearestFirst)];
  if (!testsOwnTags(ask)) return slots.slice(0, ask.grantCount);
  const overlay = new Overlay(state);
  const taken: Slot[] = [];
  for (const slot of slots) {
    if (taken.length === ask.grantCount) break;
    if (!isEligible(overlay, ask, slot.node)) continue;
    overlay.tags.add(ask, slot.node, 1);
    taken.push(slot);
  }
  return taken;
}

/** Where more than enough is free by `startMs`, what is idle now is left over, so that others can have it for good. */
function leavingIdle(timed: readonly Slot[], startMs: number, wanted: number): Slot[] {
  const [busyBooked, busy, idleBooked, idle]: Slot[][] = [[], [], [], []];
  for (const slot of timed) {
    if (slot.atMs === -Infinity) (slot.booked ? idleBooked : idle).push(slot);
    else if (slot.atMs <= startMs) (slot.booked ? busyBooked : busy).push(slot);
  }
  return busyBooked.concat(busy, idleBooked, idle).slice(0, wanted);
}

/**
 * The nearest place may be in use by a task that never ends. So a booking that has waited long also keeps others, on the
 * nodes whose tasks are the youngest, and starts in whichever comes free first.
 */
function spareSlots(state: StateView, { booking }: Ask, untimed: readonly Slot[], needed: readonly Slot[]): Slot[] {
  const waitedMs = booking ? state.nowMs - booking.record.sinceMs : 0;
  if (waitedMs < WIDEN_AFTER_MS || untimed.length === 0) return [];
  const taken = new Set(needed);
  const oldestMs = ({ containers }: Node): number =>
    containers.reduce((oldest, { record }) => Math.min(oldest, record.grantedMs), state.nowMs);
  const others = untimed.filter((slot) => !taken.has(slot)).map((slot) => ({ slot, sinceMs: oldestMs(slot.node) }));
  others.sort((a, b) => bookedFirst(a.slot, b.slot) || b.sinceMs - a.sinceMs);
  return others.slice(0, 1 + Math.floor(Math.log2(waitedMs / WIDEN_AFTER_MS))).map(({ slot }) => slot);
}
