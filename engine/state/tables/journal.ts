import type { Change, RecordKey } from "../../records/changes.ts";
import { emptyList } from "../../values/lists.ts";

/** A table as the journal and recovery see it. */
export interface RawTable {
  readonly kind: string;
  read(key: RecordKey): object | undefined;
  /** Puts or deletes a record that was decided elsewhere or earlier, so that it begins no change. */
  write(key: RecordKey, record: object | undefined): void;
  records(): Iterable<[RecordKey, object]>;
  clear(): void;
}

interface OpenChange extends Change {
  after: object | undefined;
}

/** The number of a record's change where it has none. */
export const NO_CHANGE = -1;

/**
 * Notes what each record was before it changed: the source of change sets and of undo. Changes are numbered, and a
 * table remembers each record's number, so that a record which is written many times in a step still has one change.
 */
export class Journal {
  /** Rises with every write. */
  writes = 0;
  /** Otherwise it serves only `atomically`, and every change set is empty. */
  keepsChanges = true;
  #changes = emptyList<OpenChange>();
  /** The number of the first of `#changes`. Lower ones have been taken. */
  #firstNumber = 0;
  /** Whether a record may be back as it was, which is no change. */
  #anyReverted = false;
  #replaying = 0;
  /** Every write within `atomically`, oldest first. */
  readonly #undoLog = emptyList<{ table: RawTable; key: RecordKey; before: object | undefined }>();
  #depth = 0;

  /** Rises whenever changes have been taken. */
  get firstNumber(): number {
    return this.#firstNumber;
  }

  /** The changes that have not been taken. Some may be back as they were. */
  get untaken(): readonly Change[] {
    return this.#changes;
  }

  /** `number` is what the last note of this record returned. */
  note(table: RawTable, key: RecordKey, number: number, before: object | undefined, after: object | undefined): number {
    this.writes++;
    if (this.#depth > 0 && this.#replaying === 0) this.#undoLog.push({ table, key, before });
    if (!this.keepsChanges) return NO_CHANGE;
    if (number >= this.#firstNumber) {
      const change = this.#changes[number - this.#firstNumber];
      change.after = after;
      if (after === change.before) this.#anyReverted = true;
      return number;
    }
    if (this.#replaying > 0) return NO_CHANGE;
    if (after === before) this.#anyReverted = true;
    this.#changes.push({ kind: table.kind, key, before, after });
    return this.#firstNumber + this.#changes.length - 1;
  }

  /** Writes that `work` makes begin no change, and cannot be undone. */
  replay(work: () => void): void {
    this.#replaying++;
    try {
      work();
    } finally {
      this.#replaying--;
    }
  }

  /** Runs `work`; if it throws, puts back whatever it wrote, newest first. */
  atomically<T>(work: () => T): T {
    const undoLog = this.#undoLog;
    const { length } = undoLog;
    this.#depth++;
    try {
      return work();
    } catch (error) {
      for (const { table, key, before } of undoLog.splice(length).reverse()) table.write(key, before);
      throw error;
    } finally {
      this.#depth--;
      // Setting the length would give up the log's room, which the next command needs again.
      while (this.#depth === 0 && undoLog.length > 0) undoLog.pop();
    }
  }

  take(): Change[] {
    const changes = this.#anyReverted ? this.#changes.filter(({ before, after }) => before !== after) : this.#changes;
    this.#firstNumber += this.#changes.length;
    this.#changes = emptyList();
    this.#anyReverted = false;
    return changes;
  }
}

/** The change numbers of records that have no entity to keep them in. It empties itself once the changes are taken. */
export class ChangeNumbers {
  readonly #journal: Journal;
  readonly #byKey = new Map<RecordKey, number>();
  #firstNumber = 0;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  get(key: RecordKey): number {
    const current = this.#firstNumber === this.#journal.firstNumber && this.#byKey.size > 0;
    return current ? this.#byKey.get(key) ?? NO_CHANGE : NO_CHANGE;
  }

  set(key: RecordKey, number: number): void {
    const { firstNumber } = this.#journal;
    if (number < firstNumber) return;
    if (this.#firstNumber !== firstNumber) this.#byKey.clear();
    this.#firstNumber = firstNumber;
    this.#byKey.set(key, number);
  }
}
