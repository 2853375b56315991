import { Core } from "../../../engine/core/core.ts";
import type { Entry, RecordKey } from "../../../engine/records/changes.ts";
import type { ClusterRecord } from "../../../engine/records/records.ts";
import { systemClock } from "../../../sdk/clock.ts";
import type { ArchivedRecord } from "../archive/archive.ts";
import { type ObjectStorage, openBytes } from "../bytes/object_bytes.ts";
import { Database } from "../kv/database.ts";
import { FORMAT } from "../kv/format.ts";
import type { Kv } from "../kv/kv.ts";
import { recover } from "../commit_log/recovery.ts";
import { sliceEntries } from "../commit_log/snapshots.ts";
import { Copier } from "./copier.ts";
import type { BackupSummary, Heading } from "./lines.ts";
import { RESTORED } from "./restored.ts";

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

const archivedIn = (records: Records): Map<RecordKey, ArchivedRecord> =>
  records.of("archived") as Map<RecordKey, ArchivedRecord>;

/** What retention has deleted during the copying may be in the backup in part, so it leaves the backup's index too. */
function dropExpired(records: Records, later: Records): void {
  const archived = archivedIn(records);
  for (const [app, record] of archived) {
    const now = archivedIn(later).get(app);
    if (!now) archived.delete(app);
    else if (now.resultsGone) archived.set(app, { ...record, blobBytes: 0, resultsGone: now.resultsGone });
  }
}

/** Yields the lines of a backup of one commit. It only reads, and servers may go on working meanwhile. */
export async function* backupLines(
  kv: Kv,
  storage: ObjectStorage | undefined,
  done: (summary: BackupSummary) => void,
): AsyncGenerator<string> {
  const database = new Database(kv, systemClock);
  const { core: records, head } = await recover(database, () => new Records());
  if (head.sequence === 0) throw new Error("Cannot back up the store: no server has used it");
  const archived = archivedIn(records);
  const copier = new Copier(database, await openBytes(database, storage), {
    cluster: (records.of("cluster").get(0) as ClusterRecord).id,
    archived,
    isKept: (app) => archived.has(app) || records.of("application").has(app),
  });
  yield JSON.stringify({ heddleBackup: FORMAT, head } satisfies Heading) + "\n";

  let values = 0;
  for await (const copy of copier.copies()) {
    values++;
    yield JSON.stringify(copy) + "\n";
  }
  dropExpired(records, (await recover(database, () => new Records())).core);

  records.apply([RESTORED]);
  const entries = records.entries();
  for (const slice of sliceEntries(entries)) yield slice + "\n";
  const damaged = copier.damaged.length > 0 ? copier.damaged : undefined;
  const summary = { sequence: head.sequence, records: entries.length, values, damaged };
  yield JSON.stringify({ end: summary }) + "\n";
  done(summary);
}
