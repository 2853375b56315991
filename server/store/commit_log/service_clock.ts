import type { ClusterConfig } from "../../../engine/config.ts";
import type { Clock } from "../../../sdk/clock.ts";

const MIN_CAP_MS = 100;
const MAX_CAP_MS = 30_000;

/**
 * The time that deadlines use. It follows this instance's monotonic clock, but by at most `capMs` between two answers
 * of the database. So an hour's outage counts as `capMs`, and no node expires for having gone unheard during it.
 */
export class ServiceClock {
  capMs = MAX_CAP_MS;
  readonly #clock: Clock;
  #confirmedMs = 0;
  /** It stands still until the first answer. */
  #contactMs = Infinity;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get nowMs(): number {
    return Math.floor(this.#exactMs());
  }

  /** How long it can run on without an answer from the database. */
  get remainingMs(): number {
    return Math.max(0, this.capMs - this.#sinceContactMs());
  }

  /** Notes an answer from the database, in which the head showed `storedMs`. */
  confirm(storedMs: number): void {
    this.#confirmedMs = Math.max(storedMs, this.#exactMs());
    this.#contactMs = this.#clock.nowMs();
  }

  /** Keeps an outage from using up more than a sixth of the shortest expiry. */
  capFor({ nodeExpiryMs, masterExpiryMs, launchExpiryMs }: ClusterConfig): void {
    const shortestMs = Math.min(nodeExpiryMs, masterExpiryMs, launchExpiryMs);
    const capMs = Math.max(MIN_CAP_MS, Math.min(MAX_CAP_MS, shortestMs / 6));
    if (capMs < this.capMs) this.confirm(0);
    this.capMs = capMs;
  }

  #exactMs(): number {
    return this.#confirmedMs + Math.min(this.capMs, this.#sinceContactMs());
  }

  #sinceContactMs(): number {
    return Math.max(0, this.#clock.nowMs() - this.#contactMs);
  }
}
