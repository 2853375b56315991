/**
 * Entries as a JSON document, with containers as rows of numbers. Containers are nearly all that a busy pool stores,
 * and each is much like the one before it. So a row is a mask of the columns that differ from the last row's, followed
 * by the differences. Three containers granted to one ask on one node are `MASK,…,5,1,1,5,1,1`: a full row, and
 * twice "id and index rise by one". The columns' order is part of the format.
 */
import {
  type ContainerEnd,
  type ContainerRecord,
  type Entry,
  KINDS,
  type Mutable,
  type RecordKey,
} from "../../../engine/host.ts";

export interface Packed {
  /** A number stands for that many rows. */
  readonly entries: readonly (Entry | number)[];
  readonly rows?: readonly number[];
  /** What the columns that hold text point to. */
  readonly texts?: readonly string[];
}

export interface Document {
  readonly json: string;
  /** What it costs to read back, in bytes of plain JSON. */
  readonly weight: number;
}

const [ID, NODE, INDEX, ASK, APP, GRANTED_MS, GRANTED_AT, STATE, REVISION, SEEN] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
const [PARTS, ENDED_AT, ENDED_MS, STARTED_MS, CAUSE, EXIT_CODE, DIAGNOSTICS] = [10, 11, 12, 13, 14, 15, 16];
const [PEAK_MEMORY_MB, CPU_MS, ATTEMPT, LABEL, FAILURES] = [17, 18, 19, 20, 21];
const COLUMNS = 22;
/** The fields that every container has, and every end. */
const REQUIRED_FIELDS = 13;
const REQUIRED_END_FIELDS = 3;
/** The column `PARTS` has the bit of each optional column that counts, and this one unless the row is a deletion. */
const PRESENT = 1;
/** Larger numbers' differences might not be exact. */
const LARGEST = 2 ** 52;
const ROW_WEIGHT = 100;

const bit = (column: number): number => 1 << column;

function countFields(record: object): number {
  let count = 0;
  for (const _ in record) count++;
  return count;
}

export class Packer {
  /** As JSON. */
  readonly #entries: string[] = [];
  readonly #rows: number[] = [];
  /** Numbered in the order of their first use. */
  readonly #texts = new Map<string, number>();
  readonly #row = new Float64Array(COLUMNS);
  readonly #last = new Float64Array(COLUMNS);
  /** Rows since the last plain entry. */
  #run = 0;
  #weight = 0;

  get weight(): number {
    return this.#weight;
  }

  add(kind: string, key: RecordKey, record: object | undefined): void {
    if (kind === KINDS.container.name) {
      if (this.#fill(key as number, record as ContainerRecord | undefined) && this.#isExact()) return this.#addRow();
      this.#row.set(this.#last);
    }
    const json = JSON.stringify(record ? [kind, key, record] : [kind, key]);
    this.#endRun();
    this.#entries.push(json);
    this.#weight += json.length;
  }

  /** The document has the fields of `header` too. */
  finish(header: object = {}): Document {
    this.#endRun();
    const rows = this.#rows.length > 0 ? { rows: this.#rows, texts: [...this.#texts.keys()] } : undefined;
    const others = JSON.stringify({ ...header, ...rows }).slice(1, -1);
    return { json: `{${others}${others && ","}"entries":[${this.#entries.join()}]}`, weight: this.#weight };
  }

  /** Says whether the row holds all of the record. One with a rare field, or one from a later release, stays JSON. */
  #fill(id: number, record: ContainerRecord | undefined): boolean {
    const row = this.#row;
    row[ID] = id;
    row[PARTS] = record ? PRESENT : 0;
    if (record === undefined) return true;
    row[NODE] = this.#numberOf(record.node);
    row[INDEX] = record.index;
    row[ASK] = record.ask;
    row[APP] = record.app;
    row[GRANTED_MS] = record.grantedMs;
    row[GRANTED_AT] = record.grantedAt;
    row[STATE] = this.#numberOf(record.state);
    row[REVISION] = record.revision;
    row[SEEN] = record.seen;
    row[ATTEMPT] = record.attempt;
    row[LABEL] = this.#numberOf(record.label);
    row[FAILURES] = record.failures;
    const optional = this.#fillOptional(ENDED_AT, record.endedAt) +
      this.#fillOptional(ENDED_MS, record.endedMs) +
      this.#fillOptional(STARTED_MS, record.startedMs) +
      (record.end && this.#fillEnd(record.end) ? 1 : 0);
    return countFields(record) === REQUIRED_FIELDS + optional;
  }

  #fillEnd(end: ContainerEnd): boolean {
    this.#fillOptional(CAUSE, this.#numberOf(end.cause));
    this.#row[EXIT_CODE] = end.exitCode;
    this.#row[DIAGNOSTICS] = this.#numberOf(end.diagnostics);
    const optional = this.#fillOptional(PEAK_MEMORY_MB, end.peakMemoryMb) + this.#fillOptional(CPU_MS, end.cpuMs);
    return countFields(end) === REQUIRED_END_FIELDS + optional;
  }

  /** Gives the number of fields that it has filled. */
  #fillOptional(column: number, value: number | undefined): number {
    if (typeof value !== "number") return 0;
    this.#row[column] = value;
    this.#row[PARTS] |= bit(column);
    return 1;
  }

