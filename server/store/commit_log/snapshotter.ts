import type { Entry } from "../../../engine/host.ts";
import type { Database } from "../kv/database.ts";
import { encode } from "../kv/format.ts";
import { CATALOG, LOG, numbered, SNAPSHOT } from "../kv/keys.ts";
import { EMPTY_HEAD, type Head } from "./entries.ts";
import { type Catalog, readCatalog, sliceEntries, type Snapshot, writeSnapshot } from "./snapshots.ts";

/** Within such a time of the last snapshot, the log must grow so many times as far before the next. */
const BUSY_FACTORS = [{ withinMs: 5_000, factor: 64 }, { withinMs: 30_000, factor: 8 }];
/** A start replays at most this much log for each byte of snapshot that it loads. */
const LOG_SHARE = 0.25;
const CLAIM_LIFETIME_MS = 30_000;
const MAX_CLAIM_MS = 3_600_000;

export interface Capture {
  readonly head: Head;
  readonly entries: Iterable<Entry>;
}

/** Decides when a snapshot is due, writes it while commits go on, and deletes what it makes unnecessary. */
export class Snapshotter {
  written = 0;
  /** As last read; it is read again before anything is decided. */
  catalog: Catalog = { kept: [] };
  /** Snapshots that failed to load here, and which the next one replaces. */
  readonly damaged = new Set<string>();
  readonly #database: Database;
  readonly #afterBytes: number;

  constructor(database: Database, afterBytes: number) {
    this.#database = database;
    this.#afterBytes = afterBytes;
  }

  isDue(head: Head): boolean {
    const { kept: [newest], claim } = this.catalog;
    if (claim && head.clockMs - claim.sinceMs < claim.lifetimeMs) return false;
    const since = newest?.head ?? EMPTY_HEAD;
    if (head.sequence <= since.sequence) return false;
    if (newest && this.damaged.has(newest.id)) return true;
    const factor = BUSY_FACTORS.find(({ withinMs }) => head.clockMs - since.clockMs < withinMs)?.factor ?? 1;
    return head.logBytes - since.logBytes >= Math.max(factor * this.#afterBytes, LOG_SHARE * (newest?.bytes ?? 0));
  }

  /** Takes a snapshot, unless another instance has done so or is at it. `capture` gives the committed state. */
  async take(id: string, latest: Head, capture: () => Promise<Capture>): Promise<void> {
    const { catalog, versionstamp } = await readCatalog(this.#database);
    this.catalog = catalog;
    if (!this.isDue(latest)) return;
    // A claim that ran out may have been too short for this state and this link.
    const lifetimeMs = Math.min(MAX_CLAIM_MS, catalog.claim ? 2 * catalog.claim.lifetimeMs : CLAIM_LIFETIME_MS);
    const claim = { id, sinceMs: latest.clockMs, lifetimeMs };
    const claimed = await this.#database.swap(CATALOG, versionstamp, encode({ ...catalog, claim }));
    if (claimed === null) return;

    const { head, entries } = await capture();
    const snapshot = await writeSnapshot(this.#database, { id, head }, sliceEntries(entries), [[CATALOG, claimed]]);
    if (!snapshot) return;
    const older = catalog.kept.find((kept) => !this.damaged.has(kept.id));
    const published: Catalog = { ...catalog, kept: older ? [snapshot, older] : [snapshot], claim: undefined };
    const swapped = await this.#database.swap(CATALOG, claimed, encode(published));
    if (swapped === null) return;
    this.catalog = published;
    this.written++;
    if (older) await this.#trim(snapshot, older);
  }

  /** Later snapshots and entries have higher sequences, so this is safe however late it runs. */
  async #trim(newest: Snapshot, older: Snapshot): Promise<void> {
    const firstKey = ({ head, id }: Snapshot): (string | number)[] => [SNAPSHOT, head.sequence, id];
    await this.#database.deleteRange({ start: [SNAPSHOT, 0], end: firstKey(older) });
    await this.#database.deleteRange({ start: [...firstKey(older), Infinity], end: firstKey(newest) });
    await this.#database.deleteRange(numbered(LOG, 0, older.head.sequence + 1));
  }
}
