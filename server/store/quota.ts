import { Refusal } from "../../engine/host.ts";
import type { Clock } from "../../sdk/clock.ts";
import type { StoreLimits } from "./limits.ts";

/** Bytes by owner. */
export type Usage = Map<string, number>;

/** Charging this much for a tiny file bounds their number too. */
const MIN_CHARGE_BYTES = 16_384;
const RECOUNT_EVERY_MS = 300_000;
const RECOUNT_BEFORE_REFUSAL_MS = 5_000;

export function chargeFor(sizeBytes: number): number {
  return Math.max(MIN_CHARGE_BYTES, sizeBytes);
}

export function addUsage(usage: Usage, owner: string, bytes: number): void {
  usage.set(owner, (usage.get(owner) ?? 0) + bytes);
}

export interface QuotaSources {
  readonly clock: Clock;
  readonly limits: StoreLimits;
  readonly count: () => Promise<Usage>;
  readonly roomBytes: () => number;
}

/** Recounts the store every few minutes and adds this instance's writes in between, so writers share no counter. */
export class Quota {
  readonly #sources: QuotaSources;
  #byOwner: Usage = new Map();
  #totalBytes = 0;
  #countedAtMs = -Infinity;
  #deletedSince = false;
  #counting: Promise<void> | undefined;

  constructor(sources: QuotaSources) {
    this.#sources = sources;
  }

  /** Refuses, with the cause, if that many more bytes would not fit. Nothing is ever deleted to make room. */
  async check(owner: string, moreBytes: number): Promise<void> {
    if (moreBytes > this.#sources.roomBytes()) throw refusal("the server's disk is full");
    const beforeRefusalMs = this.#deletedSince ? 0 : RECOUNT_BEFORE_REFUSAL_MS;
    const maxAgeMs = this.#excess(owner, moreBytes) ? beforeRefusalMs : RECOUNT_EVERY_MS;
    if (this.#sources.clock.nowMs() - this.#countedAtMs >= maxAgeMs) {
      this.#counting ??= this.#count().finally(() => {
        this.#counting = undefined;
      });
      await this.#counting;
    }
    const excess = this.#excess(owner, moreBytes);
    if (excess) throw refusal(excess);
  }

  add(owner: string, bytes: number): void {
    addUsage(this.#byOwner, owner, bytes);
    this.#totalBytes += bytes;
  }

  /** Makes it count again before it next refuses anything. */
  noteDeletion(): void {
    this.#deletedSince = true;
  }

  #excess(owner: string, moreBytes: number): string | undefined {
    const { ownerFileBytes, totalFileBytes } = this.#sources.limits;
    if ((this.#byOwner.get(owner) ?? 0) + moreBytes > ownerFileBytes) {
      return `the files and logs of ${owner} would be over ${ownerFileBytes} bytes`;
    }
    if (this.#totalBytes + moreBytes > totalFileBytes) {
      return `all files and logs would be over ${totalFileBytes} bytes`;
    }
  }

  async #count(): Promise<void> {
    this.#deletedSince = false;
    this.#byOwner = await this.#sources.count();
    this.#totalBytes = this.#byOwner.values().reduce((sum, bytes) => sum + bytes, 0);
    this.#countedAtMs = this.#sources.clock.nowMs();
  }
}

function refusal(cause: string): Refusal {
  return new Refusal("limit-exceeded", `Cannot store more: ${cause}. "heddle purge" deletes a job's results`);
}
