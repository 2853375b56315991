import type { Clock } from "../sdk/clock.ts";

/**
 * The rate moves between these. A higher one fills the thread with small syncs, and doubles the wait for a grant. A lower
 * one leaves more space idle on the nodes than it saves work here.
 */
const MOST_PER_SECOND = 3000;
const LEAST_PER_SECOND = 2000;
const BURST_MS = 250;
/** A timer of this length that takes twice as long shows that requests are queueing for the processor. */
const PROBE_MS = 10;
const SLOWER = 1.15;
const FASTER = 0.98;

/**
 * Spaces out the syncs of a pool that keeps this instance busy. A request costs as much as several containers, so when
 * agents pause, each sync carries more, and masters and people do not queue behind them.
 */
export class SyncPace {
  readonly #clock: Clock;
  readonly #leastGapMs: number;
  #gapMs: number;
  #freeAtMs = -Infinity;
  #cancelProbe: (() => void) | undefined;

  constructor(clock: Clock, mostPerSecond = MOST_PER_SECOND) {
    this.#clock = clock;
    this.#gapMs = this.#leastGapMs = 1000 / mostPerSecond;
  }

  /** Books a turn for an agent's next sync, and says how far off it is; undefined if it is now. */
  book(mostMs: number): number | undefined {
    const nowMs = this.#clock.nowMs();
    this.#cancelProbe ??= this.#clock.timer(PROBE_MS, () => this.#adjust(this.#clock.nowMs() - nowMs));
    this.#freeAtMs = Math.min(Math.max(this.#freeAtMs, nowMs - BURST_MS) + this.#gapMs, nowMs + mostMs);
    return this.#freeAtMs > nowMs ? Math.ceil(this.#freeAtMs - nowMs) : undefined;
  }

  close(): void {
    this.#cancelProbe?.();
    this.#cancelProbe = (): void => {};
  }

  #adjust(probeMs: number): void {
    const gapMs = this.#gapMs * (probeMs > 2 * PROBE_MS ? SLOWER : FASTER);
    this.#gapMs = Math.max(this.#leastGapMs, Math.min(gapMs, 1000 / LEAST_PER_SECOND));
    this.#cancelProbe = undefined;
  }
}
