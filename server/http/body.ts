import { Buffer } from "node:buffer";
import type { Clock } from "../../sdk/clock.ts";
import { Failure } from "./failure.ts";
import { SMALL_BODY_BYTES, type Ticket } from "./throttle.ts";

/** What the store keeps in memory of a file that is passing through. */
export const STREAM_BUFFER_BYTES = 2 ** 20;
/** A body has this long, and each byte earns it more, up to the longest silence. So a trickle does not last. */
const START_MS = 15_000;
const EARNED_MS_PER_BYTE = 1;
const SILENCE_MS = 60_000;
const DRAIN_MS = 1000;
const DRAIN_BYTES = 128 * 2 ** 20;

const decoder = new TextDecoder("utf-8", { fatal: true });
const cutShort = (): Failure => new Failure("invalid-request", "Cannot read the body: it was cut short");
const tooSlow = (): Failure => new Failure("unavailable", "Cannot read the body: it arrives too slowly");

const awaitedSinceMs = new WeakMap<Request, number>();

/** Since when the server has waited for more of a request's body. Infinity unless it waits, or gave up. */
export function bodyAwaitedSinceMs(request: Request): number {
  return awaitedSinceMs.get(request) ?? Infinity;
}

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
    for (let total = 0, leftMs = START_MS;;) {
      const untilMs = this.#clock.nowMs() + leftMs;
      const chunk = await this.#next(leftMs);
      if (!chunk) return;
      leftMs = Math.min(Math.max(untilMs - this.#clock.nowMs(), 0) + chunk.length * EARNED_MS_PER_BYTE, SILENCE_MS);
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
      bytes = await this.#awaitClient(this.#request.arrayBuffer(), START_MS);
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
    this.#finished = true;
    const { done, value } = await this.#awaitClient(reader.read(), timeoutMs);
    this.#finished = done;
    return value;
  }

  async #awaitClient<T>(reading: Promise<T>, timeoutMs: number): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const cancel = this.#clock.timer(timeoutMs, () => reject(tooSlow()));
    reading.then(resolve, () => reject(cutShort()));
    awaitedSinceMs.set(this.#request, this.#clock.nowMs());
    try {
      const value = await promise;
      awaitedSinceMs.delete(this.#request);
      return value;
    } finally {
      cancel();
    }
  }
}
