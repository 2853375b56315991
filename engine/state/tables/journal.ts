import { getOrCreate } from "../../values/lists.ts";
import type { Change, RecordKey } from "../../records/changes.ts";
import type { RawTable } from "./table.ts";

/** Notes what each record was before it changed: the source of undo and of change sets. */
export class Journal {
  /** Above zero while records are being put back, or while nobody will ask for the notes. */
  muted = 0;
  /** Rises with every change, noted or not. */
  writes = 0;
  readonly #tables: RawTable[] = [];
  readonly #keys: RecordKey[] = [];
  readonly #befores: (object | undefined)[] = [];

  get length(): number {
    return this.#keys.length;
  }

  note(table: RawTable, key: RecordKey, before: object | undefined): void {
    this.writes++;
    if (this.muted > 0) return;
    this.#tables.push(table);
    this.#keys.push(key);
    this.#befores.push(before);
  }

  /** Undoes the notes from `length` on, newest first. */
  rollBack(length: number): void {
    while (this.#keys.length > length) this.#tables.pop()!.write(this.#keys.pop()!, this.#befores.pop());
  }

  take(): Change[] {
    const changes: Change[] = [];
    const seen = new Map<RawTable, Set<RecordKey>>();
    for (let index = 0; index < this.#keys.length; index++) {
      const table = this.#tables[index];
      const key = this.#keys[index];
      const keys = getOrCreate(seen, table, newKeySet);
      if (keys.has(key)) continue;
      keys.add(key);
      const before = this.#befores[index];
      const after = table.read(key);
      if (before !== after) changes.push({ kind: table.kind, key, before, after });
    }
    this.discard();
    return changes;
  }

  discard(): void {
    this.#tables.length = this.#keys.length = this.#befores.length = 0;
  }
}

const newKeySet = (): Set<RecordKey> => new Set();
