/** What one instance serves without asking any agent to pause. */
const SYNCS_PER_SECOND = 1500;
const BURST_MS = 250;

/**
 * Spaces out the syncs of a busy pool. A request costs as much as several containers, so when agents pause, each sync
 * carries more, and masters and people do not queue behind them.
 */
export class SyncPace {
  readonly #gapMs: number;
  #freeAtMs = -Infinity;

  constructor(syncsPerSecond = SYNCS_PER_SECOND) {
    this.#gapMs = 1000 / syncsPerSecond;
  }

  /** Books a turn for an agent's next sync, and says how far off it is; undefined if it is now. */
  book(nowMs: number, mostMs: number): number | undefined {
    const turnMs = Math.max(this.#freeAtMs, nowMs - BURST_MS) + this.#gapMs;
    this.#freeAtMs = Math.min(turnMs, nowMs + mostMs);
    return this.#freeAtMs > nowMs ? Math.ceil(this.#freeAtMs - nowMs) : undefined;
  }
}
