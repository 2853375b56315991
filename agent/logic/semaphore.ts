import { Condition } from "../../sdk/condition.ts";

/** First come, first served. */
export class Semaphore {
  readonly #released = new Condition();
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  async acquire(signal: AbortSignal): Promise<Disposable> {
    signal.throwIfAborted();
    if (this.#free > 0) this.#free--;
    else await this.#released.wait({ signal });
    return { [Symbol.dispose]: () => this.#release() };
  }

  /** The turn passes straight to a waiter, so that no newcomer takes it first. */
  #release(): void {
    if (this.#released.waiting > 0) this.#released.notify(1);
    else this.#free++;
  }
}
