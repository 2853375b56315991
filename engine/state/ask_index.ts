import { isSuspect } from "../records/failures.ts";
import type { AskRecord, RerunRecord, RunHistory, TallyRecord } from "../records/records.ts";
import { parseConstraint } from "../values/constraints.ts";
import { Heap } from "../values/heap.ts";
import { IndexSet } from "../values/indices.ts";
import { recountAsk, setPending } from "./charges.ts";
import { Ask, emptyTally, Rerun, Tally } from "./entities/entities.ts";
import type { State } from "./state.ts";
import type { Indexer } from "./tables/table.ts";

const byIndex = (a: Rerun, b: Rerun): number => a.record.index - b.record.index;

export function askIndexer(state: State): Indexer<AskRecord, Ask> {
  return {
    keyOf: ({ id }: AskRecord): number => id,
    add(record: AskRecord): Ask {
      const app = state.applications.get(record.app)!;
      const ask = new Ask(record, app, state.vectorOf(record.size));
      if (record.constraint) ask.constraint = parseConstraint(record.constraint, record.app);
      if (record.indices !== undefined) ask.indices = IndexSet.from(record.indices);
      countHistory(state, ask, record.history, 1);
      app.allAsks.push(ask);
      if (record.attempt === app.record.attempt && !record.master) app.asks.set(record.name, ask);
      recountAsk(state, ask);
      return ask;
    },
    update(ask: Ask): void {
      state.changed.ask(ask);
      recountAsk(state, ask);
    },
    remove(ask: Ask): void {
      const { app, record } = ask;
      setPending(state, ask, 0);
      // Asks go newest first, so the search ends at once.
      app.allAsks.splice(app.allAsks.lastIndexOf(ask), 1);
      if (app.asks.get(record.name) === ask) app.asks.delete(record.name);
    },
  };
}

export function tallyIndexer(state: State): Indexer<TallyRecord, Tally> {
  const adopt = (ask: Ask, record: TallyRecord): void => {
    ask.tally = record;
    recountAsk(state, ask);
  };
  return {
    keyOf: ({ ask }: TallyRecord): number => ask,
    add(record: TallyRecord): Tally {
      const tally = new Tally(record, state.asks.get(record.ask)!);
      adopt(tally.ask, record);
      return tally;
    },
    update: ({ ask, record }: Tally): void => adopt(ask, record),
    remove({ ask }: Tally): void {
      adopt(ask, emptyTally(ask.record));
    },
  };
}

export function rerunIndexer(state: State): Indexer<RerunRecord, Rerun> {
  return {
    keyOf: ({ id }: RerunRecord): number => id,
    add(record: RerunRecord): Rerun {
      const rerun = new Rerun(record, state.asks.get(record.ask)!);
      rerun.ask.reruns ??= new Heap(byIndex);
      rerun.ask.reruns.set(rerun.handle);
      countHistory(state, rerun.ask, record.history, 1);
      recountAsk(state, rerun.ask);
      return rerun;
    },
    update(): void {},
    remove({ ask, handle, record }: Rerun): void {
      countHistory(state, ask, record.history, -1);
      ask.reruns!.remove(handle);
      recountAsk(state, ask);
    },
  };
}

function countHistory(state: State, ask: Ask, history: RunHistory | undefined, sign: 1 | -1): void {
  if (history === undefined) return;
  ask.histories += sign;
  if (isSuspect(history)) ask.suspects += sign;
  state.changed.ask(ask);
}
