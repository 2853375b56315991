import type { KeyedStore } from "../../values/id_map.ts";
import type { Journal } from "./journal.ts";
import type { RecordKey } from "../../records/changes.ts";

/** Keeps the derived indexes in step with one kind of record. */
export interface Indexer<R, E> {
  keyOf(record: R): RecordKey;
  add(record: R): E;
  /** Called once the entity holds its new record. */
  update(entity: E, before: R): void;
  remove(entity: E): void;
}

/** A table as the journal and recovery see it. */
export interface RawTable {
  readonly kind: string;
  read(key: RecordKey): object | undefined;
  /** Puts or deletes without a note. */
  write(key: RecordKey, record: object | undefined): void;
  records(): Iterable<[RecordKey, object]>;
  clear(): void;
}

/** The records of one kind, each inside the entity that holds its indexes. Every change to the state passes here. */
export class Table<K extends RecordKey, R extends object, E extends { record: R }> implements RawTable {
  readonly kind: string;
  readonly #entities: KeyedStore<K, E>;
  readonly #journal: Journal;
  readonly #indexer: Indexer<R, E>;

  constructor(kind: string, journal: Journal, indexer: Indexer<R, E>, entities: KeyedStore<K, E>) {
    this.#entities = entities;
    this.kind = kind;
    this.#journal = journal;
    this.#indexer = indexer;
  }

  get size(): number {
    return this.#entities.size;
  }

  get(key: K): E | undefined {
    return this.#entities.get(key);
  }

  values(): IterableIterator<E> {
    return this.#entities.values();
  }

  /** For a key that is known to be new. */
  add(key: K, record: R): E {
    this.#journal.note(this, key, undefined);
    const entity = this.#indexer.add(record);
    this.#entities.set(key, entity);
    return entity;
  }

  update(key: K, entity: E, record: R): void {
    const before = entity.record;
    this.#journal.note(this, key, before);
    entity.record = record;
    this.#indexer.update(entity, before);
  }

  delete(key: K): void {
    const entity = this.#entities.get(key);
    if (entity === undefined) return;
    this.#journal.note(this, key, entity.record);
    this.#entities.delete(key);
    this.#indexer.remove(entity);
  }

  put(key: K, record: R): void {
    const entity = this.#entities.get(key);
    if (entity === undefined) this.add(key, record);
    else this.update(key, entity, record);
  }

  read(key: RecordKey): R | undefined {
    return this.#entities.get(key as K)?.record;
  }

  write(key: RecordKey, record: object | undefined): void {
    this.#journal.muted++;
    try {
      if (record === undefined) this.delete(key as K);
      else this.put(key as K, record as R);
    } finally {
      this.#journal.muted--;
    }
  }

  *records(): Iterable<[RecordKey, object]> {
    for (const { record } of this.#entities.values()) yield [this.#indexer.keyOf(record), record];
  }

  clear(): void {
    this.#entities.clear();
  }
}

/** Records that need no entity. `changed` hears of each put and deletion. */
export class PlainTable<R extends object> implements RawTable {
  readonly kind: string;
  readonly #stored = new Map<RecordKey, R>();
  readonly #journal: Journal;
  readonly #changed: ((before: R | undefined, after: R | undefined) => void) | undefined;

  constructor(kind: string, journal: Journal, changed?: (before: R | undefined, after: R | undefined) => void) {
    this.kind = kind;
    this.#journal = journal;
    this.#changed = changed;
  }

  get size(): number {
    return this.#stored.size;
  }

  get(key: RecordKey): R | undefined {
    return this.#stored.get(key);
  }

  values(): MapIterator<R> {
    return this.#stored.values();
  }

  put(key: RecordKey, record: R): void {
    this.#journal.note(this, key, this.#stored.get(key));
    this.write(key, record);
  }

  delete(key: RecordKey): void {
    if (!this.#stored.has(key)) return;
    this.#journal.note(this, key, this.#stored.get(key));
    this.write(key, undefined);
  }

  read(key: RecordKey): R | undefined {
    return this.#stored.get(key);
  }

  write(key: RecordKey, record: object | undefined): void {
    const before = this.#stored.get(key);
    if (record === undefined) this.#stored.delete(key);
    else this.#stored.set(key, record as R);
    this.#changed?.(before, record as R | undefined);
  }

  records(): Iterable<[RecordKey, R]> {
    return this.#stored.entries();
  }

  clear(): void {
    this.#stored.clear();
  }
}
