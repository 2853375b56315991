import type { KeyedStore } from "../../values/lists.ts";
import { ChangeNumbers, type Journal, type RawTable } from "./journal.ts";
import type { RecordKey } from "../../records/changes.ts";

/** Keeps the derived indexes in step with one kind of record. */
export interface Indexer<R, E> {
  keyOf(record: R): RecordKey;
  add(record: R): E;
  /** Called once the entity holds its new record. */
  update(entity: E, before: R): void;
  remove(entity: E): void;
}

interface Entity<R> {
  record: R;
  /** What the journal calls its latest change. */
  changeNumber: number;
}

/** The records of one kind, each inside the entity that holds its indexes. Every change to the state passes here. */
export class Table<K extends RecordKey, R extends object, E extends Entity<R>> implements RawTable {
  readonly kind: string;
  readonly #entities: KeyedStore<K, E>;
  readonly #journal: Journal;
  readonly #indexer: Indexer<R, E>;
  /** For the records whose entities have gone. */
  readonly #numbers: ChangeNumbers;

  constructor(kind: string, journal: Journal, indexer: Indexer<R, E>, entities: KeyedStore<K, E>) {
    this.#entities = entities;
    this.kind = kind;
    this.#journal = journal;
    this.#indexer = indexer;
    this.#numbers = new ChangeNumbers(journal);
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
    return this.insert(key, this.#indexer.add(record));
  }

  /** The same, for an entity that the caller has had indexed. */
  insert(key: K, entity: E): E {
    entity.changeNumber = this.#journal.note(this, key, this.#numbers.get(key), undefined, entity.record);
    this.#entities.set(key, entity);
    return entity;
  }

  /** Takes the entity as the view shows it, since this is the one place that may replace its record. */
  update(key: K, viewed: { readonly record: R }, record: R): void {
    const entity = viewed as E;
    const before = entity.record;
    entity.changeNumber = this.#journal.note(this, key, entity.changeNumber, before, record);
    entity.record = record;
    this.#indexer.update(entity, before);
  }

  delete(key: K): void {
    const entity = this.#entities.get(key);
    if (entity === undefined) return;
    this.#numbers.set(key, this.#journal.note(this, key, entity.changeNumber, entity.record, undefined));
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
    this.#journal.replay(() => record === undefined ? this.delete(key as K) : this.put(key as K, record as R));
  }

  *records(): Iterable<[RecordKey, object]> {
    for (const { record } of this.#entities.values()) yield [this.#indexer.keyOf(record), record];
  }

  clear(): void {
    for (const { record, changeNumber } of this.#entities.values()) {
      this.#numbers.set(this.#indexer.keyOf(record), changeNumber);
    }
    this.#entities.clear();
  }
}

/** Records that need no entity. `changed` hears of each put and deletion. */
export class PlainTable<R extends object> implements RawTable {
  readonly kind: string;
  readonly #stored = new Map<RecordKey, R>();
  readonly #journal: Journal;
  readonly #numbers: ChangeNumbers;
  readonly #changed: ((before: R | undefined, after: R | undefined) => void) | undefined;

  constructor(kind: string, journal: Journal, changed?: (before: R | undefined, after: R | undefined) => void) {
    this.kind = kind;
    this.#journal = journal;
    this.#numbers = new ChangeNumbers(journal);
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
    this.#set(key, record);
  }

  delete(key: RecordKey): void {
    if (this.#stored.has(key)) this.#set(key, undefined);
  }

  read(key: RecordKey): R | undefined {
    return this.#stored.get(key);
  }

  write(key: RecordKey, record: object | undefined): void {
    this.#journal.replay(() => this.#set(key, record as R | undefined));
  }

  records(): Iterable<[RecordKey, R]> {
    return this.#stored.entries();
  }

  clear(): void {
    this.#stored.clear();
  }

  #set(key: RecordKey, record: R | undefined): void {
    const before = this.#stored.get(key);
    this.#numbers.set(key, this.#journal.note(this, key, this.#numbers.get(key), before, record));
    if (record === undefined) this.#stored.delete(key);
    else this.#stored.set(key, record);
    this.#changed?.(before, record);
  }
}
