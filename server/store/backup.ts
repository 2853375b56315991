/** A backup is lines of JSON: a heading, the stored values of archive, files and logs, the state in slices, and an end. */
import { Buffer } from "node:buffer";
import { Core } from "../../engine/core.ts";
import type { Entry, RecordKey } from "../../engine/state/changes.ts";
import { systemClock } from "../../sdk/clock.ts";
import type { ArchivedRecord } from "./archive.ts";
import { Database } from "./database.ts";
import { FORMAT, unframe } from "./format.ts";
import { ARCHIVE, BLOB, FILE, numbered } from "./keys.ts";
import type { Key, Kv } from "./kv.ts";
import type { Head } from "./log.ts";
import { recover } from "./recovery.ts";
import { RESTORED } from "./restored.ts";
import { sliceEntries } from "./snapshots.ts";

export interface Heading {
  readonly heddleBackup: number;
  readonly head: Head;
}

export interface StoredValue {
  readonly key: Key;
  /** In base64. */
  readonly value: string;
}

export interface BackupSummary {
  /** The last commit that it holds. */
  readonly sequence: number;
  readonly records: number;
  readonly values: number;
}

/** Holds records without scheduling them, so that a backup needs none of the server's plug-ins. */
class Records {
  /** In the engine's order of kinds, in which a record comes after those that it refers to. */
  readonly #kinds = new Map(
    Array.from(new Core({}).state.tables.keys(), (kind) => [kind, new Map<RecordKey, object>()]),
  );

  of(kind: string): Map<RecordKey, object> {
    return this.#kinds.get(kind) ?? this.#kinds.set(kind, new Map()).get(kind)!;
  }

  apply(entries: readonly Entry[]): void {
    for (const [kind, key, record] of entries) {
      if (record) this.of(kind).set(key, record);
      else this.of(kind).delete(key);
    }
  }

  entries(): Entry[] {
    return [...this.#kinds].flatMap(([kind, records]) => {
      const entries = Array.from(records, ([key, record]): Entry => [kind, key, record]);
      return kind === "queue" ? entries.sort((a, b) => String(a[1]).length - String(b[1]).length) : entries;
    });
  }
}

/** Yields the lines of a backup of one commit. It only reads, and servers may go on working meanwhile. */
export async function* backupLines(kv: Kv, done: (summary: BackupSummary) => void): AsyncGenerator<string> {
  const database = new Database(kv, systemClock);
  const { core: records, head } = await recover(database, () => new Records());
  if (head.sequence === 0) throw new Error("Cannot back up the store: no server has used it");
  yield JSON.stringify({ heddleBackup: FORMAT, head } satisfies Heading) + "\n";

  const archived = records.of("archived") as Map<RecordKey, ArchivedRecord>;
  const copied = new Map<RecordKey, number>();
  let values = 0;
  // A file is described only after its chunks are stored, so descriptions are read first.
  for (const family of [ARCHIVE, FILE, BLOB]) {
    for await (const page of database.pages(numbered(family, 0, Infinity))) {
      for (const item of page) {
        const app = item.key[1];
        if (family === ARCHIVE) {
          if (archived.get(app)?.copy[0] !== item.key[2]) continue;
          copied.set(app, (copied.get(app) ?? 0) + 1);
        } else if (app !== 0 && !archived.has(app) && !records.of("application").has(app)) continue;
        unframe(item);
        values++;
        yield JSON.stringify({ key: item.key, value: Buffer.from(item.value).toString("base64") }) + "\n";
      }
    }
  }
  // What retention has deleted in the meantime leaves the index too.
  for (const [app, { copy }] of archived) if (copied.get(app) !== copy[1] + copy[2]) archived.delete(app);

  records.apply([RESTORED]);
  const entries = records.entries();
  for (const slice of sliceEntries(entries)) yield slice + "\n";
  const summary = { sequence: head.sequence, records: entries.length, values };
  yield JSON.stringify({ end: summary }) + "\n";
  done(summary);
}
