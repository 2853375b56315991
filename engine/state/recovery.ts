/** Putting records that were decided elsewhere or earlier: catching up, recovery and undo. */
import type { Entry } from "../records/changes.ts";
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
  for (const entry of entries) {
    const table = tableOf(state, entry[0]);
    const list = byTable.get(table);
    if (list) list.push(entry);
    else byTable.set(table, [entry]);
  }
  byTable.get(state.queueRecords)?.sort(parentsFirst);
  const tables = [...state.tables.values()].filter((table) => byTable.has(table));
  for (const table of tables) {
    for (const [, key, record] of byTable.get(table)!) if (record) table.write(key, record);
  }
  for (const table of tables.reverse()) {
    for (const [, key, record] of byTable.get(table)!.reverse()) if (!record) table.write(key, undefined);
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

export const parentsFirst = (a: Entry, b: Entry): number => String(a[1]).length - String(b[1]).length;
