import {
  type ApplicationReport,
  type ApplicationState,
  type ChangeSet,
  type ContainerRecord,
  defineTable,
  type FinalStatus,
  isChangeOf,
  type Mutable,
} from "../../../engine/host.ts";
import type { Database, Write } from "../kv/database.ts";
import { type ArchivedSummary, summaryOf } from "./summary.ts";
import { type EndedQuery, readEnded } from "./ended_containers.ts";
import { StoreDamaged, unlessDamaged } from "../errors.ts";
import { decodeDocument, encodeDocument } from "../kv/format.ts";
import { ARCHIVE } from "../kv/keys.ts";
import type { Item, Key } from "../kv/kv.ts";

/** An archived application's row in the index. The index stays in memory, so a query reads only what it returns. */
export interface ArchivedRecord {
  /** The application's id. */
  readonly id: number;
  /** Who submitted it. */
  readonly user: string;
  /** The full path. */
  readonly queue: string;
  /** Its last state. */
  readonly state: ApplicationState;
  /** How it turned out. */
  readonly finalStatus: FinalStatus;
  /** Wall time. */
  readonly startedAt: number;
  /** Wall time. */
  readonly endedAt: number;
  /** Two instances may archive it at once; this names the copy that counts, and how many values its two parts have. */
  readonly copy: readonly [name: string, summaryValues: number, detailValues: number];
  /** Set if containers of it are known to be stored apart from that copy. */
  readonly paged?: true;
  /** What its logs and outputs take; 0 once they are gone. */
  readonly blobBytes: number;
  /** Why they are gone. */
  readonly resultsGone?: "expired" | "deleted";
  /** The applications that it completes, for a later one that takes its outputs. */
  readonly rerunOf?: readonly number[];
}

/** Applications that have ended and left memory. */
export interface Archive {
  /** All that is kept of one, if anything is. */
  get(id: number): Promise<ApplicationReport | undefined>;
  /** The summaries of those that are kept, in the order given. */
  summaries(ids: readonly number[]): Promise<ArchivedSummary[]>;
  /** Its containers that left memory before it did. Read them after those in memory, so that none is missed. */
  containers(id: number, query: EndedQuery): Promise<ContainerRecord[]>;
}

const PARTS = { summary: 1, detail: 2 } as const;
type Part = keyof typeof PARTS;

/** Counted as the length of the summaries' JSON. */
const CACHE_BYTES = 16_000_000;

/** The index of the archive, by application id. */
export const ARCHIVE_INDEX = defineTable<number, ArchivedRecord>("archived");

function keysOf({ id, copy }: ArchivedRecord, part: Part): Key[] {
  return Array.from({ length: copy[PARTS[part]] }, (_, at) => [ARCHIVE, id, copy[0], part, at]);
}

export function archivedKeys(record: ArchivedRecord): Key[] {
  return [...keysOf(record, "summary"), ...keysOf(record, "detail")];
}

/** What to write for an application, and the index row that then publishes it. */
export function prepareCopy(
  application: ApplicationReport,
  name: string,
  blobBytes: number,
): { record: ArchivedRecord; writes: Write[] } {
  const { id, user, queue, state, finalStatus, transitions, rerunOf } = application.record;
  const summary = encodeDocument(JSON.stringify(summaryOf(application)));
  const detail = encodeDocument(JSON.stringify(application));
  const times = { startedAt: transitions[0][1], endedAt: transitions.at(-1)![1] };
  const copy = [name, summary.length, detail.length] as const;
  const record: Mutable<ArchivedRecord> = { id, user, queue, state, finalStatus, ...times, copy, blobBytes };
  if (rerunOf) record.rerunOf = rerunOf;
  if (application.tallies.reduce((sum, { granted }) => sum + granted, 0) > application.containers.length) {
    record.paged = true;
  }
  const values = [...summary, ...detail];
  return { record, writes: archivedKeys(record).map((key, at) => [key, values[at]]) };
}

export class ArchiveReader implements Archive {
  readonly #database: Database;
  readonly #lookUp: (ids: readonly number[]) => Promise<ArchivedRecord[]>;
  /** Summaries never change, and monitoring asks for the same ones again and again. */
  readonly #cache = new Map<number, { summary: ArchivedSummary; bytes: number }>();
  #cachedBytes = 0;

  constructor(database: Database, lookUp: (ids: readonly number[]) => Promise<ArchivedRecord[]>) {
    this.#database = database;
    this.#lookUp = lookUp;
  }

  async get(id: number): Promise<ApplicationReport | undefined> {
    const [items] = await this.#read(await this.#lookUp([id]), "detail");
    return items && decodeDocument<ApplicationReport>(items);
  }

  async summaries(ids: readonly number[]): Promise<ArchivedSummary[]> {
    const found = new Map(ids.map((id) => [id, this.#cache.get(id)?.summary]));
    const records = await this.#lookUp(ids.filter((id) => !found.get(id)));
    for (let start = 0; start < records.length; start += 500) {
      for (const items of await this.#read(records.slice(start, start + 500), "summary")) {
        // One that is damaged must not fail every list. Reading it by itself names the damage.
        const summary = unlessDamaged(() => decodeDocument<ArchivedSummary>(items));
        if (!summary) continue;
        found.set(summary.record.id, summary);
        this.#remember(summary, JSON.stringify(summary).length);
      }
    }
    return ids.flatMap((id) => found.get(id) ?? []);
  }

  containers(id: number, query: EndedQuery): Promise<ContainerRecord[]> {
    return readEnded(this.#database, id, query);
  }

  /** Lets go of the summaries that a commit has dropped from the archive. */
  note(changes: ChangeSet): void {
    for (const change of changes) if (isChangeOf(change, ARCHIVE_INDEX) && !change.after) this.#forget(change.key);
  }

  /** Leaves out what has expired in the meantime. */
  async #read(records: readonly ArchivedRecord[], part: Part): Promise<Item[][]> {
    const items = await this.#database.getAll(records.flatMap((record) => keysOf(record, part)));
    const documents: Item[][] = [];
    let at = 0;
    for (const { id, copy } of records) {
      const values = items.slice(at, at + copy[PARTS[part]]);
      at += values.length;
      if (values.every((item) => item !== undefined)) {
        documents.push(values);
        continue;
      }
      // No application has the id 0, so asking for it makes the look-up read the head.
      const stillIndexed = (await this.#lookUp([id, 0])).length > 0;
      if (stillIndexed) throw new StoreDamaged(`Cannot read ${ARCHIVE}/${id} in the store: it is missing`);
    }
    return documents;
  }

  #remember(summary: ArchivedSummary, bytes: number): void {
    if (this.#cache.has(summary.record.id)) return;
    this.#cache.set(summary.record.id, { summary, bytes });
    this.#cachedBytes += bytes;
    for (const id of this.#cache.keys()) {
      if (this.#cachedBytes <= CACHE_BYTES) return;
      this.#forget(id);
    }
  }

  #forget(id: number): void {
    this.#cachedBytes -= this.#cache.get(id)?.bytes ?? 0;
    this.#cache.delete(id);
  }
}
