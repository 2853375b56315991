/** When an application wants its containers. */

export interface Demand {
  /** How many it runs in all. */
  readonly total: number;
  /** How many it has wanted so far. */
  count(completed: number): number;
  /** How long a heartbeat may wait before more than `count` are wanted. */
  quietMs(count: number): number;
  /** Hears of the first news of a container. */
  granted?(index: number): void;
}

/** Keeps so many containers asked for or running. */
export class Window implements Demand {
  readonly total: number;
  readonly #size: number;

  constructor(size: number, total: number) {
    this.#size = size;
    this.total = total;
  }

  count(completed: number): number {
    return Math.min(this.total, completed + this.#size);
  }

  quietMs(): number {
    return Infinity;
  }
}

/** Work arrives at fixed times. A wait counts from then, so an ask that a slow reply has held up is not hidden. */
export class Schedule implements Demand {
  static readonly INTERVAL_MS = 100;
  readonly total: number;
  readonly #startMs: number;
  readonly #perArrival: number;
  /** By index. */
  readonly #grantedAtMs: number[] = [];

  constructor(startMs: number, perSecond: number, total: number) {
    this.#startMs = startMs;
    this.#perArrival = perSecond * Schedule.INTERVAL_MS / 1000;
    this.total = total;
  }

  /** When the arrival after its last would be. */
  get endMs(): number {
    return this.#dueAtMs(this.total - 1) + Schedule.INTERVAL_MS;
  }

  count(): number {
    return this.#countBy(performance.now());
  }

  quietMs(count: number): number {
    return count < this.total ? Math.max(0, Math.ceil(this.#dueAtMs(count) - performance.now())) : Infinity;
  }

  granted(index: number): void {
    this.#grantedAtMs[index] = performance.now();
  }

  /** The waits of those that arrived in that time; NaN for one that still waits. */
  waitsMs(fromMs: number, toMs: number): number[] {
    const waitsMs: number[] = [];
    for (let index = this.#countBy(fromMs); index < this.#countBy(toMs); index++) {
      waitsMs.push(this.#grantedAtMs[index] - this.#dueAtMs(index));
    }
    return waitsMs;
  }

  #countBy(atMs: number): number {
    const arrivals = Math.max(0, Math.floor((atMs - this.#startMs) / Schedule.INTERVAL_MS) + 1);
    return Math.min(this.total, Math.ceil(arrivals * this.#perArrival));
  }

  #dueAtMs(index: number): number {
    return this.#startMs + Math.floor(index / this.#perArrival) * Schedule.INTERVAL_MS;
  }
}
