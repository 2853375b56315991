import { Refusal } from "../../../engine/host.ts";
import type { Database } from "../kv/database.ts";
import { messageOf, StoreUnavailable } from "../errors.ts";
import { decode, encode, frame, unframe } from "../kv/format.ts";
import { STORAGE } from "../kv/keys.ts";
import { type BytesKey, type BytesPrefix, type ByteStore, layered } from "./byte_store.ts";
import { KvBytes } from "./kv_bytes.ts";

/** A folder or a bucket. Names have `/` between their parts. */
export interface ObjectStorage {
  /** Says where it is, without any secret. */
  readonly location: string;
  put(name: string, bytes: Uint8Array): Promise<void>;
  get(name: string): Promise<Uint8Array | undefined>;
  /** Deletes everything below a name. */
  delete(name: string): Promise<void>;
  /** The next parts of the names below a name. */
  list(name: string): Promise<string[]>;
  roomBytes(): number;
}

/** In KV: which storage this pool's bytes are in. */
interface StorageRecord {
  /** Every name begins with it, so pools that share a bucket leave each other alone. */
  readonly pool: string;
  readonly location: string;
}

/** An object that shows the storage to be this pool's. */
const MARK = "pool";

class ObjectBytes implements ByteStore {
  readonly #storage: ObjectStorage;
  readonly #pool: string;

  constructor(storage: ObjectStorage, pool: string) {
    this.#storage = storage;
    this.#pool = pool;
  }

  put(key: BytesKey, bytes: Uint8Array): Promise<void> {
    return orUnavailable(this.#storage.put(this.#objectOf(key), frame(bytes)));
  }

  async get(key: BytesKey): Promise<Uint8Array | undefined> {
    const value = await orUnavailable(this.#storage.get(this.#objectOf(key)));
    return value && unframe({ key: [this.#objectOf(key)], value, versionstamp: "" });
  }

  delete(prefix: BytesPrefix): Promise<void> {
    return orUnavailable(this.#storage.delete([this.#pool, ...prefix].join("/")));
  }

  async applications(known: ReadonlySet<number>): Promise<number[]> {
    const names = await orUnavailable(this.#storage.list(this.#pool));
    return names.filter((name) => /^\d+$/.test(name)).map(Number).filter((app) => !known.has(app));
  }

  uploads(): Promise<string[]> {
    return orUnavailable(this.#storage.list(`${this.#pool}/0/file`));
  }

  roomBytes(): number {
    return this.#storage.roomBytes();
  }

  #objectOf([app, kind, name, part = 0]: BytesKey): string {
    return [this.#pool, app, kind, name, part].join("/");
  }
}

/** Turns a failure of the storage into one that callers retry. */
function orUnavailable<T>(call: Promise<T>): Promise<T> {
  return call.catch((cause) => {
    if (cause instanceof Refusal) throw cause;
    throw new StoreUnavailable(`Cannot reach the storage: ${messageOf(cause)}`, { cause });
  });
}

async function readRecord(database: Database): Promise<StorageRecord | undefined> {
  const [item] = await database.get(STORAGE);
  return item && decode<StorageRecord>(item);
}

/** From here on the pool's new bytes go to this storage. Another instance may get there first. */
async function adopt(database: Database, storage: ObjectStorage, pool: string): Promise<StorageRecord> {
  const record: StorageRecord = { pool, location: storage.location };
  await orUnavailable(storage.put(`${pool}/${MARK}`, encode(record)));
  const won = await database.swap(STORAGE, null, encode(record)) !== null;
  if (won) return record;
  await orUnavailable(storage.delete(pool));
  return (await readRecord(database))!;
}

/**
 * Opens the pool's bytes, in KV if it has no storage. A pool that has used a folder or a bucket opens with no other, since
 * its results would seem to be gone. Without `newName`, nothing is written.
 */
export async function openBytes(database: Database, storage?: ObjectStorage, newName?: string): Promise<ByteStore> {
  const record = await readRecord(database) ??
    (storage && newName ? await adopt(database, storage, newName) : undefined);
  if (!record) return new KvBytes(database);
  if (!storage || !await orUnavailable(storage.get(`${record.pool}/${MARK}`))) {
    const found = storage ? `${storage.location} does not hold them` : "no storage is named";
    const fix = "name it with --storage or HEDDLE_STORAGE";
    throw new Error(`Cannot open the pool's files and logs: they were put in ${record.location}, and ${found}; ${fix}`);
  }
  return layered(new ObjectBytes(storage, record.pool), new KvBytes(database));
}
