import { withSleep } from "../../sdk/clock.ts";

/** A clock whose time the test sets, and whose timers the test fires. */
export function manualClock() {
  const time = { nowMs: 0 };
  const timers = new Set();
  const clock = withSleep({
    nowMs: () => time.nowMs,
    wallMs: () => time.nowMs,
    timer(ms, callback) {
      const timer = { atMs: time.nowMs + ms, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  });
  return { clock, time, timers };
}
