import { KINDS, RecordSet } from "../../../engine/host.ts";
import { systemClock } from "../../../sdk/clock.ts";
import { ARCHIVE_INDEX } from "../archive/archive.ts";
import { type ObjectStorage, openBytes } from "../bytes/object_bytes.ts";
import { Database } from "../kv/database.ts";
import { FORMAT } from "../kv/format.ts";
import type { Kv } from "../kv/kv.ts";
import { recover } from "../commit_log/recovery.ts";
import { Copier } from "./copier.ts";
import type { BackupSummary, Header } from "./lines.ts";
import { restoreMark } from "./restored.ts";

const ENTRIES_PER_LINE = 100;

/** Whatever expired during the copy may be only partly in the backup, so it is marked as expired there too. */
function dropExpired(records: RecordSet, later: RecordSet): void {
  const archived = records.of(ARCHIVE_INDEX);
  for (const [app, record] of archived) {
    const now = later.of(ARCHIVE_INDEX).get(app);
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
  const { state: records, head } = await recover(database, () => new RecordSet());
  if (head.sequence === 0) throw new Error("Cannot back up the store: no server has used it");
  const copiedAt = systemClock.wallMs();
  const archived = records.of(ARCHIVE_INDEX);
  const copier = new Copier(database, await openBytes(database, storage), {
    cluster: records.of(KINDS.cluster).get(0)!.id,
    archived,
    isKept: (app) => archived.has(app) || records.of(KINDS.application).has(app),
    storedCharges: records.of(KINDS.ledger).get(0)?.stored ?? 0,
  });
  yield JSON.stringify({ heddleBackup: FORMAT, head } satisfies Header) + "\n";

  let values = 0;
  for await (const copy of copier.copies()) {
    values++;
    yield JSON.stringify(copy) + "\n";
  }
  dropExpired(records, (await recover(database, () => new RecordSet())).state);

  records.apply([restoreMark(copiedAt)]);
  const entries = records.entries();
  for (let at = 0; at < entries.length; at += ENTRIES_PER_LINE) {
    yield JSON.stringify(entries.slice(at, at + ENTRIES_PER_LINE)) + "\n";
  }
  const damaged = copier.damaged.length > 0 ? copier.damaged : undefined;
  const summary = { sequence: head.sequence, records: entries.length, values, damaged };
  yield JSON.stringify({ end: summary }) + "\n";
  done(summary);
}
