const FAULTS_KEPT = 20;

/** Keeps what plug-ins throw for the host to log, so that it does not stop the engine. */
export class PluginFaults {
  readonly #messages = new Set<string>();

  /** Returns `fallback` if the plug-in throws. */
  guard<T>(name: string, fallback: T, call: () => T): T {
    try {
      return call();
    } catch (error) {
      const cause = error instanceof Error ? error.message : typeof error === "string" ? error : "it threw no Error";
      if (this.#messages.size < FAULTS_KEPT) this.#messages.add(`The plug-in "${name}" failed: ${cause}`);
      return fallback;
    }
  }

  /** Undefined if the plug-in throws, or gives no finite number. */
  score(name: string, call: () => number): number | undefined {
    return this.guard(name, undefined, () => {
      const score = call();
      if (!Number.isFinite(score)) throw new TypeError("its score is not a finite number");
      return score;
    });
  }

  take(): string[] {
    const messages = [...this.#messages];
    if (messages.length > 0) this.#messages.clear();
    return messages;
  }
}
