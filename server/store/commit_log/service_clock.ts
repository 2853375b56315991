import type { ClusterConfig } from "../../../engine/config.ts";
import type { Clock } from "../../../sdk/clock.ts";

const SHORTEST_CAP_MS = 100;
const LONGEST_CAP_MS = 30_000;

/**
 * The time that deadlines use. It runs with this instance's monotonic clock, but by at most `capMs` from one answer of
 * the database to the next, so that time in which the service could not listen is no evidence against anyone.
 */
export class ServiceClock {
  capMs = LONGEST_CAP_MS;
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
  get reserveMs(): number {
    return Math.max(0, this.capMs - this.#sinceContactMs());
  }

  /** Notes an answer from the database, in which the head showed `storedMs`. */
  confirm(storedMs: number): void {
    this.#confirmedMs = Math.max(storedMs, this.#exactMs());
    this.#contactMs = this.#clock.nowMs();
  }

  /** Keeps an outage from using up more than a sixth of the shortest expiry. */
  fitTo({ nodeExpiryMs, masterExpiryMs, launchExpiryMs }: ClusterConfig): void {
    const shortestMs = Math.min(nodeExpiryMs, masterExpiryMs, launchExpiryMs);
    const capMs = Math.max(SHORTEST_CAP_MS, Math.min(LONGEST_CAP_MS, shortestMs / 6));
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
