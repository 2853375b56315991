import type { Database } from "./database.ts";
import { decode } from "./format.ts";
import { decodeSegment, type LogPiece } from "./log_segment.ts";
import {
  appendPieces,
  dropOldest,
  type Extent,
  extentKey,
  NO_EXTENT,
  type Position,
  positionKey,
  segmentKey,
} from "./log_writer.ts";

/** Which output to read, and how long to wait for it. */
export interface LogReadOptions {
  /** Only this container's. */
  readonly container?: number;
  /** Only this stream. */
  readonly stream?: LogPiece["stream"];
  /** The longest wait, while nothing is stored past the cursor. */
  readonly waitMs?: number;
  /** Ends the wait. */
  readonly signal?: AbortSignal;
}

/** A stretch of an application's output. */
export interface LogStretch {
  /** In the order in which they were stored; possibly none, even when more follows. */
  readonly pieces: readonly LogPiece[];
  /** Continues after them. */
  readonly cursor: number;
  /** True when more is stored already. */
  readonly more: boolean;
}

/** What applications' containers print, beside the log of change sets. */
export interface Logs {
  /** Stores the bytes that are new. Each stream's pieces must come in order; a gap stays a gap. */
  append(app: number, pieces: readonly LogPiece[]): Promise<void>;
  /** Reads on from a cursor, or from the oldest output that is kept. */
  read(app: number, cursor?: number, options?: LogReadOptions): Promise<LogStretch>;
}

interface Group {
  readonly pieces: LogPiece[];
  readonly done: PromiseWithResolvers<void>;
}

interface Readers {
  /** What wakes each, with the cursor that it waits at. */
  readonly waiting: Map<() => void, number>;
  readonly stopWatching: AbortController;
}

const PAGE_BYTES = 1_000_000;
const PAGE_SEGMENTS = 1_000;
const POLL_MS = 100;
const AFTER_FAILURE_MS = 1_000;

export class LogStore implements Logs {
  readonly #database: Database;
  readonly #keepBytes: number;
  /** For each application being written to, what has arrived since. It goes in one commit, not in a race. */
  readonly #writing = new Map<number, Group | undefined>();
  readonly #readers = new Map<number, Readers>();
  #released = false;

  constructor(database: Database, keepBytes: number) {
    this.#database = database;
    this.#keepBytes = keepBytes;
  }

  append(app: number, pieces: readonly LogPiece[]): Promise<void> {
    const filled = pieces.filter((piece) => piece.bytes.length > 0);
    if (filled.length === 0) return Promise.resolve();
    const busy = this.#writing.has(app);
    const group = this.#writing.get(app) ?? { pieces: [], done: Promise.withResolvers<void>() };
    for (const piece of filled) group.pieces.push(piece);
    this.#writing.set(app, group);
    if (!busy) this.#write(app);
    return group.done.promise;
  }

  async read(app: number, cursor = 0, options: LogReadOptions = {}): Promise<LogStretch> {
    const { waitMs = 0, signal } = options;
    const stretch = await this.#readNow(app, cursor, options);
    if (stretch.pieces.length > 0 || stretch.more || waitMs <= 0 || signal?.aborted || this.#released) return stretch;
    const grown = await this.#growth(app, stretch.cursor, waitMs, signal);
    return grown ? await this.#readNow(app, stretch.cursor, options) : stretch;
  }

  /** Ends all waits, and begins no more. */
  releaseReaders(): void {
    this.#released = true;
    for (const app of this.#readers.keys()) this.#announce(app, Infinity);
  }

  async #write(app: number): Promise<void> {
    for (let group; (group = this.#writing.get(app));) {
      this.#writing.set(app, undefined);
      try {
        const { next, bytes } = await appendPieces(this.#database, app, group.pieces);
        this.#announce(app, next);
        if (bytes > this.#keepBytes) await dropOldest(this.#database, app, 0.9 * this.#keepBytes);
        group.done.resolve();
      } catch (error) {
        group.done.reject(error);
      }
    }
    this.#writing.delete(app);
  }

  async #readNow(app: number, from: number, { container, stream }: LogReadOptions): Promise<LogStretch> {
    const keys = container === undefined ? [extentKey(app)] : [extentKey(app), positionKey(app, container)];
    const [extentItem, positionItem] = await this.#database.get(...keys);
    const extent = extentItem ? decode<Extent>(extentItem) : NO_EXTENT;
    const position = positionItem && decode<Position>(positionItem);
    const end = container === undefined ? extent.next : (position?.last ?? -1) + 1;
    const start = Math.max(from, extent.first, position?.first ?? 0);
    const pieces: LogPiece[] = [];
    if (start < end) {
      let readBytes = 0;
      const segmentBytes = extent.bytes / (extent.next - extent.first);
      const limit = Math.max(1, Math.min(PAGE_SEGMENTS, Math.ceil(PAGE_BYTES / segmentBytes)));
      for (
        const item of await this.#database.list({ start: segmentKey(app, start), end: segmentKey(app, end) }, limit)
      ) {
        for (const piece of decodeSegment(item)) {
          if ((container ?? piece.container) === piece.container && (stream ?? piece.stream) === piece.stream) {
            pieces.push(piece);
          }
        }
        const cursor = item.key[3] as number + 1;
        readBytes += item.value.length;
        if (cursor < end && (readBytes >= PAGE_BYTES || cursor - start >= limit)) return { pieces, cursor, more: true };
      }
    }
    return { pieces, cursor: Math.max(from, extent.next), more: false };
  }

  /** Resolves to whether the output has grown past the cursor in time. */
  #growth(app: number, cursor: number, waitMs: number, signal: AbortSignal | undefined): Promise<boolean> {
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
    const cancel = this.#database.clock.timer(waitMs, giveUp);
    signal?.addEventListener("abort", giveUp);
    readers.waiting.set(wake, cursor);
    if (first) this.#watch(app, readers.stopWatching.signal);
    return promise;
  }

  /** Learns of other instances' appends, and of one here between a reader's look and its wait. */
  async #watch(app: number, signal: AbortSignal): Promise<void> {
    const { kv, clock } = this.#database;
    const look = async (): Promise<void> => {
      const [item] = await this.#database.get(extentKey(app));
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
        await clock.sleep(AFTER_FAILURE_MS, signal).catch(ignore);
      }
    }
  }

  #announce(app: number, next: number): void {
    for (const [wake, cursor] of this.#readers.get(app)?.waiting ?? []) if (next > cursor) wake();
  }
}
