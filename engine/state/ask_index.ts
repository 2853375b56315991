import { Heap } from "../values/heap.ts";
import { addToGroup, removeFrom, removeFromGroup } from "../values/lists.ts";
import { isSuspect } from "../lifecycle/node_losses.ts";
import { addTimes } from "../values/resources.ts";
import { parseConstraint } from "../values/constraints.ts";
import { Ask, emptyTally, Hold, Rerun, Tally } from "./entities/entities.ts";
import type { QueueUsage } from "./entities/queues.ts";
import type { AskRecord, HoldRecord, RerunRecord, RunHistory, TallyRecord } from "../records/records.ts";
import type { State } from "./state.ts";
import type { Indexer } from "./tables/table.ts";
import { chargeUse, recountAsk, setPending, takeSpace, userUsageOf } from "./charges.ts";

export function askIndexer(state: State): Indexer<AskRecord, Ask> {
  return {
    keyOf: ({ id }: AskRecord): number => id,
    add(record: AskRecord): Ask {
      const app = state.applications.get(record.app)!;
      const ask = new Ask(record, app, state.vectorOf(record.size));
      if (record.constraint) ask.constraint = parseConstraint(record.constraint, record.app);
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
      tally.ask.storedTally = tally;
      adopt(tally.ask, record);
      return tally;
    },
    update: ({ ask, record }: Tally): void => adopt(ask, record),
    remove({ ask }: Tally): void {
      ask.storedTally = undefined;
      adopt(ask, emptyTally(ask.record.id));
    },
  };
}

export function rerunIndexer(state: State): Indexer<RerunRecord, Rerun> {
  return {
    keyOf: ({ id }: RerunRecord): number => id,
    add(record: RerunRecord): Rerun {
      const rerun = new Rerun(record, state.asks.get(record.ask)!);
      (rerun.ask.reruns ??= new Heap()).set(rerun.place);
      countHistory(state, rerun.ask, record.history, 1);
      recountAsk(state, rerun.ask);
      return rerun;
    },
    update(): void {},
    remove({ ask, place, record }: Rerun): void {
      countHistory(state, ask, record.history, -1);
      ask.reruns!.remove(place);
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

export function holdIndexer(state: State): Indexer<HoldRecord, Hold> {
  return {
    keyOf: ({ id }: HoldRecord): number => id,
    add(record: HoldRecord): Hold {
      const ask = state.asks.get(record.ask)!;
      const hold = new Hold(record, ask, state.nodes.get(record.node)!, userUsageOf(state, ask.app, record.label));
      insertByAge(hold.node.holds, hold);
      insertByAge(ask.holds, hold);
      const { partition } = hold.userUsage.queueUsage;
      addToGroup(partition.holders, ask.size, ask);
      if (ask.record.gang) partition.gangHolder = ask;
      occupy(state, hold, record, 1);
      // The space may be there already.
      state.changed.node(hold.node);
      state.timers.set(hold, record.sinceMs + state.config.reservationTimeoutMs);
      return hold;
    },
    update(hold: Hold, before: HoldRecord): void {
      occupy(state, hold, before, -1);
      occupy(state, hold, hold.record, 1);
    },
    remove(hold: Hold): void {
      const { ask, userUsage: { queueUsage: { partition } } } = hold;
      removeFrom(hold.node.holds, hold);
      removeFrom(ask.holds, hold);
      occupy(state, hold, hold.record, -1);
      state.timers.set(hold, Infinity);
      if (ask.holds.some((other) => other.userUsage.queueUsage.partition === partition)) return;
      removeFromGroup(partition.holders, ask.size, ask);
      if (partition.gangHolder === ask) partition.gangHolder = undefined;
    },
  };
}

function insertByAge(holds: Hold[], hold: Hold): void {
  let index = holds.length;
  while (index > 0 && holds[index - 1].record.id > hold.record.id) index--;
  holds.splice(index, 0, hold);
}

function occupy(state: State, hold: Hold, record: HoldRecord, sign: 1 | -1): void {
  const { ask } = hold;
  ask.held += sign * record.count;
  addTimes(ask.app.held, ask.size, sign * record.count);
  takeSpace(state, hold.node, ask.size, sign * record.count);
  chargeHold(state, hold, record, sign);
  state.changed.ask(ask);
  state.changed.app(ask.app);
}

export function chargeHold(state: State, hold: Hold, { count, label }: HoldRecord, sign: 1 | -1): void {
  const { ask } = hold;
  if (sign > 0) hold.userUsage = userUsageOf(state, ask.app, label);
  for (let queueUsage: QueueUsage | undefined = hold.userUsage.queueUsage; queueUsage; queueUsage = queueUsage.parent) {
    addTimes(queueUsage.held, ask.size, sign * count);
  }
  chargeUse(state, hold.userUsage, ask.size, sign * count);
}
