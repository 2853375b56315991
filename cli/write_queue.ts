import { concat } from "../protocol/log_frames.ts";
import { Condition } from "../sdk/condition.ts";

/** Standard output or error. */
export type Stream = typeof Deno.stdout;

/** Chunks for one stream that go out in one write. */
interface Batch {
  readonly stream: Stream;
  readonly chunks: Uint8Array[];
  bytes: number;
}

const BATCH_BYTES = 256 * 1024;
/** With more than this unwritten, `room` waits. */
const BACKLOG_BYTES = 1024 * 1024;

/** A reader of standard output that has gone has seen enough. Anything else cuts a result short. */
function failureOf(stream: Stream, cause: Error): Error {
  if (stream === Deno.stdout && cause instanceof Deno.errors.BrokenPipe) return cause;
  const name = stream === Deno.stdout ? "output" : "error";
  return new Error(`Cannot write to standard ${name}: ${cause.message}`, { cause });
}

/** Writes to both streams in the order given, without holding up timers and signals while a reader is slow. */
export class WriteQueue {
  readonly #batches: Batch[] = [];
  readonly #failed = new AbortController();
  #unwritten = 0;
  readonly #wrote = new Condition();

  /** Aborts with the first write that fails. Nothing is written after it. */
  get failed(): AbortSignal {
    return this.#failed.signal;
  }

  /** Keeps `bytes` until they are written. */
  add(stream: Stream, bytes: Uint8Array): void {
    if (bytes.length === 0 || this.failed.aborted) return;
    const last = this.#batches.at(-1);
    if (last?.stream === stream && last.bytes + bytes.length <= BATCH_BYTES) {
      last.chunks.push(bytes);
      last.bytes += bytes.length;
    } else this.#batches.push({ stream, chunks: [bytes], bytes: bytes.length });
    const idle = this.#unwritten === 0;
    this.#unwritten += bytes.length;
    if (idle) this.#writeAll();
  }

  /** Waits until at most `backlogBytes` are unwritten. It rejects once a write has failed. */
  async room(backlogBytes: number = BACKLOG_BYTES): Promise<void> {
    while (this.#unwritten > backlogBytes && !this.failed.aborted) await this.#wrote.wait();
    this.failed.throwIfAborted();
  }

  async #writeAll(): Promise<void> {
    while (this.#unwritten > 0 && !this.failed.aborted) {
      const batch = this.#batches.shift()!;
      const bytes = batch.chunks.length === 1 ? batch.chunks[0] : concat(batch.chunks);
      try {
        for (let written = 0; written < bytes.length;) written += await batch.stream.write(bytes.subarray(written));
        this.#unwritten -= bytes.length;
      } catch (error) {
        this.#failed.abort(failureOf(batch.stream, error as Error));
      }
      this.#wrote.notify();
    }
  }
}
