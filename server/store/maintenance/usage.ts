/** What files and logs take, as KV describes them. */
import { LIMITS } from "../../../protocol/limits.ts";
import { ARCHIVE_INDEX } from "../archive/archive.ts";
import type { MaintenanceContext } from "./context.ts";
import type { Database } from "../kv/database.ts";
import { partsOf, type StoredFile, type Upload } from "../files/records.ts";
import { decodeIfIntact } from "../kv/format.ts";
import { below, FILE, numbered, UPLOAD } from "../kv/keys.ts";
import { addUsage, chargeFor, type Usage } from "../quota.ts";
import { type Extent, extentKey } from "../task_logs/records.ts";

async function* filesOf(database: Database, app: number): AsyncGenerator<StoredFile> {
  for await (const page of database.pages(numbered(FILE, app, app + 1), 1000)) {
    yield* page.flatMap((item) => decodeIfIntact<StoredFile>(item) ?? []);
  }
}

/** What each application's logs and outputs take. */
export async function resultBytes(database: Database, ids: readonly number[]): Promise<Map<number, number>> {
  const extents = await database.getAll(ids.map(extentKey));
  const bytes = new Map(ids.map((id, at) => [id, extents[at] ? decodeIfIntact<Extent>(extents[at])?.bytes ?? 1 : 0]));
  // Most applications have no file, and one read shows which is the next that has.
  let nextWithFiles = 0;
  for (const id of ids.toSorted((a, b) => a - b)) {
    if (id > nextWithFiles) {
      const [first] = await database.list(numbered(FILE, id, Infinity), 1);
      nextWithFiles = first ? first.key[1] as number : Infinity;
    }
    if (id !== nextWithFiles) continue;
    for await (const { sizeBytes } of filesOf(database, id)) bytes.set(id, bytes.get(id)! + chargeFor(sizeBytes));
  }
  return bytes;
}

/** The archive's index has the sums of its applications, so only uploads and applications in memory are read. */
export async function countUsage({ database, read }: Pick<MaintenanceContext, "database" | "read">): Promise<Usage> {
  const usage: Usage = new Map();
  const users = await read((engine) => {
    for (const { user, blobBytes } of engine.table(ARCHIVE_INDEX).values()) addUsage(usage, user, blobBytes);
    return new Map(engine.applications.list().map(({ id, user }) => [id, user]));
  });
  for (const [id, bytes] of await resultBytes(database, [...users.keys()])) addUsage(usage, users.get(id)!, bytes);
  for await (const { owner, sizeBytes } of filesOf(database, 0)) addUsage(usage, owner, chargeFor(sizeBytes));
  for await (const page of database.pages(below(UPLOAD))) {
    for (const upload of page.flatMap((item) => decodeIfIntact<Upload>(item) ?? [])) {
      if (upload.owner === undefined) continue;
      addUsage(usage, upload.owner, chargeFor((await partsOf(database, upload)).size * LIMITS.partBytes));
    }
  }
  return usage;
}
