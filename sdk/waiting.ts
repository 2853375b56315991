/** Lets callers wait for something to change, and each of them give up. */
export class Changes {
  readonly #waiters = new Set<() => void>();
  /** A fresh iterator would step over the places of all who have left, each time. This one never reaches the end. */
  readonly #oldest = this.#waiters.values();

  /** Resolves at the next `notify`. */
  next(signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const wake = (): void => {
        this.#waiters.delete(wake);
        signal?.removeEventListener("abort", wake);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiters.add(wake);
      signal?.addEventListener("abort", wake);
    });
  }

  /** Wakes those who have waited longest: all of them by default. */
  notify(count = Infinity): void {
    while (count-- > 0 && this.#waiters.size > 0) this.#oldest.next().value!();
  }
}

/** For a promise that its caller may await only later: a failure in between must not end the process. */
export function awaitableLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}
