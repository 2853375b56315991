/** The log: one entry for each change set, published by the move of the head. */
import type { ChangeSet, Entry } from "../../../engine/host.ts";
import { type Database, inOperations, type Write } from "../kv/database.ts";
import { StoreDamaged } from "../errors.ts";
import { decode, decodeDocument, encode, encodeDocument } from "../kv/format.ts";
import { HEAD, LOG, numbered } from "../kv/keys.ts";
import type { Item } from "../kv/kv.ts";
import { type Packed, Packer, unpack } from "../kv/packing.ts";

export interface Head {
  /** Of the last entry; 0 in an empty store. */
  readonly sequence: number;
  /** The service clock at that commit. */
  readonly clockMs: number;
  /** What all entries so far cost to replay, which decides when a snapshot is due. */
  readonly logBytes: number;
}

export const EMPTY_HEAD: Head = { sequence: 0, clockMs: 0, logBytes: 0 };

interface EntryHeader {
  /** Unique to one run of one batch, so that its sender can tell whether it won. */
  readonly batch: string;
  readonly wallMs: number;
}

export interface LogEntry extends EntryHeader {
  readonly entries: readonly Entry[];
}

type StoredEntry = EntryHeader & Packed;

const unpacked = (stored: StoredEntry): LogEntry => ({
  batch: stored.batch,
  wallMs: stored.wallMs,
  entries: unpack(stored),
});

/** Stands in for an entry that needs more than one value. */
interface MultipartEntry {
  readonly batch: string;
  readonly parts: number;
}

/** What reading one more key costs, in bytes of JSON parsed. */
const ENTRY_OVERHEAD_BYTES = 1_000;

/** Most entries are small. At worst a page is 32 MB. */
const PAGE_ITEMS = 500;

export interface PreparedEntry {
  readonly head: Head;
  /** Parts that do not fit beside the head. They go first, and nobody reads them until the head has moved. */
  readonly early: readonly Write[];
  readonly last: readonly Write[];
}

export function prepareEntry(previous: Head, clockMs: number, entry: EntryHeader, changes: ChangeSet): PreparedEntry {
  const sequence = previous.sequence + 1;
  const packer = new Packer();
  for (const { kind, key, after } of changes) packer.add(kind, key, after);
  const { json, weight } = packer.finish(entry);
  const head = { ...previous, sequence, clockMs, logBytes: previous.logBytes + weight + ENTRY_OVERHEAD_BYTES };
  const frames = encodeDocument(json);
  const publish = (value: Uint8Array): Write[] => [[[LOG, sequence], value], [HEAD, encode(head)]];
  if (frames.length === 1) return { head, early: [], last: publish(frames[0]) };
  const groups = inOperations(frames.map((value, part) => [[LOG, sequence, entry.batch, part], value]));
  const multipart: MultipartEntry = { batch: entry.batch, parts: frames.length };
  return { head, last: [...groups.at(-1)!, ...publish(encode(multipart))], early: groups.slice(0, -1).flat() };
}

/** Reads the log from `first` on before the head is known, which saves a far instance a round trip. */
export function readAhead(database: Database, first: number): Promise<Item[]> {
  return database.list(numbered(LOG, first, Infinity), PAGE_ITEMS);
}

/** Yields the entries from `first` to `last`, and throws StoreDamaged at one that is missing or damaged. */
export async function* readLog(
  database: Database,
  first: number,
  last: number,
  ahead: Item[] = [],
): AsyncGenerator<LogEntry> {
  let sequence = first;
  // What was read ahead may stop short, in which case the rest is read from the first entry that it lacks.
  for (const pages of [() => [ahead], () => database.pages(numbered(LOG, sequence, last + 1), PAGE_ITEMS)]) {
    if (sequence > last) return;
    let multipart: MultipartEntry | undefined;
    let parts: Item[] = [];
    for await (const page of pages()) {
      for (const item of page) {
        if (item.key[1] !== sequence) continue;
        if (item.key.length === 2) {
          const entry = decode<StoredEntry | MultipartEntry>(item);
          if ("parts" in entry) {
            multipart = entry;
            continue;
          }
          yield unpacked(entry);
        } else {
          // The other parts under this number are from batches that lost.
          if (item.key[2] !== multipart?.batch) continue;
          parts.push(item);
          if (parts.length < multipart.parts) continue;
          yield unpacked(decodeDocument<StoredEntry>(parts));
        }
        sequence++;
        if (sequence > last) return;
        multipart = undefined;
        parts = [];
      }
    }
  }
  throw new StoreDamaged(`Cannot read ${LOG}/${sequence} in the store: it is missing`);
}

/** Whose entry has this sequence; undefined once it has been trimmed. */
export async function readBatchName(database: Database, sequence: number, ahead: Item[]): Promise<string | undefined> {
  const known = ahead[0]?.key.length === 2 && ahead[0].key[1] === sequence;
  const [item] = known ? ahead : await database.get([LOG, sequence]);
  return item && decode<StoredEntry | MultipartEntry>(item).batch;
}