  /** What is no text gets no number, which makes the row inexact. */
  #numberOf(text: unknown): number {
    if (typeof text !== "string") return NaN;
    const known = this.#texts.get(text);
    if (known !== undefined) return known;
    this.#texts.set(text, this.#texts.size);
    this.#weight += text.length;
    return this.#texts.size - 1;
  }

  #isExact(): boolean {
    for (let column = 0; column < COLUMNS; column++) {
      const value = this.#row[column];
      if (Math.trunc(value) !== value || Math.abs(value) >= LARGEST) return false;
    }
    return true;
  }

  #addRow(): void {
    const row = this.#row;
    const last = this.#last;
    const maskAt = this.#rows.push(0) - 1;
    let mask = 0;
    for (let column = 0; column < COLUMNS; column++) {
      if (row[column] === last[column]) continue;
      mask |= bit(column);
      this.#rows.push(row[column] - last[column]);
      last[column] = row[column];
    }
    this.#rows[maskAt] = mask;
    this.#run++;
    this.#weight += ROW_WEIGHT;
  }

  #endRun(): void {
    if (this.#run > 0) this.#entries.push(String(this.#run));
    this.#run = 0;
  }
}

/** V8 keeps a number from a list of doubles in a box of its own, in every record, unless it is known to be small. */
const unboxed = (value: number): number => (value | 0) === value ? value | 0 : value;

function endOf(row: Float64Array, texts: readonly string[]): ContainerEnd {
  const end: Mutable<ContainerEnd> = {
    cause: texts[row[CAUSE]] as ContainerEnd["cause"],
    exitCode: unboxed(row[EXIT_CODE]),
    diagnostics: texts[row[DIAGNOSTICS]],
  };
  if (row[PARTS] & bit(PEAK_MEMORY_MB)) end.peakMemoryMb = unboxed(row[PEAK_MEMORY_MB]);
  if (row[PARTS] & bit(CPU_MS)) end.cpuMs = unboxed(row[CPU_MS]);
  return end;
}

function recordOf(row: Float64Array, texts: readonly string[]): ContainerRecord {
  const record: Mutable<ContainerRecord> = {
    id: unboxed(row[ID]),
    ask: unboxed(row[ASK]),
    app: unboxed(row[APP]),
    attempt: unboxed(row[ATTEMPT]),
    node: texts[row[NODE]],
    label: texts[row[LABEL]],
    index: unboxed(row[INDEX]),
    failures: unboxed(row[FAILURES]),
    state: texts[row[STATE]] as ContainerRecord["state"],
    grantedMs: unboxed(row[GRANTED_MS]),
    grantedAt: row[GRANTED_AT],
    revision: unboxed(row[REVISION]),
    seen: unboxed(row[SEEN]),
  };
  const parts = row[PARTS];
  if (parts & bit(STARTED_MS)) record.startedMs = unboxed(row[STARTED_MS]);
  if (parts & bit(CAUSE)) record.end = endOf(row, texts);
  if (parts & bit(ENDED_AT)) record.endedAt = row[ENDED_AT];
  if (parts & bit(ENDED_MS)) record.endedMs = unboxed(row[ENDED_MS]);
  return record;
}

export function unpack(packed: Packed): Entry[] {
  const { rows = [], texts = [] } = packed;
  const { name } = KINDS.container;
  const entries: Entry[] = [];
  const row = new Float64Array(COLUMNS);
  let at = 0;
  for (const item of packed.entries) {
    if (typeof item !== "number") {
      entries.push(item);
      continue;
    }
    for (let left = item; left > 0; left--) {
      const mask = rows[at++];
      for (let column = 0; column < COLUMNS; column++) if (mask & bit(column)) row[column] += rows[at++];
      const id = unboxed(row[ID]);
      entries.push(row[PARTS] & PRESENT ? [name, id, recordOf(row, texts)] : [name, id]);
    }
  }
  return entries;
}
