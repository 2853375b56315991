import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import type { BackupSummary } from "../../server/store/backup.ts";
import { messageOf } from "../../server/store/errors.ts";
import { type Kv, openKv } from "../../server/store/kv.ts";
import { reportCommand, type ReportOptions } from "../command.ts";
import { report } from "../output.ts";
import { counted } from "../text.ts";
import { databaseIn, defaultDataFolder } from "./serve.ts";

interface StoreOptions extends ReportOptions {
  readonly data?: string;
  readonly kv?: string;
}

function addStoreOptions(target: Command): Command {
  return target
    .option("--data <folder>", "the server's data folder (default: ~/.local/state/heddle/server)")
    .option("--kv <url>", "the denokv server, Deno Deploy database or file that the server uses instead");
}

const locationOf = ({ kv, data }: StoreOptions): string => kv ?? databaseIn(resolve(data ?? defaultDataFolder()));
const isFile = (location: string): boolean => !/^https?:\/\//i.test(location);

function contentsOf({ sequence, records, values }: BackupSummary): string {
  return `commit ${sequence}: ${counted(records, "record")}, and ${
    counted(values, "value")
  } of archive, files and logs`;
}

async function withKv<T>(location: string, work: (kv: Kv) => Promise<T>): Promise<T> {
  const kv = await openKv(location);
  try {
    return await work(kv);
  } finally {
    kv.close();
  }
}

async function backUp(path: string, location: string): Promise<BackupSummary> {
  const { backupLines } = await import("../../server/store/backup.ts");
  const exists = (path: string): Promise<boolean> => Deno.lstat(path).then(() => true, () => false);
  if (isFile(location) && !await exists(location)) throw new Error(`Cannot back up ${location}: there is no such file`);
  if (await exists(path)) throw new Error(`Cannot write ${path}: it exists already`);
  // It holds users' commands and environments, and gets its name only once it is whole.
  const partial = `${path}.${Deno.pid}.partial`;
  const file = await Deno.open(partial, { write: true, createNew: true, mode: 0o600 }).catch((error) => {
    throw new Error(`Cannot write ${path}: ${messageOf(error)}`);
  });
  try {
    let summary!: BackupSummary;
    await withKv(location, (kv) =>
      ReadableStream.from(backupLines(kv, (made) => summary = made))
        .pipeThrough(new TextEncoderStream())
        .pipeThrough(new CompressionStream("gzip"))
        .pipeTo(file.writable));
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

async function restoreFrom(path: string, location: string): Promise<BackupSummary> {
  const { checkBackup, restore } = await import("../../server/store/restore.ts");
  const backup = await checkBackup(linesOf(path)).catch((error) => {
    const unreadable = error instanceof TypeError || error instanceof SyntaxError;
    throw unreadable ? new Error(`it is damaged, or not a backup of Heddle (${error.message})`) : error;
  });
  if (isFile(location)) {
    await Deno.mkdir(dirname(location), { recursive: true, mode: 0o700 });
    (await Deno.open(location, { append: true, create: true, mode: 0o600 })).close();
  }
  await withKv(location, (kv) => restore(kv, backup, linesOf(path)));
  return backup.summary;
}

export function backupCommand(): Command {
  const backup = reportCommand("backup <file>", "Copy the whole store to a file. Servers may keep running.", [
    "heddle backup heddle.backup",
    "heddle backup --kv http://127.0.0.1:4512 heddle.backup",
  ]);
  return addStoreOptions(backup).action(async (path: string, options: StoreOptions) => {
    await report(options, await backUp(path, locationOf(options)), (made) => `Backed up ${contentsOf(made)}.`);
  });
}

export function restoreCommand(): Command {
  const restore = reportCommand("restore <file>", "Fill a new store from a backup. Start the server afterwards.", [
    "heddle restore --data /var/lib/heddle heddle.backup",
  ]);
  return addStoreOptions(restore).action(async (path: string, options: StoreOptions) => {
    const summary = await restoreFrom(path, locationOf(options)).catch((cause) => {
      throw new Error(`Cannot restore ${path}: ${messageOf(cause)}`, { cause });
    });
    await report(options, summary, (made) => `Restored ${contentsOf(made)}.`);
  });
}
