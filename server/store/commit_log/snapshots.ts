/** Snapshots: every record at one sequence, in slices. The catalog names the two that are kept. */
import type { Entry } from "../../../engine/host.ts";
import { type Database, inOperations, type Write } from "../kv/database.ts";
import { StoreDamaged } from "../errors.ts";
import { decode, decodeDocument, encodeDocument, isContinued } from "../kv/format.ts";
import { below, CATALOG, SNAPSHOT } from "../kv/keys.ts";
import type { Item, Operation } from "../kv/kv.ts";
import { type Document, type Packed, Packer, unpack } from "../kv/packing.ts";
import type { Head } from "./entries.ts";

export interface Snapshot {
  readonly id: string;
  /** The head that it shows the state at. */
  readonly head: Head;
  /** How many values it is stored in. */
  readonly values: number;
  /** The weight of its slices. */
  readonly bytes: number;
}

export interface Catalog {
  /** Newest first. */
  readonly kept: readonly Snapshot[];
  /** The one being written. Each of its values is written on condition that the catalog is unchanged. */
  readonly claim?: { readonly id: string; readonly sinceMs: number; readonly lifetimeMs: number };
}

export interface StoredCatalog {
  readonly catalog: Catalog;
  readonly versionstamp: string | null;
}

/** About 3 ms of work, after which the event loop gets its turn. */
const SLICE_BYTES = 400_000;

export function toCatalog(item: Item | undefined): StoredCatalog {
  return { catalog: item ? decode<Catalog>(item) : { kept: [] }, versionstamp: item?.versionstamp ?? null };
}

export async function readCatalog(database: Database): Promise<StoredCatalog> {
  return toCatalog((await database.get(CATALOG))[0]);
}

/** Yields documents that together hold all the entries. */
export function* sliceEntries(entries: Iterable<Entry>): Generator<Document> {
  let packer = new Packer();
  for (const [kind, key, record] of entries) {
    packer.add(kind, key, record);
    if (packer.weight < SLICE_BYTES) continue;
    yield packer.finish();
    packer = new Packer();
  }
  if (packer.weight > 0) yield packer.finish();
}

/** Before format 3, a slice was a plain list. */
function entriesOf(slice: Packed | Entry[]): Entry[] {
  return Array.isArray(slice) ? slice : unpack(slice);
}

/** Resolves to undefined if a check fails on the way. */
export async function writeSnapshot(
  database: Database,
  { id, head }: Pick<Snapshot, "id" | "head">,
  slices: Iterable<Document>,
  checks: Operation["checks"],
): Promise<Snapshot | undefined> {
  let values = 0;
  let bytes = 0;
  for (const { json, weight } of slices) {
    bytes += weight;
    const writes = encodeDocument(json).map((value, at): Write => [[SNAPSHOT, head.sequence, id, values + at], value]);
    values += writes.length;
    for (const sets of inOperations(writes)) {
      const versionstamp = await database.commit({ checks, sets });
      if (versionstamp === null) return undefined;
    }
  }
  return { id, head, values, bytes };
}

/** Yields its slices in order, and throws StoreDamaged unless all are there and intact. */
export async function* readSnapshot(database: Database, snapshot: Snapshot): AsyncGenerator<Entry[]> {
  const prefix = [SNAPSHOT, snapshot.head.sequence, snapshot.id];
  let values = 0;
  let slice: Item[] = [];
  reading: for await (const page of database.pages(below(...prefix))) {
    for (const item of page) {
      if (item.key[3] !== values) break reading;
      values++;
      slice.push(item);
      if (isContinued(item)) continue;
      yield entriesOf(decodeDocument(slice));
      slice = [];
    }
  }
  if (values !== snapshot.values || slice.length > 0) {
    throw new StoreDamaged(`Cannot read ${prefix.join("/")}/${values} in the store: it is missing or unsound`);
  }
}
