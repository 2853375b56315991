/** Ended containers that have left memory before their application. They are stored in pages, by ranges of ids. */
import { type ContainerRecord, type HostedEngine, KINDS, succeeded } from "../../../engine/host.ts";
import type { MaintenanceContext } from "../maintenance/context.ts";
import type { Database, Write } from "../kv/database.ts";
import { decodeDocument, encodeDocument, isContinued } from "../kv/format.ts";
import { ARCHIVE } from "../kv/keys.ts";
import type { Item } from "../kv/kv.ts";
import { type Packed, Packer, unpack } from "../kv/packing.ts";

/** Takes the place of a copy's name in the archive's keys. */
export const ENDED = "ended";
const IDS_PER_RANGE = 1024;
/** Keeps the change set of one pass small, and still keeps up with the ends of the largest batches. */
const PASS_CONTAINERS = 8_000;
const OUTCOMES = ["failed", "succeeded"] as const;

export interface EndedQuery {
  readonly afterId: number;
  readonly count: number;
  readonly failedOnly: boolean;
}

export const hasFailed = ({ end }: ContainerRecord): boolean => end !== undefined && !succeeded(end);

const rangeOf = (id: number): number => Math.floor(id / IDS_PER_RANGE);

function encodePage(records: readonly ContainerRecord[]): Uint8Array[] {
  const packer = new Packer();
  for (const record of records) {
    packer.add(KINDS.container.name, record.id, record.launch ? { ...record, launch: undefined } : record);
  }
  return encodeDocument(packer.finish().json);
}

/** Before format 3, a page was a plain list. */
function decodePage(parts: readonly Item[]): ContainerRecord[] {
  const page = decodeDocument<Packed | ContainerRecord[]>(parts);
  return Array.isArray(page) ? page : unpack(page).map(([, , record]) => record as ContainerRecord);
}

/** Writes a copy, and only then commits their removal. Failures have pages of their own, so they are quick to list. */
export async function storeEnded(
  { database, newId, write }: MaintenanceContext,
  committed: HostedEngine,
): Promise<void> {
  const records = committed.containers.toForget(PASS_CONTAINERS);
  const name = newId();
  const writes: Write[] = [];
  for (const [app, ofApp] of Map.groupBy(records, ({ app }) => app)) {
    for (const [outcome, ofOutcome] of Map.groupBy(ofApp, (record) => hasFailed(record) ? "failed" : "succeeded")) {
      for (const [range, page] of Map.groupBy(ofOutcome, ({ id }) => rangeOf(id))) {
        encodePage(page).forEach((value, part) =>
          writes.push([[ARCHIVE, app, ENDED, outcome, range, name, part], value])
        );
      }
    }
  }
  await database.setAll(writes);
  await write((engine) => engine.containers.forget(records.map(({ id }) => id)));
}

/** At least the first `count` stored containers with ids above `afterId`, in no order and perhaps twice. */
export async function readEnded(
  database: Database,
  app: number,
  { afterId, count, failedOnly }: EndedQuery,
): Promise<ContainerRecord[]> {
  const outcomes = failedOnly ? OUTCOMES.slice(0, 1) : OUTCOMES;
  const reads = outcomes.map((outcome) => readPages(database, [ARCHIVE, app, ENDED, outcome], afterId, count));
  return (await Promise.all(reads)).flat();
}

async function readPages(
  database: Database,
  prefix: readonly (string | number)[],
  afterId: number,
  count: number,
): Promise<ContainerRecord[]> {
  const found = new Map<number, ContainerRecord>();
  let parts: Item[] = [];
  let range = rangeOf(afterId);
  for await (const items of database.pages({ start: [...prefix, range], end: [...prefix, Infinity] }, 50)) {
    for (const item of items) {
      if (item.key[prefix.length] !== range && found.size >= count) return [...found.values()];
      range = item.key[prefix.length] as number;
      // A page that a crash left unfinished has been written again under another name.
      if (item.key.at(-1) === 0) parts = [];
      parts.push(item);
      if (isContinued(item)) continue;
      for (const record of decodePage(parts)) {
        if (record.id > afterId) found.set(record.id, record);
      }
    }
  }
  return [...found.values()];
}
