import { Buffer } from "node:buffer";
import type { Clock } from "../../../sdk/clock.ts";
import { messageOf, StoreUnavailable } from "../errors.ts";
import { after } from "./keys.ts";
import type { Item, Key, Kv, Operation, Range } from "./kv.ts";

export type Write = readonly [key: Key, value: Uint8Array];

/** Deno's client repeats a call for as long as its server is down, so silence has to count as failure. */
const CALL_TIMEOUT_MS = 4_000;
const RETRY_FOR_MS = 10_000;
const FIRST_BACKOFF_MS = 20;
const MAX_BACKOFF_MS = 1_000;
/** A write that has failed for this long is reported, while it is still being tried. */
const REPORT_AFTER_MS = 1_000;
/** SQLite's words for a disk that is full, broken or read-only, which does not pass in seconds. */
const DISK_FAULT = /disk is full|disk I\/O error|readonly database/i;

/** KV allows 800 KiB, 90 KiB of keys and 1,000 mutations. The margin is for the caller's own few. */
const OPERATION_BYTES = 720_000;
const OPERATION_KEY_BYTES = 80_000;
const OPERATION_MUTATIONS = 900;
/** Once a write of this size succeeds, writes of any size count as working again. */
const MAX_REFUSAL_BYTES = 640_000;
/** Full values make a page 13 MB. */
const PAGE_ITEMS = 200;

/** At least what KV's encoding of the key takes. */
function keyBytes(key: Key): number {
  return key.reduce((sum: number, part) => sum + (typeof part === "string" ? 3 * part.length + 2 : 9), 8);
}

/** Splits writes, in order, into groups that each fit in one atomic operation. */
export function inOperations(writes: readonly Write[]): Write[][] {
  const groups: Write[][] = [[]];
  let bytes = 0;
  let keys = 0;
  for (const write of writes) {
    const key = keyBytes(write[0]);
    const size = key + write[1].length;
    const full = bytes + size > OPERATION_BYTES || keys + key > OPERATION_KEY_BYTES;
    if (full || groups.at(-1)!.length === OPERATION_MUTATIONS) {
      groups.push([]);
      bytes = 0;
      keys = 0;
    }
    groups.at(-1)!.push(write);
    bytes += size;
    keys += key;
  }
  return groups;
}

function valueBytes({ sets = [] }: Operation): number {
  return sets.reduce((sum, [, value]) => sum + value.length, 0);
}

/** A commit failed, which says nothing about reads. */
export class WriteFailed extends StoreUnavailable {}

export interface RefusedWrite {
  readonly error: WriteFailed;
  readonly bytes: number;
}

/**
 * KV with a deadline on each call and retries through short failures. A commit may be sent more than once and may land
 * late, so a failed check can be the sender's own earlier success, and a write without a check must be harmless twice.
 */
export class Database {
  reads = 0;
  writes = 0;
  /** Stays until a write as large succeeds. Reads say nothing about it, as they work on a full disk. */
  refusedWrite: RefusedWrite | undefined;
  /** Called when `refusedWrite` comes or goes. */
  onWritesChange: () => void = () => {};
  readonly kv: Kv;
  readonly clock: Clock;
  readonly #interrupts = new Set<(error: Error) => void>();
  #closed = false;

  constructor(kv: Kv, clock: Clock) {
    this.kv = kv;
    this.clock = clock;
  }

  get closed(): boolean {
    return this.#closed;
  }

  get(...keys: Key[]): Promise<(Item | undefined)[]> {
    return this.#read(() => this.kv.get(keys));
  }

  async getAll(keys: readonly Key[]): Promise<(Item | undefined)[]> {
    const items: (Item | undefined)[] = [];
    for (let start = 0; start < keys.length; start += 100) {
      const calls = [];
      for (let at = start; at < Math.min(start + 100, keys.length); at += 10) {
        calls.push(this.get(...keys.slice(at, at + 10)));
      }
      items.push(...(await Promise.all(calls)).flat());
    }
    return items;
  }

  list(range: Range, limit = PAGE_ITEMS): Promise<Item[]> {
    return this.#read(() => this.kv.list(range, limit));
  }

  async *pages({ start, end }: Range, limit = PAGE_ITEMS): AsyncGenerator<Item[]> {
    for (;;) {
      const page = await this.list({ start, end }, limit);
      if (page.length > 0) yield page;
      if (page.length < limit) return;
      start = after(page.at(-1)!.key);
    }
  }

