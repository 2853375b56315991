/** What leaves the archive. The index changes first; values that a crash then strands are found by the sweep. */
import type { Core } from "../../engine/core.ts";
import type { Launch } from "../../engine/inputs.ts";
import { archivedKeys, type ArchivedRecord, archiveIndex } from "./archive.ts";
import type { ChoreContext } from "./chore_context.ts";
import type { Database } from "./database.ts";
import { ARCHIVE, BLOB, FILE, numbered } from "./keys.ts";
import type { StoreLimits } from "./limits.ts";
import { expireSubmissionKeys } from "./submissions.ts";

export interface Expired {
  readonly applications: readonly ArchivedRecord[];
  /** Applications whose logs and outputs go. */
  readonly blobs: readonly number[];
}

function isKept(core: Core, app: number): boolean {
  return core.state.applications.get(app) !== undefined || archiveIndex(core).get(app) !== undefined;
}

function hasBlobs(core: Core, app: number): boolean {
  return core.state.applications.get(app) !== undefined || (archiveIndex(core).get(app)?.blobBytes ?? 0) > 0;
}

/** Drops from the index what is past the limits, oldest first. */
export function expire(core: Core, limits: StoreLimits): Expired {
  const index = archiveIndex(core);
  const newestFirst = Array.from(index.values()).sort((a, b) => b.endedAt - a.endedAt || b.id - a.id);
  const applications: ArchivedRecord[] = [];
  const blobs: number[] = [];
  let blobBytes = 0;
  for (const [rank, record] of newestFirst.entries()) {
    blobBytes += record.blobBytes;
    const goes = rank >= limits.archivedApplications || core.state.wallMs - record.endedAt > limits.archiveLifetimeMs;
    if (goes) {
      index.delete(record.id);
      applications.push(record);
    }
    if (record.blobBytes === 0 || !(goes || blobBytes > limits.archivedBlobBytes)) continue;
    blobs.push(record.id);
    if (!goes) index.put(record.id, { ...record, blobBytes: 0 });
  }
  expireSubmissionKeys(core, (app) => isKept(core, app));
  return { applications, blobs };
}

export async function deleteExpired(database: Database, { applications, blobs }: Expired): Promise<void> {
  await database.deleteAll(applications.flatMap(archivedKeys));
  for (const app of blobs) {
    await database.deleteRange(numbered(FILE, app, app + 1));
    await database.deleteRange(numbered(BLOB, app, app + 1));
  }
}

/** Deletes values of applications that are not kept, with one read for each run of ids that are not. */
export async function deleteOrphans({ database, read }: ChoreContext): Promise<void> {
  for (const [family, keeps] of [[ARCHIVE, isKept], [FILE, hasBlobs], [BLOB, hasBlobs]] as const) {
    const kept = await read((core) => {
      const records = [
        ...archiveIndex(core).values(),
        ...Array.from(core.state.applications.values(), ({ record }) => record),
      ];
      return new Set(records.map(({ id }) => id).filter((id) => keeps(core, id)));
    });
    for (let from = 1;; from++) {
      while (kept.has(from)) from++;
      const [item] = await database.list(numbered(family, from, Infinity), 1);
      if (!item) break;
      const app = from = item.key[1] as number;
      // It may have been submitted since.
      if (kept.has(app) || await read((core) => keeps(core, app))) continue;
      await database.deleteRange(numbered(family, app, app + 1));
    }
  }
}

/** The ids of the files that applications may still launch with. */
export function filesInUse(core: Core): Set<string> {
  const ids = new Set<string>();
  const add = (launch: Launch | undefined): void => launch?.files?.forEach(({ id }) => ids.add(id));
  for (const app of core.state.applications.values()) {
    if (app.over) continue;
    add(app.record.master?.launch);
    for (const ask of app.allAsks) add(ask.record.launch);
    for (const container of [...app.containers, ...app.ended]) add(container.record.launch);
  }
  return ids;
}
