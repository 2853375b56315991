import { Heap, HeapHandle } from "../engine/host.ts";
import { type Clock, withSleep } from "../sdk/clock.ts";

class Deadline {
  readonly handle: HeapHandle<Deadline> = new HeapHandle(this);
  readonly atMs: number;
  readonly callback: () => void;

  constructor(atMs: number, callback: () => void) {
    this.atMs = atMs;
    this.callback = callback;
  }
}

/**
 * A clock whose timers share one of the runtime's. Each request and each commit sets a few deadlines that are nearly
 * always cancelled, and a timer of the runtime costs many times what a place in a heap does.
 */
export class SharedTimers {
  readonly clock: Clock;
  readonly #source: Clock;
  readonly #deadlines = new Heap<Deadline>((a, b) => a.atMs - b.atMs);
  /** It stays set when its deadline is cancelled, and then rings for nothing. */
  #alarmAtMs = Infinity;
  #cancelAlarm: (() => void) | undefined;
  #closed = false;

  constructor(source: Clock) {
    this.#source = source;
    this.clock = withSleep({
      nowMs: () => source.nowMs(),
      wallMs: () => source.wallMs(),
      timer: (ms, callback) => this.#add(ms, callback),
    });
  }

  /** No timer fires after this. */
  close(): void {
    this.#closed = true;
    this.#cancelAlarm?.();
  }

  #add(ms: number, callback: () => void): () => void {
    const { handle, atMs } = new Deadline(this.#source.nowMs() + ms, callback);
    this.#deadlines.set(handle);
    this.#ringBy(atMs);
    return () => this.#deadlines.remove(handle);
  }

  #ringBy(atMs: number): void {
    if (atMs >= this.#alarmAtMs || this.#closed) return;
    this.#cancelAlarm?.();
    this.#alarmAtMs = atMs;
    this.#cancelAlarm = this.#source.timer(Math.max(0, Math.ceil(atMs - this.#source.nowMs())), () => this.#ring());
  }

  #ring(): void {
    const deadlines = this.#deadlines;
    const nowMs = this.#source.nowMs();
    try {
      for (let next = deadlines.top(); next && next.atMs <= nowMs && !this.#closed; next = deadlines.top()) {
        deadlines.pop();
        next.callback();
      }
    } finally {
      this.#alarmAtMs = Infinity;
      this.#ringBy(deadlines.top()?.atMs ?? Infinity);
    }
  }
}
