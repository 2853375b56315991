import type { Database } from "../kv/database.ts";
import { decode, encode } from "../kv/format.ts";
import { TURN } from "../kv/keys.ts";
import type { Item, Operation } from "../kv/kv.ts";

interface Claim {
  readonly owner: string;
  /** How long the others should wait for the owner's commit. */
  readonly lifetimeMs: number;
}

const MIN_LIFETIME_MS = 500;
const MAX_LIFETIME_MS = 5_000;
const POLL_MS = 10;

/**
 * A short lease on the next commit. An instance that keeps losing races takes it, so that one far from the database
 * does not starve. It is only about fairness: the check on the head alone keeps the log correct.
 */
export class Turn {
  readonly #database: Database;
  readonly #instanceId: string;
  #versionstamp: string | null = null;
  #claim: Claim | undefined;
  #firstSeenMs = 0;

  constructor(database: Database, instanceId: string) {
    this.#database = database;
    this.#instanceId = instanceId;
  }

  get held(): boolean {
    return this.#claim?.owner === this.#instanceId;
  }

  /** Whether another instance's claim stands. Clocks differ, so it is timed from when this one first saw it. */
  get taken(): boolean {
    if (!this.#claim || this.held) return false;
    return this.#database.clock.nowMs() - this.#firstSeenMs < this.#claim.lifetimeMs;
  }

  /** What every commit adds: it fails if somebody has claimed the turn since, and ends the claim that it knew. */
  get guard(): Required<Pick<Operation, "checks" | "deletes">> {
    return { checks: [[TURN, this.#versionstamp]], deletes: this.#claim ? [TURN] : [] };
  }

  see(item: Item | undefined): void {
    if ((item?.versionstamp ?? null) === this.#versionstamp) return;
    this.#versionstamp = item?.versionstamp ?? null;
    this.#claim = item && decode<Claim>(item);
    this.#firstSeenMs = this.#database.clock.nowMs();
  }

  /** Claims it for a batch whose last try took `tryMs`. With `force`, a claim made since the last look does not stop it. */
  async claim(tryMs: number, force: boolean): Promise<void> {
    const lifetimeMs = Math.ceil(Math.min(MAX_LIFETIME_MS, MIN_LIFETIME_MS + 3 * tryMs));
    const claim: Claim = { owner: this.#instanceId, lifetimeMs };
    await this.#database.commit({ checks: force ? [] : this.guard.checks, sets: [[TURN, encode(claim)]] });
  }

  /**
   * Gives up a claim that no commit has ended, because the batch came to change nothing. The key stays until the head
   * moves: were it absent again, a late copy of a commit that this claim had failed could still land.
   */
  async release(): Promise<void> {
    const nobody: Claim = { owner: "", lifetimeMs: 0 };
    const value = encode(nobody);
    const versionstamp = await this.#database.commit({ checks: this.guard.checks, sets: [[TURN, value]] });
    this.see(versionstamp === null ? undefined : { key: TURN, value, versionstamp });
  }

  /** Waits until the claim that stands now has ended or expired. */
  async waitUntilFree(): Promise<void> {
    const standing = this.#versionstamp;
    while (this.taken && this.#versionstamp === standing) {
      await this.#database.pause(POLL_MS);
      this.see((await this.#database.get(TURN))[0]);
    }
  }
}
