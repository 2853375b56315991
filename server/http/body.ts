import { Buffer } from "node:buffer";
import type { Clock } from "../../sdk/clock.ts";
import { Failure } from "./failure.ts";
import { SMALL_BODY_BYTES, type Ticket } from "./throttle.ts";

/** What the store keeps in memory of a file that is passing through. */
export const STREAM_BUFFER_BYTES = 2 ** 20;
const SILENCE_MS = 60_000;
const DRAIN_MS = 1000;
const DRAIN_BYTES = 128 * 2 ** 20;

const decoder = new TextDecoder("utf-8", { fatal: true });
const cutShort = (): Failure => new Failure("invalid-request", "Cannot read the body: it was cut short");

/** A request's body, counted as it arrives, since its declared length may be missing. */
export class Body {
  readonly #request: Request;
  readonly #limitBytes: number;
  readonly #clock: Clock;
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  #finished = false;

  constructor(request: Request, limitBytes: number, clock: Clock) {
    this.#request = request;
    this.#limitBytes = limitBytes;
    this.#clock = clock;
  }

  async *chunks(ticket: Ticket, mostBufferedBytes = STREAM_BUFFER_BYTES): AsyncGenerator<Uint8Array> {
    this.#requireWithinLimit(this.#declaredBytes());
    for (let total = 0;;) {
      const chunk = await this.#next(SILENCE_MS);
      if (!chunk) return;
      this.#requireWithinLimit(total += chunk.length);
      ticket.buffer(Math.min(total, mostBufferedBytes));
      yield chunk;
    }
  }

  async text(ticket: Ticket): Promise<string> {
    const declaredBytes = this.#declaredBytes();
    let bytes: Uint8Array | ArrayBuffer;
    if (declaredBytes <= Math.min(SMALL_BODY_BYTES, this.#limitBytes)) {
      ticket.buffer(declaredBytes);
      this.#finished = true;
      bytes = await this.#request.arrayBuffer().catch(() => Promise.reject(cutShort()));
    } else bytes = Buffer.concat(await Array.fromAsync(this.chunks(ticket, Infinity)));
    try {
      return decoder.decode(bytes);
    } catch {
      throw new Failure("invalid-request", "Cannot read the body: it is not UTF-8");
    }
  }

  /** A client that is still sending would see a broken connection instead of the refusal. */
  async drain(): Promise<void> {
    const untilMs = this.#clock.nowMs() + DRAIN_MS;
    for (let total = 0; total < DRAIN_BYTES && this.#clock.nowMs() < untilMs;) {
      const chunk = await this.#next(untilMs - this.#clock.nowMs()).catch(() => undefined);
      if (!chunk) return;
      total += chunk.length;
    }
  }

  /** NaN where the request does not say. */
  #declaredBytes(): number {
    const { headers } = this.#request;
    return headers.has("transfer-encoding") ? NaN : Number(headers.get("content-length") ?? NaN);
  }

  #requireWithinLimit(bytes: number): void {
    if (bytes > this.#limitBytes) {
      throw new Failure("too-large", `Cannot take the body: it is over the limit of ${this.#limitBytes} bytes`);
    }
  }

  async #next(timeoutMs: number): Promise<Uint8Array | undefined> {
    if (this.#finished) return undefined;
    const reader = this.#reader ??= this.#request.body?.getReader();
    if (!reader) return undefined;
    const next = Promise.withResolvers<ReadableStreamReadResult<Uint8Array>>();
    const cancel = this.#clock.timer(timeoutMs, next.reject);
    reader.read().then(next.resolve, next.reject);
    this.#finished = true;
    const { done, value } = await next.promise.catch(() => Promise.reject(cutShort())).finally(cancel);
    this.#finished = done;
    return value;
  }
}
