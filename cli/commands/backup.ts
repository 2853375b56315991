import type { BackupSummary } from "../../server/store/backup/lines.ts";
import type { ObjectStorage } from "../../server/store/bytes/object_bytes.ts";
import { messageOf } from "../../server/store/errors.ts";
import { type Kv, openKv } from "../../server/store/kv/kv.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import {
  addStoreOptions,
  ensureDatabase,
  isFile,
  placesOf,
  requireNotEmptied,
  type StoreFlags,
  type StorePlaces,
} from "../data_folder.ts";
import { FAILURE } from "../exit.ts";
import { note, report } from "../output.ts";
import { counted } from "../text.ts";

function contentsOf({ sequence, records, values }: BackupSummary): string {
  return `commit ${sequence}: ${counted(records, "record")}, and ${
    counted(values, "value")
  } of archive, files and logs`;
}

async function withStore(places: StorePlaces, work: (kv: Kv, storage?: ObjectStorage) => Promise<void>): Promise<void> {
  const { openStorage } = await import("../../server/store/bytes/open_storage.ts");
  const storage = await openStorage(places.storage);
  const kv = await openKv(places.database);
  try {
    await work(kv, storage);
  } finally {
    kv.close();
  }
}

async function backUp(path: string, places: StorePlaces): Promise<BackupSummary> {
  const { backupLines } = await import("../../server/store/backup/write.ts");
  const { createWriteStream } = await import("node:fs");
  const { pipeline } = await import("node:stream/promises");
  const { createGzip } = await import("node:zlib");
  const location = places.database;
  await requireNotEmptied(location);
  const exists = (path: string): Promise<boolean> => Deno.lstat(path).then(() => true, () => false);
  if (isFile(location) && !await exists(location)) throw new Error(`Cannot back up ${location}: there is no such file`);
  if (await exists(path)) throw new Error(`Cannot write ${path}: it exists already`);
  // It holds users' commands and environments, and gets its name only once it is whole.
  const partial = `${path}.${Deno.pid}.partial`;
  await Deno.writeFile(partial, new Uint8Array(), { createNew: true, mode: 0o600 }).catch((error) => {
    throw new Error(`Cannot write ${path}: ${messageOf(error)}`);
  });
  try {
    let summary!: BackupSummary;
    await withStore(places, (kv, storage) => {
      const lines = backupLines(kv, storage, (made) => summary = made);
      return pipeline(lines, createGzip({ level: 1, chunkSize: 2 ** 20 }), createWriteStream(partial));
    });
    using written = await Deno.open(partial, { write: true });
    await written.sync();
    await Deno.rename(partial, path);
    return summary;
  } catch (error) {
    await Deno.remove(partial);
    throw error;
  }
}

async function* linesOf(path: string): AsyncGenerator<string> {
  const { readable } = await Deno.open(path);
  let begun = "";
  for await (const text of readable.pipeThrough(new DecompressionStream("gzip")).pipeThrough(new TextDecoderStream())) {
    const [first, ...others] = text.split("\n");
    begun += first;
    for (const next of others) {
      yield begun;
      begun = next;
    }
  }
}

async function restoreFrom(path: string, places: StorePlaces): Promise<BackupSummary> {
  const { checkBackup, restore } = await import("../../server/store/backup/restore.ts");
  const backup = await checkBackup(linesOf(path)).catch((error) => {
    const unreadable = error instanceof TypeError || error instanceof SyntaxError;
    throw unreadable ? new Error(`it is damaged, or not a backup of Heddle (${error.message})`) : error;
  });
  await ensureDatabase(places.database);
  await withStore(places, (kv, storage) => restore(kv, storage, backup, linesOf(path)));
  return backup.summary;
}

function noteDamage({ damaged = [] }: BackupSummary): void {
  for (const damage of damaged) note(`heddle: Not in the backup, being damaged: ${damage}.`);
}

export function backupCommand(): Command {
  const backup = reportCommand("backup <file>", "Copy the whole store to a file. Servers may keep running.", [
    "heddle backup heddle.backup",
    "heddle backup --kv http://127.0.0.1:4512 heddle.backup",
  ]);
  return addStoreOptions(backup).action(async (path: string, options: ReportOptions & StoreFlags) => {
    const summary = await backUp(path, placesOf(options));
    await report(options, summary, (made) => `Backed up ${contentsOf(made)}.`);
    noteDamage(summary);
    if (summary.damaged) Deno.exitCode = FAILURE;
  });
}

export function restoreCommand(): Command {
  const restore = reportCommand("restore <file>", "Fill a new store from a backup. Start the server afterwards.", [
    "heddle restore --data /var/lib/heddle heddle.backup",
  ]);
  return addStoreOptions(restore).action(async (path: string, options: ReportOptions & StoreFlags) => {
    const summary = await restoreFrom(path, placesOf(options)).catch((cause) => {
      throw new Error(`Cannot restore ${path}: ${messageOf(cause)}`, { cause });
    });
    await report(options, summary, (made) => `Restored ${contentsOf(made)}.`);
    noteDamage(summary);
  });
}
