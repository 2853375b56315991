/** Time that passes only when everything has come to wait for it. What happens depends on nothing else. */
import { createHash } from "node:crypto";
import process from "node:process";
import { type Clock, withSleep } from "../sdk/clock.ts";

interface Event {
  atMs: number;
  order: number;
  run: (() => void) | undefined;
}

const EPOCH_MS = Date.UTC(2030, 0, 1);
const earlier = (a: Event, b: Event) => a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);

// The real one works on another thread, for which virtual time would not wait.
crypto.subtle.digest = (_, bytes) =>
  Promise.resolve(new Uint8Array(createHash("sha256").update(bytes as Uint8Array).digest()).buffer);

/** Ticks run once no promise is left to settle. */
const settle = () => new Promise((resolve) => process.nextTick(resolve));

export class Timeline {
  nowMs = 0;
  events = 0;
  #heap: Event[] = [];
  #order = 0;

  after(ms: number, run: () => void): () => void {
    const event: Event = { atMs: this.nowMs + Math.max(0, ms), order: this.#order++, run };
    const heap = this.#heap;
    let at = heap.length;
    for (; at > 0 && earlier(event, heap[(at - 1) >> 1]); at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
    heap[at] = event;
    return () => void (event.run = undefined);
  }

  /** Timers that are neither cancelled nor past. */
  get pending(): number {
    return this.#heap.filter((event) => event.run).length;
  }

  /** Runs until `done`, and resolves to false if that takes more than `limitMs`. */
  async until(done: () => boolean, limitMs = 3_600_000): Promise<boolean> {
    const endMs = this.nowMs + limitMs;
    await undefined;
    await settle();
    while (!done()) {
      if (!(this.#heap[0]?.atMs <= endMs)) {
        this.nowMs = endMs;
        return false;
      }
      const { atMs, run } = this.#pop();
      if (!run) continue;
      this.nowMs = atMs;
      this.events++;
      run();
      await settle();
    }
    return true;
  }

  async pass(ms: number): Promise<void> {
    await this.until(() => false, ms);
  }

  /** Lets time pass until the promise settles. */
  async wait<T>(promise: Promise<T>, limitMs?: number): Promise<T> {
    let settled = false;
    promise.then(() => settled = true, () => settled = true);
    if (!await this.until(() => settled, limitMs)) throw new Error("Cannot wait any longer: the promise never settles");
    return await promise;
  }

  #pop(): Event {
    const heap = this.#heap;
    const first = heap[0];
    const last = heap.pop()!;
    if (heap.length === 0) return first;
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && earlier(heap[child + 1], heap[child])) child++;
      if (!earlier(heap[child], last)) break;
      heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
  }
}

/** One process: it has its own clock, and hears nothing once it is dead or while it is frozen. */
export class Life {
  alive = true;
  frozenUntilMs = 0;
  /** Its timers fire this late at most, as on a machine that saves power. */
  slackMs = 0;
  wallOffsetMs: number;
  readonly timeline: Timeline;
  readonly clock: Clock;
  readonly #mourners = new Set<() => void>();

  constructor(timeline: Timeline, { wallOffsetMs = 0, rate = 1, startMs = 0 } = {}) {
    this.timeline = timeline;
    this.wallOffsetMs = wallOffsetMs;
    const bornMs = timeline.nowMs;
    this.clock = withSleep({
      nowMs: () => startMs + (timeline.nowMs - bornMs) * rate,
      wallMs: () => Math.floor(EPOCH_MS + this.wallOffsetMs + timeline.nowMs),
      // The extra microsecond keeps rounding from firing a timer before its own clock says so.
      timer: (ms, callback) => this.after(Math.max(ms / rate + 0.001, this.slackMs), callback),
    });
  }

  after(ms: number, run: () => void): () => void {
    const fire = () => {
      if (!this.alive) return;
      if (this.frozenUntilMs <= this.timeline.nowMs) return run();
      cancel = this.timeline.after(this.frozenUntilMs - this.timeline.nowMs + 0.001, fire);
    };
    let cancel = this.timeline.after(ms, fire);
    return () => cancel();
  }

  onDeath(mourner: () => void): () => void {
    this.#mourners.add(mourner);
    return () => this.#mourners.delete(mourner);
  }

  die(): void {
    if (!this.alive) return;
    this.alive = false;
    for (const mourner of this.#mourners) mourner();
  }
}
