import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import type { Entry } from "../../../engine/host.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import { systemClock } from "../../../sdk/clock.ts";
import { type ObjectStorage, openBytes } from "../bytes/object_bytes.ts";
import { Database, type Write } from "../kv/database.ts";
import { encode, FORMAT, unframe } from "../kv/format.ts";
import { ARCHIVE, BLOB, CATALOG, FILE, HEAD, LEDGER } from "../kv/keys.ts";
import type { Kv } from "../kv/kv.ts";
import { limitsFor } from "../limits.ts";
import { Quota } from "../quota.ts";
import type { ResultContext } from "../result_context.ts";
import { sliceEntries, writeSnapshot } from "../commit_log/snapshots.ts";
import { appendPieces, readLogState } from "../task_logs/append.ts";
import { extentKey } from "../task_logs/records.ts";
import { decodeSegment } from "../task_logs/segment.ts";
import type { BackupSummary, Header, Line, StoredLog, StoredPart, StoredValue } from "./lines.ts";

const FAMILIES: readonly unknown[] = [ARCHIVE, LEDGER, FILE, BLOB];
const BATCH_BYTES = 4_000_000;

/** Parts become paths, so they must be what a server would have made. */
function isOurs(line: StoredValue | StoredPart | StoredLog): boolean {
  if ("key" in line) return FAMILIES.includes(line.key[0]);
  return "log" in line ? Number.isSafeInteger(line.log) : /^\d+,file,\w[\w.-]*,\d+$/.test(String(line.part));
}

/** A line's frame, and what is in it. */
function contentOf(line: StoredValue | StoredPart | StoredLog): { value: Uint8Array; payload: Uint8Array } {
  if (!isOurs(line)) throw new Error("it holds a key that no backup has");
  const value = new Uint8Array(Buffer.from(line.value, "base64"));
  const key = "key" in line ? line.key : "part" in line ? line.part : [line.log];
  return { value, payload: unframe({ key, value, versionstamp: "" }) };
}

export interface CheckedBackup {
  readonly header: Header;
  readonly summary: BackupSummary;
  readonly slices: readonly string[];
}

/** Reads a backup to its end, so that a broken one is refused before anything is written. */
export async function checkBackup(lines: AsyncIterable<string>): Promise<CheckedBackup> {
  let header: Header | undefined;
  let summary: BackupSummary | undefined;
  const slices: string[] = [];
  let records = 0;
  let values = 0;
  for await (const text of lines) {
    if (!header && !text.startsWith('{"heddleBackup":')) break;
    const line: Line = JSON.parse(text);
    if (Array.isArray(line)) {
      slices.push(text);
      records += line.length;
    } else if ("heddleBackup" in line) {
      header = line;
      if (line.heddleBackup > FORMAT) throw new Error(`it has format ${line.heddleBackup}; upgrade Heddle`);
    } else if ("end" in line) {
      summary = line.end;
    } else {
      contentOf(line);
      values++;
    }
  }
  if (!header) throw new Error("it is not a backup of Heddle");
  if (summary?.records !== records || summary.values !== values) throw new Error("it is incomplete");
  return { header, summary, slices };
}

function* entriesIn({ slices }: CheckedBackup): Generator<Entry> {
  for (const slice of slices) yield* JSON.parse(slice);
}

/** A backup is restored whole, whatever limits the pool will have. */
async function unlimited(database: Database, storage: ObjectStorage | undefined): Promise<ResultContext> {
  const newId = (): string => randomBytes(12).toString("hex");
  const limits = limitsFor(true, {
    logBytes: Number.MAX_SAFE_INTEGER,
    ownerFileBytes: Infinity,
    totalFileBytes: Infinity,
  });
  const count = (): Promise<Map<string, number>> => Promise.resolve(new Map());
  const quota = new Quota({ clock: database.clock, limits, count, roomBytes: () => Infinity });
  return { database, bytes: await openBytes(database, storage, newId()), quota, limits, newId, serviceMs: () => 0 };
}

async function restoreLog(context: ResultContext, line: StoredLog): Promise<void> {
  const { log: app, damaged } = line;
  const all = decodeSegment(contentOf(line).payload);
  for (let start = 0; start < all.length; start += LIMITS.logPiecesPerCall) {
    const pieces = all.slice(start, start + LIMITS.logPiecesPerCall);
    const state = await readLogState(context, app, [...new Set(pieces.map(({ container }) => container))]);
    await appendPieces(context, app, "", pieces, state);
  }
  if (damaged === undefined) return;
  const { extent } = await readLogState(context, app, []);
  await context.database.setAll([[extentKey(app), encode({ ...extent, damaged })]]);
}

/** Fills an empty store. The head goes last, so a restore that breaks off can be run again. */
export async function restore(
  kv: Kv,
  storage: ObjectStorage | undefined,
  backup: CheckedBackup,
  lines: AsyncIterable<string>,
): Promise<void> {
  const database = new Database(kv, systemClock);
  const inUse = new Error("the store is not empty; restore into a new one, before any server starts on it");
  if ((await database.get(HEAD, CATALOG)).some((item) => item !== undefined)) throw inUse;
  const context = await unlimited(database, storage);
  let writes: Write[] = [];
  let bytes = 0;
  for await (const text of lines) {
    if (text.startsWith("[")) continue;
    const line: Exclude<Line, unknown[]> = JSON.parse(text);
    if ("part" in line) await context.bytes.put(line.part, contentOf(line).payload);
    if ("log" in line) await restoreLog(context, line);
    if (!("key" in line)) continue;
    writes.push([line.key, contentOf(line).value]);
    bytes += text.length;
    if (bytes < BATCH_BYTES) continue;
    await database.setAll(writes);
    writes = [];
    bytes = 0;
  }
  await database.setAll(writes);
  const { head } = backup.header;
  const id = `restored.${crypto.randomUUID()}`;
  const snapshot = await writeSnapshot(database, { id, head }, sliceEntries(entriesIn(backup)), [[HEAD, null]]);
  const withHead = { checks: [[HEAD, null] as const], sets: [[HEAD, encode(head)] as const] };
  if (!snapshot) throw inUse;
  const published = await database.swap(CATALOG, null, encode({ kept: [snapshot] }), withHead);
  if (published === null) throw inUse;
}
