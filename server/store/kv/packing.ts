/**
 * Entries as a JSON document, with containers as rows of numbers. Containers are nearly all that a busy pool stores,
 * and each is much like the one before it. So a row is a mask of the columns that differ from the last row's, followed
 * by the differences. Three containers granted to one ask on one node are `MASK,…,5,1,1,5,1,1`: a full row, and
 * twice "id and index rise by one".
 */
import { type ContainerEnd, type ContainerRecord, type Entry, KINDS, type RecordKey } from "../../../engine/host.ts";

export interface Packed {
  /** A number stands for that many rows. */
  readonly entries: readonly (Entry | number)[];
  readonly rows?: readonly number[];
  /** What the columns for nodes, labels and states point to. */
  readonly names?: readonly string[];
  readonly ends?: readonly ContainerEnd[];
}

export interface Document {
  readonly json: string;
  /** What it costs to read back, in bytes of plain JSON. */
  readonly weight: number;
}

const [ID, NODE, INDEX, ASK, APP, GRANTED_MS, GRANTED_AT, STATE, REVISION, SEEN] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
const [PARTS, END, ENDED_AT, ENDED_MS, STARTED_MS, ATTEMPT, LABEL, FAILURES] = [10, 11, 12, 13, 14, 15, 16, 17];
const COLUMNS = 18;
/** The fields that every container has. */
const REQUIRED_FIELDS = 13;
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

/** Numbers texts in the order of their first use. */
class Dictionary {
  readonly #numbers = new Map<string, number>();
  bytes = 0;

  numberOf(text: string): number {
    const known = this.#numbers.get(text);
    if (known !== undefined) return known;
    this.#numbers.set(text, this.#numbers.size);
    this.bytes += text.length;
    return this.#numbers.size - 1;
  }

  get texts(): string[] {
    return [...this.#numbers.keys()];
  }
}

export class Packer {
  /** As JSON. */
  readonly #entries: string[] = [];
  readonly #rows: number[] = [];
  readonly #names = new Dictionary();
  readonly #ends = new Dictionary();
  readonly #row: number[] = new Array(COLUMNS).fill(0);
  readonly #last: number[] = new Array(COLUMNS).fill(0);
  /** Rows since the last plain entry. */
  #run = 0;
  #weight = 0;

  get weight(): number {
    return this.#weight + this.#names.bytes + this.#ends.bytes;
  }

  add(kind: string, key: RecordKey, record: object | undefined): void {
    if (kind === KINDS.container.name && this.#fill(key as number, record as ContainerRecord | undefined)) {
      return this.#addRow();
    }
    const json = JSON.stringify(record ? [kind, key, record] : [kind, key]);
    this.#endRun();
    this.#entries.push(json);
    this.#weight += json.length;
  }

  /** The document has the fields of `header` too. */
  finish(header: object = {}): Document {
    this.#endRun();
    const rows = this.#rows.length > 0 ? { rows: this.#rows, names: this.#names.texts } : undefined;
    const ends = this.#ends.bytes > 0 ? `"ends":[${this.#ends.texts.join()}],` : "";
    const others = JSON.stringify({ ...header, ...rows }).slice(1, -1);
    return { json: `{${others}${others && ","}${ends}"entries":[${this.#entries.join()}]}`, weight: this.weight };
  }

  /** Says whether the row holds all of the record. One with a rare field, or one from a later release, stays JSON. */
  #fill(id: number, record: ContainerRecord | undefined): boolean {
    const row = this.#row;
    row[ID] = id;
    row[PARTS] = 0;
    if (record === undefined) return this.#isExact();
    row[NODE] = this.#names.numberOf(record.node);
    row[INDEX] = record.index;
    row[ASK] = record.ask;
    row[APP] = record.app;
    row[GRANTED_MS] = record.grantedMs;
    row[GRANTED_AT] = record.grantedAt;
    row[STATE] = this.#names.numberOf(record.state);
    row[REVISION] = record.revision;
    row[SEEN] = record.seen;
    row[ATTEMPT] = record.attempt;
    row[LABEL] = this.#names.numberOf(record.label);
    row[FAILURES] = record.failures;
    row[PARTS] = PRESENT;
    const optional = this.#fillOptional(END, record.end && this.#ends.numberOf(JSON.stringify(record.end))) +
      this.#fillOptional(ENDED_AT, record.endedAt) +
      this.#fillOptional(ENDED_MS, record.endedMs) +
      this.#fillOptional(STARTED_MS, record.startedMs);
    return countFields(record) === REQUIRED_FIELDS + optional && this.#isExact();
  }

  /** Gives the number of fields that it has filled. */
  #fillOptional(column: number, value: number | undefined): number {
    if (value === undefined) return 0;
    this.#row[column] = value;
    this.#row[PARTS] |= bit(column);
    return 1;
  }

  #isExact(): boolean {
    return this.#row.every((value) => Number.isInteger(value) && Math.abs(value) < LARGEST);
  }

  #addRow(): void {
    const [row, last, rows] = [this.#row, this.#last, this.#rows];
    const maskAt = rows.push(0) - 1;
    for (let column = 0; column < COLUMNS; column++) {
      if (row[column] === last[column]) continue;
      rows[maskAt] |= bit(column);
      rows.push(row[column] - last[column]);
      last[column] = row[column];
    }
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

function recordOf(row: readonly number[], { names, ends }: Packed): ContainerRecord {
  const record: { -readonly [Field in keyof ContainerRecord]: ContainerRecord[Field] } = {
    id: unboxed(row[ID]),
    ask: unboxed(row[ASK]),
    app: unboxed(row[APP]),
    attempt: unboxed(row[ATTEMPT]),
    node: names![row[NODE]],
    label: names![row[LABEL]],
    index: unboxed(row[INDEX]),
    failures: unboxed(row[FAILURES]),
    state: names![row[STATE]] as ContainerRecord["state"],
    grantedMs: unboxed(row[GRANTED_MS]),
    grantedAt: row[GRANTED_AT],
    revision: unboxed(row[REVISION]),
    seen: unboxed(row[SEEN]),
  };
  const parts = row[PARTS];
  if (parts & bit(STARTED_MS)) record.startedMs = unboxed(row[STARTED_MS]);
  if (parts & bit(END)) record.end = ends![row[END]];
  if (parts & bit(ENDED_AT)) record.endedAt = row[ENDED_AT];
  if (parts & bit(ENDED_MS)) record.endedMs = unboxed(row[ENDED_MS]);
  return record;
}

export function unpack(packed: Packed): Entry[] {
  const { rows = [] } = packed;
  const { name } = KINDS.container;
  const entries: Entry[] = [];
  const row: number[] = new Array(COLUMNS).fill(0);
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
      entries.push(row[PARTS] & PRESENT ? [name, id, recordOf(row, packed)] : [name, id]);
    }
  }
  return entries;
}
