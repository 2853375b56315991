import type { Clock } from "../../sdk/clock.ts";

/** Wakes whoever waits. A ring that nobody waits for is lost, so look at the state before waiting. */
export class Bell {
  readonly #waiters = new Set<() => void>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  ring(): void {
    for (const wake of this.#waiters) wake();
  }

  /** Resolves at the next ring, or after `timeoutMs`. */
  wait(timeoutMs?: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        cancel?.();
        this.#waiters.delete(wake);
        resolve();
      };
      const cancel = timeoutMs === undefined ? undefined : this.#clock.timer(timeoutMs, wake);
      this.#waiters.add(wake);
    });
  }

  /** Waits until `condition` holds at a ring, or for `timeoutMs` in all. */
  async until(condition: () => boolean, timeoutMs: number = Infinity): Promise<void> {
    const deadlineMs = this.#clock.nowMs() + timeoutMs;
    while (!condition() && this.#clock.nowMs() < deadlineMs) {
      await this.wait(timeoutMs === Infinity ? undefined : deadlineMs - this.#clock.nowMs());
    }
  }
}