  /** While writes are known to fail, each is tried once, so that the reads behind it do not wait. */
  async commit(operation: Operation): Promise<string | null> {
    const retryForMs = this.refusedWrite ? 0 : RETRY_FOR_MS;
    const bytes = Math.min(valueBytes(operation), MAX_REFUSAL_BYTES);
    const send = (): Promise<string | null> => {
      this.writes++;
      return this.kv.commit(operation);
    };
    const versionstamp = await this.#retry(send, (cause, failingMs) => {
      const lasting = DISK_FAULT.test(messageOf(cause));
      const verb = lasting ? "write to" : "reach";
      const error = new WriteFailed(`Cannot ${verb} the database: ${messageOf(cause)}`, { cause });
      if (lasting || failingMs >= REPORT_AFTER_MS) {
        this.#noteWrites({ error, bytes: this.refusedWrite?.bytes ?? bytes });
      }
      if (lasting || failingMs >= retryForMs) throw error;
    });
    if (versionstamp !== null && this.refusedWrite && bytes >= this.refusedWrite.bytes) this.#noteWrites(undefined);
    return versionstamp;
  }

  /** Replaces a value if it is as last seen. The new value must be unique, which is how an own success is recognised. */
  async swap(key: Key, seen: string | null, value: Uint8Array, also: Operation = {}): Promise<string | null> {
    const versionstamp = await this.commit({
      checks: [[key, seen], ...also.checks ?? []],
      sets: [[key, value], ...also.sets ?? []],
      deletes: also.deletes,
    });
    if (versionstamp !== null) return versionstamp;
    const [item] = await this.get(key);
    return item && Buffer.compare(item.value, value) === 0 ? item.versionstamp : null;
  }

  async setAll(writes: readonly Write[]): Promise<void> {
    for (const sets of inOperations(writes)) if (sets.length > 0) await this.commit({ sets });
  }

  async deleteAll(keys: readonly Key[]): Promise<void> {
    const nothing = new Uint8Array();
    for (const group of inOperations(keys.map((key) => [key, nothing]))) {
      if (group.length > 0) await this.commit({ deletes: group.map(([key]) => key) });
    }
  }

  async deleteRange(range: Range): Promise<void> {
    for await (const page of this.pages(range)) await this.deleteAll(page.map((item) => item.key));
  }

  /** A sleep that ends, with an error, when the database is closed. */
  pause(ms: number): Promise<void> {
    return this.#race<void>(undefined, ms, (resolve) => resolve());
  }

  /** Fails every call in flight, and all later ones. */
  close(): void {
    this.#closed = true;
    for (const interrupt of this.#interrupts) interrupt(closedError());
  }

  #noteWrites(refused: RefusedWrite | undefined): void {
    const changed = (refused === undefined) !== (this.refusedWrite === undefined);
    this.refusedWrite = refused;
    if (changed) this.onWritesChange();
  }

  #read<T>(call: () => Promise<T>): Promise<T> {
    const send = (): Promise<T> => {
      this.reads++;
      return call();
    };
    return this.#retry(send, (cause, failingMs) => {
      if (failingMs >= RETRY_FOR_MS) {
        throw new StoreUnavailable(`Cannot reach the database: ${messageOf(cause)}`, { cause });
      }
    });
  }

  /** Repeats `call` until it works, or `failed` throws. */
  async #retry<T>(call: () => Promise<T>, failed: (cause: unknown, failingMs: number) => void): Promise<T> {
    const startMs = this.clock.nowMs();
    for (let backoffMs = FIRST_BACKOFF_MS;; backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)) {
      try {
        return await this.#race(call, CALL_TIMEOUT_MS, (_, reject) => reject(new Error("it does not answer")));
      } catch (cause) {
        if (this.#closed) throw closedError();
        failed(cause, this.clock.nowMs() - startMs);
      }
      await this.pause(backoffMs);
    }
  }

  #race<T>(
    call: (() => Promise<T>) | undefined,
    ms: number,
    timeUp: (resolve: (value: T) => void, reject: (error: unknown) => void) => void,
  ): Promise<T> {
    if (this.#closed) return Promise.reject(closedError());
    return new Promise((resolve, reject) => {
      const pending = call?.();
      const finish = <V>(settle: (value: V) => void) => (value: V): void => {
        cancel();
        this.#interrupts.delete(fail);
        settle(value);
      };
      const succeed = finish(resolve);
      const fail = finish<unknown>(reject);
      const cancel = this.clock.timer(ms, () => timeUp(succeed, fail));
      this.#interrupts.add(fail);
      pending?.then(succeed, fail);
    });
  }
}

export function closedError(): StoreUnavailable {
  return new StoreUnavailable("Cannot use the store: this instance is shutting down");
}
