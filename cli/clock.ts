import { type Clock, systemClock, withSleep } from "../sdk/clock.ts";

/**
 * The machine's clock without `setTimeout`, whose first use makes Deno load Node's timers: a tenth of a short command.
 * A cancelled timer stays in memory until it is due, so this is not for the agent or the server.
 */
export const commandClock: Clock = withSleep({
  ...systemClock,
  timer(ms, callback) {
    const due = AbortSignal.timeout(Math.max(0, Math.ceil(ms)));
    // Deno keeps the process alive while the signal has a listener.
    due.addEventListener("abort", callback);
    return () => due.removeEventListener("abort", callback);
  },
});
