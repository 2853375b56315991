import type { RecordKey } from "../records/changes.ts";
import { tableOf } from "../state/recovery.ts";
import type { State } from "../state/state.ts";
import type { HostTable, RecordKind, TableDefinition } from "./kinds.ts";

/** Opens the host's tables. A kind has one definition, so its records have one type. */
export class HostTables {
  readonly #state: State;
  readonly #opened = new Map<string, { readonly definition: RecordKind; readonly table: unknown }>();

  constructor(state: State) {
    this.#state = state;
  }

  open<K extends RecordKey, R extends object>(definition: TableDefinition<K, R>): HostTable<K, R> {
    const { name } = definition;
    let opened = this.#opened.get(name);
    if (opened === undefined) {
      opened = { definition, table: tableOf(this.#state, name) };
      this.#opened.set(name, opened);
    }
    if (opened.definition !== definition) throw new Error(`Cannot open the table "${name}": it is defined twice`);
    return opened.table as HostTable<K, R>;
  }
}
