import type { Entry } from "../../../engine/host.ts";
import type { Database } from "../kv/database.ts";
import { NewerFormat, StoreDamaged } from "../errors.ts";
import { decode } from "../kv/format.ts";
import { CATALOG, HEAD, LOG, numbered } from "../kv/keys.ts";
import { EMPTY_HEAD, type Head, type LogEntry, readLog } from "./entries.ts";
import { type Catalog, readCatalog, readSnapshot, type Snapshot, toCatalog } from "./snapshots.ts";

/** The engine, or anything else that can hold its records. */
interface RecordHolder {
  apply(entries: readonly Entry[]): void;
}

export interface Recovered<S> {
  readonly state: S;
  readonly head: Head;
  readonly versionstamp: string | null;
  readonly catalog: Catalog;
  /** The snapshots that were passed over, by id, with what is wrong with each. */
  readonly damaged: ReadonlyMap<string, string>;
}

/** Applies one entry of the log; `last` is the sequence that recovery ends at. */
export type Replay<S> = (state: S, entry: LogEntry, sequence: number, last: number) => void;

/** Builds the state from the newest intact snapshot and the log since. Any other damage is an error. */
export async function recover<S extends RecordHolder>(
  database: Database,
  makeState: () => S,
  replay: Replay<S> = (state, entry) => state.apply(entry.entries),
): Promise<Recovered<S>> {
  for (;;) {
    const [headItem, catalogItem] = await database.get(HEAD, CATALOG);
    const { catalog, versionstamp: catalogStamp } = toCatalog(catalogItem);
    if (!headItem) {
      const [logged] = await database.list(numbered(LOG, 0, Infinity), 1);
      // A lone part is from a first commit that has not happened yet.
      if (catalogItem || logged?.key.length === 2) {
        if ((await database.get(HEAD))[0]) continue;
        throw new StoreDamaged("Cannot read head in the store: it is missing, though other data is there");
      }
    }
    const head = headItem ? decode<Head>(headItem) : EMPTY_HEAD;
    const damaged = new Map<string, string>();
    try {
      const { state, sequence: loaded } = await loadSnapshot(database, catalog.kept, makeState, damaged);
      let sequence = loaded;
      for await (const entry of readLog(database, loaded + 1, head.sequence)) {
        sequence++;
        replay(state, entry, sequence, head.sequence);
      }
      if (sequence !== head.sequence) {
        throw new StoreDamaged("Cannot read head in the store: a snapshot is ahead of it");
      }
      return { state, head, versionstamp: headItem?.versionstamp ?? null, catalog, damaged };
    } catch (error) {
      if (!(error instanceof StoreDamaged) || error instanceof NewerFormat) throw error;
      // What looks like damage may be another instance's trimming, which follows a change of the catalog.
      if ((await readCatalog(database)).versionstamp !== catalogStamp) continue;
      throw new StoreDamaged([...damaged.values(), error.message].join("; ") + ". Restore a backup", { cause: error });
    }
  }
}

/** With no intact snapshot it starts from nothing, which works for as long as the log is whole. */
async function loadSnapshot<S extends RecordHolder>(
  database: Database,
  kept: readonly Snapshot[],
  makeState: () => S,
  damaged: Map<string, string>,
): Promise<{ state: S; sequence: number }> {
  for (const snapshot of kept) {
    try {
      const state = makeState();
      for await (const entries of readSnapshot(database, snapshot)) state.apply(entries);
      return { state, sequence: snapshot.head.sequence };
    } catch (error) {
      if (!(error instanceof StoreDamaged) || error instanceof NewerFormat) throw error;
      damaged.set(snapshot.id, error.message);
    }
  }
  return { state: makeState(), sequence: 0 };
}
