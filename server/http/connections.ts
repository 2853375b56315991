/** Bounds how many connections are open, and how long one may keep the server waiting for a request. */
import type { Clock } from "../../sdk/clock.ts";
import { Condition } from "../../sdk/condition.ts";
import { bodyAwaitedSinceMs } from "./body.ts";

const FIRST_REQUEST_MS = 15_000;
/** Longer than clients and proxies keep an unused connection, so that they are the ones to close it. */
const NEXT_REQUEST_MS = 120_000;
/** While there is no room, whoever is silent for this long gives way to those who wait to connect. */
const WHEN_FULL_MS = 1000;
/** Time for the last reply to reach the client. */
const LINGER_MS = 1000;
const SWEEP_MS = 250;
const LOWERED_FOR_MS = 60_000;
const FEWEST_CONNECTIONS = 16;

export class Connection {
  readonly close: () => void;
  readonly #clock: Clock;
  /** HTTP/2 has several at once. */
  readonly #requests = new Set<Request>();
  #idleSinceMs: number;
  #idleLimitMs = FIRST_REQUEST_MS;

  constructor(clock: Clock, close: () => void) {
    this.close = close;
    this.#clock = clock;
    this.#idleSinceMs = clock.nowMs();
  }

  begin(request: Request): void {
    this.#requests.add(request);
  }

  end(request: Request): void {
    this.#requests.delete(request);
    this.#idleSinceMs = this.#clock.nowMs();
    // After half a body no other request can follow.
    this.#idleLimitMs = bodyAwaitedSinceMs(request) < Infinity ? LINGER_MS : NEXT_REQUEST_MS;
  }

  /** A body has time limits of its own, so it counts here only when there is no room. */
  isOverdue(atMs: number, full: boolean): boolean {
    if (this.#requests.size === 0) return atMs - this.#idleSinceMs >= (full ? WHEN_FULL_MS : this.#idleLimitMs);
    return full && this.#requests.values().every((request) => atMs - bodyAwaitedSinceMs(request) >= WHEN_FULL_MS);
  }
}

export class Connections {
  readonly #clock: Clock;
  readonly #most: number;
  readonly #open = new Set<Connection>();
  #lowered: { readonly most: number; readonly untilMs: number } | undefined;
  readonly #changed = new Condition();
  #cancelSweep: (() => void) | undefined;

  constructor(clock: Clock, most: number) {
    this.#clock = clock;
    this.#most = most;
  }

  get size(): number {
    return this.#open.size;
  }

  get full(): boolean {
    return this.#open.size >= (this.#lowered?.most ?? this.#most);
  }

  add(close: () => void): Connection {
    const connection = new Connection(this.#clock, close);
    this.#open.add(connection);
    this.#sweepSoon();
    return connection;
  }

  remove(connection: Connection): void {
    this.#open.delete(connection);
    this.#changed.notify();
  }

  /** For when descriptors have run out after all: frees a quarter of those that connections hold, for a while. */
  lower(): void {
    const most = Math.max(FEWEST_CONNECTIONS, Math.floor(this.#open.size * 0.75));
    this.#lowered = { most, untilMs: this.#clock.nowMs() + LOWERED_FOR_MS };
  }

  /** Resolves when a connection has gone, or after the next sweep. */
  change(): Promise<void> {
    this.#sweepSoon();
    return this.#changed.wait();
  }

  closeAll(): void {
    this.#cancelSweep?.();
    this.#changed.notify();
    for (const connection of this.#open) connection.close();
  }

  #sweepSoon(): void {
    if (this.#cancelSweep) return;
    // Judged as of now, not of then: after a stall, requests that arrived meanwhile are still unread.
    const asOfMs = this.#clock.nowMs();
    this.#cancelSweep = this.#clock.timer(SWEEP_MS, () => this.#sweep(asOfMs));
  }

  #sweep(asOfMs: number): void {
    this.#cancelSweep = undefined;
    if (this.#lowered && asOfMs >= this.#lowered.untilMs) this.#lowered = undefined;
    const { full } = this;
    for (const connection of this.#open) if (connection.isOverdue(asOfMs, full)) connection.close();
    this.#changed.notify();
    if (this.#open.size > 0) this.#sweepSoon();
  }
}
