import { decode } from "../kv/format.ts";
import type { ResultContext } from "../result_context.ts";
import { putHold } from "./holds.ts";
import { type LogFilter, type LogPage, LogReader } from "./reader.ts";
import { type Extent, extentKey } from "./records.ts";
import type { LogPiece } from "./segment.ts";
import { type Held, LogWriter } from "./writer.ts";

interface Readers {
  /** What wakes each, with the cursor that it waits at. */
  readonly waiting: Map<() => void, number>;
  readonly stopWatching: AbortController;
}

const POLL_MS = 100;
const RETRY_AFTER_FAILURE_MS = 1_000;

/** What applications' containers print. */
export class Logs {
  readonly #context: ResultContext;
  readonly #writer: LogWriter;
  readonly #readers = new Map<number, Readers>();
  #released = false;

  constructor(context: ResultContext) {
    this.#context = context;
    this.#writer = new LogWriter(context, (app, next) => this.#announce(app, next));
  }

  /** Stores the bytes that are new, apart from those of the containers that it returns. */
  append(app: number, owner: string, pieces: readonly LogPiece[]): Promise<Held> {
    return this.#writer.append(app, owner, pieces);
  }

  /** Reads on from a cursor. */
  read(app: number, cursor: number, filter?: LogFilter): Promise<LogPage> {
    return new LogReader(this.#context.database, this.#context.bytes, app, filter).from(cursor);
  }

  /** Reads from that many lines before the end. */
  readLast(app: number, lines: number, filter?: LogFilter): Promise<LogPage> {
    return new LogReader(this.#context.database, this.#context.bytes, app, filter).lastLines(lines);
  }

  /** Keeps what lies past the cursor from being dropped for a while; without one, ends that. */
  hold(app: number, follower: string, cursor?: number): Promise<void> {
    return putHold(this.#context, app, follower, cursor);
  }

  /** Ends all waits, and begins no more. */
  releaseReaders(): void {
    this.#released = true;
    for (const app of this.#readers.keys()) this.#announce(app, Infinity);
  }

  /** Resolves to whether the output has grown past the cursor in time. */
  waitForGrowth(app: number, cursor: number, waitMs: number, signal?: AbortSignal): Promise<boolean> {
    if (this.#released || signal?.aborted) return Promise.resolve(false);
    const first = !this.#readers.has(app);
    const readers = this.#readers.get(app) ?? { waiting: new Map(), stopWatching: new AbortController() };
    this.#readers.set(app, readers);
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const leave = (grown: boolean): void => {
      cancel();
      signal?.removeEventListener("abort", giveUp);
      readers.waiting.delete(wake);
      resolve(grown);
      if (readers.waiting.size > 0) return;
      this.#readers.delete(app);
      readers.stopWatching.abort();
    };
    const wake = (): void => leave(!this.#released);
    const giveUp = (): void => leave(false);
    const cancel = this.#context.database.clock.timer(waitMs, giveUp);
    signal?.addEventListener("abort", giveUp);
    readers.waiting.set(wake, cursor);
    if (first) this.#watch(app, readers.stopWatching.signal);
    return promise;
  }

  /** Learns of other instances' appends, and of one here between a reader's look and its wait. */
  async #watch(app: number, signal: AbortSignal): Promise<void> {
    const { kv, clock } = this.#context.database;
    const look = async (): Promise<void> => {
      const [item] = await this.#context.database.get(extentKey(app));
      if (item) this.#announce(app, decode<Extent>(item).next);
    };
    // A failure only delays the readers, whose next read reports it.
    const ignore = (): void => {};
    while (!signal.aborted) {
      await clock.sleep(POLL_MS, signal).catch(ignore);
      if (signal.aborted) return;
      if (!kv.watch) await look().catch(ignore);
      else {
        await kv.watch(extentKey(app), signal, (versionstamp) => versionstamp && look().catch(ignore)).catch(ignore);
        await clock.sleep(RETRY_AFTER_FAILURE_MS, signal).catch(ignore);
      }
    }
  }

  #announce(app: number, next: number): void {
    for (const [wake, cursor] of this.#readers.get(app)?.waiting ?? []) if (next > cursor) wake();
  }
}
