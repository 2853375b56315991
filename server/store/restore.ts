import { Buffer } from "node:buffer";
import type { Entry } from "../../engine/state/changes.ts";
import { systemClock } from "../../sdk/clock.ts";
import type { BackupSummary, Heading, StoredValue } from "./backup.ts";
import { Database, type Write } from "./database.ts";
import { encode, FORMAT, unframe } from "./format.ts";
import { ARCHIVE, BLOB, CATALOG, FILE, HEAD } from "./keys.ts";
import type { Kv } from "./kv.ts";
import { writeSnapshot } from "./snapshots.ts";

type Line = Heading | StoredValue | Entry[] | { readonly end: BackupSummary };

const FAMILIES: readonly unknown[] = [ARCHIVE, FILE, BLOB];
const BATCH_BYTES = 4_000_000;

function toWrite({ key, value }: StoredValue): Write {
  if (!FAMILIES.includes(key[0])) throw new Error("it holds a key that no backup has");
  const bytes = new Uint8Array(Buffer.from(value, "base64"));
  unframe({ key, value: bytes, versionstamp: "" });
  return [key, bytes];
}

export interface CheckedBackup {
  readonly heading: Heading;
  readonly summary: BackupSummary;
  readonly slices: readonly string[];
}

/** Reads a backup to its end, so that a broken one is refused before anything is written. */
export async function checkBackup(lines: AsyncIterable<string>): Promise<CheckedBackup> {
  let heading: Heading | undefined;
  let summary: BackupSummary | undefined;
  const slices: string[] = [];
  let records = 0;
  let values = 0;
  for await (const text of lines) {
    if (!heading && !text.startsWith('{"heddleBackup":')) break;
    const line: Line = JSON.parse(text);
    if (Array.isArray(line)) {
      slices.push(text);
      records += line.length;
    } else if ("heddleBackup" in line) {
      heading = line;
      if (line.heddleBackup > FORMAT) throw new Error(`it has format ${line.heddleBackup}; upgrade Heddle`);
    } else if ("end" in line) {
      summary = line.end;
    } else {
      toWrite(line);
      values++;
    }
  }
  if (!heading) throw new Error("it is not a backup of Heddle");
  if (summary?.records !== records || summary.values !== values) throw new Error("it is incomplete");
  return { heading, summary, slices };
}

/** Fills an empty store. The head goes last, so a restore that breaks off can be run again. */
export async function restore(kv: Kv, backup: CheckedBackup, lines: AsyncIterable<string>): Promise<void> {
  const database = new Database(kv, systemClock);
  const inUse = new Error("the store is not empty; restore into a new one, before any server starts on it");
  if ((await database.get(HEAD, CATALOG)).some((item) => item !== undefined)) throw inUse;
  let writes: Write[] = [];
  let bytes = 0;
  for await (const text of lines) {
    if (!text.startsWith('{"key":')) continue;
    writes.push(toWrite(JSON.parse(text)));
    if ((bytes += text.length) < BATCH_BYTES) continue;
    await database.setAll(writes);
    writes = [];
    bytes = 0;
  }
  await database.setAll(writes);
  const { head } = backup.heading;
  const id = `restored.${crypto.randomUUID()}`;
  const snapshot = await writeSnapshot(database, { id, head }, backup.slices, [[HEAD, null]]);
  const withHead = { checks: [[HEAD, null] as const], sets: [[HEAD, encode(head)] as const] };
  if (!snapshot || await database.swap(CATALOG, null, encode({ kept: [snapshot] }), withHead) === null) throw inUse;
}
