import { type Clock, systemClock } from "./clock.ts";

/** What ends a wait besides a notification. */
export interface WaitOptions {
  /** The wait rejects with its reason. */
  readonly signal?: AbortSignal;
  /** The wait resolves after this long. */
  readonly timeoutMs?: number;
}

/** A condition variable. A notification that nobody waits for is lost, so look at the state before waiting. */
export class Condition {
  readonly #clock: Clock;
  readonly #waiters = new Set<() => void>();
  /**
   * Kept between notifications, since a fresh iterator would step over the places of all who have left. Dropped when
   * nobody waits, since it holds on to every table that the set has outgrown.
   */
  #oldest: Iterator<() => void, undefined> | undefined;

  constructor(clock: Clock = systemClock) {
    this.#clock = clock;
  }

  /** How many wait. */
  get waiting(): number {
    return this.#waiters.size;
  }

  /** Resolves when it is notified. */
  wait({ signal, timeoutMs = Infinity }: WaitOptions = {}): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const leave = (): void => {
        cancelTimer?.();
        signal?.removeEventListener("abort", abort);
        this.#waiters.delete(wake);
        if (this.#waiters.size === 0) this.#oldest = undefined;
      };
      const wake = (): void => {
        leave();
        resolve();
      };
      const abort = (): void => {
        leave();
        reject(signal?.reason);
      };
      const cancelTimer = timeoutMs === Infinity ? undefined : this.#clock.timer(timeoutMs, wake);
      signal?.addEventListener("abort", abort);
      this.#waiters.add(wake);
    });
  }

  /** Waits until `holds` does, now or at a notification, or for `timeoutMs` in all. */
  async until(holds: () => boolean, timeoutMs: number = Infinity): Promise<void> {
    const deadlineMs = this.#clock.nowMs() + timeoutMs;
    while (!holds() && this.#clock.nowMs() < deadlineMs) {
      await this.wait({ timeoutMs: deadlineMs - this.#clock.nowMs() });
    }
  }

  /** Wakes those who have waited longest: all of them by default. */
  notify(count: number = Infinity): void {
    for (let woken = 0; woken < count && this.#waiters.size > 0; woken++) {
      this.#oldest ??= this.#waiters.values();
      const wake = this.#oldest.next().value!;
      wake();
    }
  }
}
