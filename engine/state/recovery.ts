/** Putting records that were decided elsewhere or earlier: catching up, recovery and undo. */
import type { Entry, RecordKey } from "../records/changes.ts";
import { getOrCreate } from "../values/lists.ts";
import type { State } from "./state.ts";
import type { RawTable } from "./tables/journal.ts";
import { PlainTable } from "./tables/table.ts";

export function tableOf(state: State, kind: string): RawTable {
  return getOrCreate(state.tables, kind, () => new PlainTable(kind, state.journal));
}

/** Puts records before those that refer to them, and deletes them after. */
export function applyEntries(state: State, entries: Iterable<Entry>): void {
  const byTable = new Map<RawTable, Entry[]>();
  let kind: string | undefined;
  let list: Entry[] = [];
  for (const entry of entries) {
    if (entry[0] !== kind) list = getOrCreate(byTable, tableOf(state, entry[0]), () => []);
    kind = entry[0];
    list.push(entry);
  }
  byTable.get(state.queueRecords)?.sort(parentsFirst);
  const tables = [...state.tables.values()].filter((table) => byTable.has(table));
  for (const table of tables) {
    for (const entry of byTable.get(table)!) if (entry[2]) table.write(entry[1], entry[2]);
  }
  for (const table of tables.reverse()) {
    for (const entry of byTable.get(table)!.reverse()) if (!entry[2]) table.write(entry[1], undefined);
  }
  // A new configuration was indexed before the queue records that came with it.
  if (byTable.has(state.configs) && byTable.has(state.queueRecords)) state.reindex();
}

/** Every record, in an order that `applyEntries` accepts a few at a time. */
export function* allEntries(state: State): Iterable<Entry> {
  for (const table of state.tables.values()) {
    const { kind } = table;
    if (table === state.queueRecords) {
      yield* Array.from(table.records(), ([key, record]): Entry => [kind, key, record]).sort(parentsFirst);
    } else {
      for (const [key, record] of table.records()) yield [kind, key, record];
    }
  }
}

/** Takes the entries now, and gives them later. It holds them in a third of the memory that a list of them would take. */
export function holdEntries(entries: Iterable<Entry>): Iterable<Entry> {
  const kinds: { readonly kind: string; readonly keys: RecordKey[]; readonly records: object[] }[] = [];
  for (const [kind, key, record] of entries) {
    if (kinds.at(-1)?.kind !== kind) kinds.push({ kind, keys: [], records: [] });
    const { keys, records } = kinds.at(-1)!;
    keys.push(key);
    records.push(record!);
  }
  return kinds.values().flatMap(({ kind, keys, records }) =>
    keys.values().map((key, at): Entry => [kind, key, records[at]])
  );
}

export const parentsFirst = (a: Entry, b: Entry): number => String(a[1]).length - String(b[1]).length;
