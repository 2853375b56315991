/** What leaves the archive. The index changes first; values that a crash then strands are found by the sweep. */
import { type HostedEngine, Refusal } from "../../../engine/host.ts";
import { ARCHIVE_INDEX, archivedKeys, type ArchivedRecord } from "../archive/archive.ts";
import type { MaintenanceContext } from "./context.ts";
import { parseFileId } from "../files/records.ts";
import { ARCHIVE, FILE, numbered } from "../kv/keys.ts";
import type { StoreLimits } from "../limits.ts";
import { numbersIn } from "../kv/scan.ts";
import { expireSubmissionKeys } from "../archive/submissions.ts";

export interface Expired {
  readonly applications: readonly ArchivedRecord[];
  /** Applications whose logs and outputs go. */
  readonly results: readonly number[];
}

function isKept(engine: HostedEngine, app: number): boolean {
  return engine.applications.has(app) || engine.table(ARCHIVE_INDEX).get(app) !== undefined;
}

function hasResults(engine: HostedEngine, app: number): boolean {
  return engine.applications.has(app) || (engine.table(ARCHIVE_INDEX).get(app)?.blobBytes ?? 0) > 0;
}

/**
 * Drops from the index what is past the limits, oldest first. An application whose results are within their lifetime, or
 * are needed by one that has not ended, stays whatever the limits, and does not count towards them.
 */
export function expire(engine: HostedEngine, limits: StoreLimits): Expired {
  const index = engine.table(ARCHIVE_INDEX);
  const ageMs = ({ endedAt }: ArchivedRecord): number => engine.wallMs - endedAt;
  const needed = resultsInUse(engine);
  const newestFirst = Array.from(index.values())
    .filter((record) => (record.blobBytes === 0 || ageMs(record) >= limits.resultLifetimeMs) && !needed.has(record.id))
    .sort((a, b) => b.endedAt - a.endedAt || b.id - a.id);
  const applications: ArchivedRecord[] = [];
  const results: number[] = [];
  let blobBytes = 0;
  for (const [rank, record] of newestFirst.entries()) {
    blobBytes += record.blobBytes;
    const dropped = rank >= limits.archivedApplications || ageMs(record) > limits.archiveLifetimeMs;
    if (dropped) {
      index.delete(record.id);
      applications.push(record);
    }
    if (record.blobBytes === 0 || !(dropped || blobBytes > limits.archivedBlobBytes)) continue;
    results.push(record.id);
    if (!dropped) index.put(record.id, { ...record, blobBytes: 0, resultsGone: "expired" });
  }
  expireSubmissionKeys(engine, (app) => isKept(engine, app));
  return { applications, results };
}

/** Ends an archived application's results before their time. */
export function markResultsDeleted(engine: HostedEngine, app: number): Expired {
  const record = engine.table(ARCHIVE_INDEX).get(app);
  if (resultsInUse(engine).has(app)) {
    throw new Refusal("conflict", "Cannot delete the results: an application that has not ended needs them");
  }
  if (record && !record.resultsGone) {
    engine.table(ARCHIVE_INDEX).put(app, { ...record, blobBytes: 0, resultsGone: "deleted" });
  }
  return { applications: [], results: [app] };
}

export async function deleteExpired(context: MaintenanceContext, { applications, results }: Expired): Promise<void> {
  await context.database.deleteAll(applications.flatMap(archivedKeys));
  for (const { id, paged } of applications) if (paged) await deleteArchived(context, id);
  for (const app of results) await deleteResults(context, app);
}

function deleteArchived({ database }: MaintenanceContext, app: number): Promise<void> {
  return database.deleteRange(numbered(ARCHIVE, app, app + 1));
}

async function deleteResults({ database, bytes, quota }: MaintenanceContext, app: number): Promise<void> {
  await database.deleteRange(numbered(FILE, app, app + 1));
  await bytes.delete([app]);
  quota.noteDeletion();
}

/** Deletes values and bytes of applications that are not kept. */
export async function deleteOrphans(context: MaintenanceContext): Promise<void> {
  const { database, bytes, read } = context;
  const idsWhere = (keeps: typeof isKept): Promise<Set<number>> =>
    read((engine) => {
      const ids = [...engine.table(ARCHIVE_INDEX).values(), ...engine.applications.list()].map(({ id }) => id);
      return new Set([0, ...ids.filter((id) => keeps(engine, id))]);
    });
  // Each is looked up again, since it may have been submitted since.
  for (const app of await numbersIn(database, ARCHIVE, await idsWhere(isKept))) {
    if (!await read((engine) => isKept(engine, app))) await deleteArchived(context, app);
  }
  const withResults = await idsWhere(hasResults);
  const withFiles = await numbersIn(database, FILE, withResults);
  const withBytes = await bytes.applications(withResults);
  for (const app of new Set([...withFiles, ...withBytes])) {
    if (!await read((engine) => hasResults(engine, app))) await deleteResults(context, app);
  }
}

/** Archived applications whose outputs an unfinished application of the same user names or is to get. */
function resultsInUse(engine: HostedEngine): Set<number> {
  const needed = engine.applications.outputsInUse();
  for (const [id, users] of engine.applications.filesInUse()) {
    const source = engine.table(ARCHIVE_INDEX).get(parseFileId(id)?.app ?? 0);
    if (source && users.has(source.user)) needed.add(source.id);
  }
  return needed;
}
