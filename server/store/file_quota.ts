import { Refusal } from "../../engine/errors.ts";
import type { Database } from "./database.ts";
import { decode } from "./format.ts";
import { FILE, numbered } from "./keys.ts";
import type { StoreLimits } from "./limits.ts";

/** A file in the store. */
export interface StoredFile {
  /** Names it in a launch or a download. */
  readonly id: string;
  /** The application that it is kept with; 0 for an upload. */
  readonly app: number;
  /** Unique within that application. */
  readonly name: string;
  /** The user whose quota it counts against. */
  readonly owner: string;
  /** Its length. */
  readonly sizeBytes: number;
  /** What was given with it. */
  readonly meta?: unknown;
  /** Names its chunks. */
  readonly content: string;
  /** On the service clock. */
  readonly createdMs: number;
}

/** Charging this much for a tiny file bounds their number too. */
const LEAST_CHARGE_BYTES = 16_384;
const COUNT_LASTS_MS = 300_000;
const RECOUNT_BEFORE_REFUSAL_MS = 5_000;

export function chargeFor(sizeBytes: number): number {
  return Math.max(LEAST_CHARGE_BYTES, sizeBytes);
}

/** Counts the stored files now and then and adds this instance's own in between, so uploads never contend for a counter. */
export class FileQuota {
  readonly #database: Database;
  readonly #limits: StoreLimits;
  #byOwner = new Map<string, number>();
  #totalBytes = 0;
  #countedAtMs = -Infinity;
  #counting: Promise<void> | undefined;

  constructor(database: Database, limits: StoreLimits) {
    this.#database = database;
    this.#limits = limits;
  }

  async check(owner: string, sizeBytes: number): Promise<void> {
    const lastsMs = this.#excess(owner, sizeBytes) ? RECOUNT_BEFORE_REFUSAL_MS : COUNT_LASTS_MS;
    if (this.#database.clock.nowMs() - this.#countedAtMs >= lastsMs) {
      await (this.#counting ??= this.#count().finally(() => this.#counting = undefined));
    }
    const excess = this.#excess(owner, sizeBytes);
    if (excess) throw new Refusal("limit-exceeded", `Cannot store the file: ${excess}`);
  }

  add({ owner, sizeBytes }: StoredFile): void {
    this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? 0) + chargeFor(sizeBytes));
    this.#totalBytes += chargeFor(sizeBytes);
  }

  #excess(owner: string, sizeBytes: number): string | undefined {
    const { ownerFileBytes, totalFileBytes } = this.#limits;
    if ((this.#byOwner.get(owner) ?? 0) + chargeFor(sizeBytes) > ownerFileBytes) {
      return `the files of ${owner} would be over ${ownerFileBytes} bytes`;
    }
    if (this.#totalBytes + chargeFor(sizeBytes) > totalFileBytes) {
      return `all files would be over ${totalFileBytes} bytes`;
    }
  }

  async #count(): Promise<void> {
    const byOwner = new Map<string, number>();
    let totalBytes = 0;
    for await (const page of this.#database.pages(numbered(FILE, 0, Infinity), 1000)) {
      for (const { owner, sizeBytes } of page.map(decode<StoredFile>)) {
        byOwner.set(owner, (byOwner.get(owner) ?? 0) + chargeFor(sizeBytes));
        totalBytes += chargeFor(sizeBytes);
      }
    }
    this.#byOwner = byOwner;
    this.#totalBytes = totalBytes;
    this.#countedAtMs = this.#database.clock.nowMs();
  }
}
