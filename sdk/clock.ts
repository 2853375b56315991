/** Time and timers. Code that waits takes one, so that a test can pass its own. */
export interface Clock {
  /** Milliseconds from an arbitrary start. It never goes back. */
  nowMs(): number;
  /** Milliseconds since 1970. It may jump, and differs between machines. */
  wallMs(): number;
  /** Calls `callback` once after `ms`, and returns the function that cancels the call. */
  timer(ms: number, callback: () => void): () => void;
  /** Resolves after `ms`, or rejects with the signal's reason as soon as it aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

/** `setTimeout` fires at once for anything longer. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Completes a clock, by building `sleep` on its `timer`. */
export function withSleep(clock: Omit<Clock, "sleep">): Clock {
  const sleep = (ms: number, signal?: AbortSignal): Promise<void> =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = (): void => {
        cancel();
        reject(signal?.reason);
      };
      const cancel = clock.timer(ms, () => {
        signal?.removeEventListener("abort", abort);
        resolve();
      });
      signal?.addEventListener("abort", abort, { once: true });
    });
  return { ...clock, sleep };
}

/** The machine's own clock. */
export const systemClock: Clock = withSleep({
  nowMs: () => performance.now(),
  wallMs: () => Date.now(),
  timer(ms: number, callback: () => void): () => void {
    const timeout = setTimeout(callback, Math.min(ms, LONGEST_TIMEOUT_MS));
    return () => clearTimeout(timeout);
  },
});
