import type { Entry, RecordKey } from "../records/changes.ts";
import { parentsFirst } from "../state/recovery.ts";
import { KINDS, type RecordKind } from "./kinds.ts";

/** Holds records without scheduling them, so that a backup needs none of the server's plug-ins. */
export class RecordSet {
  /** The engine's kinds come first, in their order. */
  readonly #kinds = new Map(Object.keys(KINDS).map((name) => [name, new Map<RecordKey, object>()]));

  of<K extends RecordKey, R extends object>({ name }: RecordKind<K, R>): Map<K, R> {
    let records = this.#kinds.get(name);
    if (records === undefined) {
      records = new Map();
      this.#kinds.set(name, records);
    }
    return records as Map<K, R>;
  }

  apply(entries: Iterable<Entry>): void {
    for (const [name, key, record] of entries) {
      if (record) this.of({ name }).set(key, record);
      else this.of({ name }).delete(key);
    }
  }

  /** In an order that an engine accepts a few at a time. */
  entries(): Entry[] {
    return [...this.#kinds].flatMap(([name, records]) => {
      const entries = Array.from(records, ([key, record]): Entry => [name, key, record]);
      return name === KINDS.queue.name ? entries.sort(parentsFirst) : entries;
    });
  }
}
