/** Where a server keeps its database and its bytes: what `serve`, `up`, `backup` and `restore` agree on. */
import { dirname, join, resolve } from "node:path";
import { openKv } from "../server/store/kv/kv.ts";
import type { Command } from "./command.ts";
import { stateFolder } from "./state_folder.ts";

export interface StoreFlags {
  readonly data?: string;
  readonly kv?: string;
  readonly storage?: string;
}

export interface StorePlaces {
  readonly dataFolder: string;
  /** A file, or the URL of a `denokv` server. */
  readonly database: string;
  /** A folder, a bucket or `kv`. */
  readonly storage: string;
}

export function addStoreOptions(target: Command): Command {
  return target
    .option("--data <folder>", "the server's database, files and admin token (default: ~/.local/state/heddle/server)")
    .option("--kv <url>", "a denokv server, or a database file that several servers share")
    .option(
      "--storage <place>",
      "where files and logs go: a folder, s3://BUCKET/PREFIX or kv (default: HEDDLE_STORAGE; else the data folder, " +
        "or kv with --kv)",
    );
}

/** Servers that share a database do not share a data folder, so there the bytes go to the database by default. */
export function placesOf({ data, kv, storage }: StoreFlags): StorePlaces {
  const dataFolder = resolve(data ?? join(stateFolder(), "server"));
  const named = storage ?? (Deno.env.get("HEDDLE_STORAGE")?.trim() || undefined);
  const database = kv ?? join(dataFolder, "heddle.db");
  return { dataFolder, database, storage: named ?? (kv === undefined ? join(dataFolder, "storage") : "kv") };
}

export const isFile = (database: string): boolean => !/^(https?:\/\/|:memory:$)/i.test(database);

const infoOf = (path: string): Promise<Deno.FileInfo | undefined> => Deno.stat(path).catch(() => undefined);

/** SQLite takes an empty file for a new database, and would throw away the journal beside it. */
export async function requireNotEmptied(database: string): Promise<void> {
  if (!isFile(database) || (await infoOf(database))?.size !== 0) return;
  const fix = "Restore a backup into a new folder, or delete the file to start a new pool";
  throw new Error(`Cannot open ${database}: it has 0 bytes, so the pool that it held is lost. ${fix}.`);
}

/** Makes a database file if there is none. It is never seen empty, and SQLite gives its side files the same mode. */
export async function ensureDatabase(database: string): Promise<void> {
  await requireNotEmptied(database);
  if (!isFile(database) || await infoOf(database)) return;
  await Deno.mkdir(dirname(database), { recursive: true, mode: 0o700 });
  const fresh = `${database}.${crypto.randomUUID()}`;
  await Deno.writeFile(fresh, new Uint8Array(), { mode: 0o600 });
  try {
    (await openKv(fresh)).close();
    await Deno.link(fresh, database).catch((error) => {
      if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
    });
  } finally {
    for (const suffix of ["", "-wal", "-shm"]) await Deno.remove(fresh + suffix).catch(() => {});
  }
}

/** A pool that has lost its database must not start again as an empty one, without a word. */
export async function requireDatabaseBesideStorage({ dataFolder, database, storage }: StorePlaces): Promise<void> {
  if (storage !== join(dataFolder, "storage") || !isFile(database)) return;
  if (await infoOf(database) || !await infoOf(storage)) return;
  const fix = "Restore a backup into a new folder, or delete that one to start a new pool";
  throw new Error(`Cannot start: ${database} is gone, though ${storage} holds a pool's files. ${fix}.`);
}
