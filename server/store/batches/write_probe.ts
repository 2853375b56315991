import type { Database, Write } from "../kv/database.ts";
import { frame, PAYLOAD_BYTES } from "../kv/format.ts";

const PROBE = "probe";
/** Just under the second that the batch loop waits after a failure, so that each of its retries can probe. */
const MIN_INTERVAL_MS = 900;

/** Tries writes until they work again. A server that is not ready may get no request that would. */
export class WriteProbe {
  readonly #database: Database;
  #running = false;
  #startedAtMs = -Infinity;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Does nothing while writes work, or while the last probe is recent or under way. */
  start(): void {
    const { refusedWrite, clock } = this.#database;
    if (!refusedWrite || this.#running || clock.nowMs() - this.#startedAtMs < MIN_INTERVAL_MS) return;
    this.#running = true;
    this.#startedAtMs = clock.nowMs();
    this.#probe(refusedWrite.bytes).catch(() => {}).finally(() => {
      this.#running = false;
    });
  }

  /** It is as large as the write that failed: a nearly full disk still takes a small one. */
  async #probe(bytes: number): Promise<void> {
    const count = Math.floor(bytes / PAYLOAD_BYTES) + 1;
    const value = frame(new Uint8Array(Math.ceil(bytes / count)));
    const sets = Array.from({ length: count }, (_, index): Write => [[PROBE, index], value]);
    await this.#database.commit({ sets });
    await this.#database.commit({ deletes: sets.map(([key]) => key) });
  }
}
