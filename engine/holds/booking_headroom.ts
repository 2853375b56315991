/** When an ask will be under its user's limit and its queues' maximums. */
import { overUserLimit } from "../limits/user_limit_calculator.ts";
import { addTimes, fits, type Vector, zeros } from "../values/resources.ts";
import type { Ask, QueueUsage, StateView, UserUsage } from "../view/mod.ts";
import { excessOver, isUnder } from "./bookings.ts";
import type { BookingPlan } from "./proposals.ts";

export type Start = Pick<BookingPlan, "startMs" | "certain">;

export const laterOf = (a: Start, b: Start): Start => ({
  startMs: Math.max(a.startMs, b.startMs),
  certain: a.certain && b.certain,
});

/** `never` if it would be over one of them even with nothing else running under it. */
export function headroomStart(state: StateView, ask: Ask): Start | "now" | "never" {
  const userUsage = ask.userUsage!;
  const none = zeros(ask.size.length);
  const excesses: [UserUsage | QueueUsage, Vector][] = [];
  const overUser = overUserLimit(state, ask, userUsage.used, ask.grantCount);
  if (overUser && overUserLimit(state, ask, none, ask.grantCount)) return "never";
  if (overUser) excesses.push([userUsage, overUser]);
  for (let usage: QueueUsage | undefined = userUsage.queueUsage; usage; usage = usage.parent) {
    const excess = usage.capped && excessOver(usage, ask.need);
    if (excess && !fits(excess, none, state.counted)) excesses.push([usage, excess]);
  }
  return excesses.length === 0
    ? "now"
    : excesses.map(([owner, excess]) => whenShed(state, ask, owner, excess)).reduce(laterOf);
}

function whenShed(state: StateView, ask: Ask, owner: UserUsage | QueueUsage, excess: Vector): Start {
  const timed = ask.userUsage!.queueUsage.partition.tree.nodes().flatMap((node) => node.timed)
    .filter(({ userUsage }) => isUnder(userUsage!, owner));
  const shed = zeros(excess.length);
  for (const container of timed.sort((a, b) => a.timeoutAtMs - b.timeoutAtMs)) {
    addTimes(shed, container.ask.size, 1);
    if (fits(excess, shed, state.counted)) {
      return { startMs: Math.max(state.nowMs, container.timeoutAtMs), certain: true };
    }
  }
  return { startMs: state.nowMs, certain: false };
}
