import { expiresAtMs } from "./expiries.ts";
import { failingNodesOf } from "../records/failures.ts";
import { isAttemptOver, isOver } from "../records/states.ts";
import { addToGroup, removeFromGroup } from "../values/lists.ts";
import { addTimes } from "../values/resources.ts";
import { Application, Attempt } from "./entities/entities.ts";
import type { Queue, QueueUsage } from "./entities/queues.ts";
import { type ApplicationRecord, attemptKey, type AttemptRecord, isRunnable } from "../records/records.ts";
import type { State } from "./state.ts";
import type { Indexer } from "./tables/table.ts";
import { chargeHold } from "./hold_index.ts";
import { forgetIfIdle, queueUserOf, recountAsk, setPending, userUsageOf } from "./charges.ts";
import { chargeContainer } from "./container_index.ts";

/** How long a master that has said it is finished may take to exit. */
const FINISHING_MS = 10_000;

export function applicationIndexer(state: State): Indexer<ApplicationRecord, Application> {
  return {
    keyOf: ({ id }: ApplicationRecord): number => id,
    add(record: ApplicationRecord): Application {
      const types = state.config.resourceTypes.length;
      const app = new Application(record, state.queues.home(record.queue), types, state.restrictedNodes);
      derive(state, app);
      count(state, app, record, 1);
      return app;
    },
    update(app: Application, before: ApplicationRecord): void {
      const { record } = app;
      const wasOver = app.over;
      const moved = before.queue !== record.queue;
      const { failingNodes } = app;
      derive(state, app);
      const avoidsOthers = before.blacklist !== record.blacklist || !before.failedNodes !== !record.failedNodes ||
        !haveSameMembers(failingNodes, app.failingNodes);
      if (avoidsOthers) app.allAsks.forEach((ask) => state.changed.ask(ask));
      if (before.priority !== record.priority) {
        state.changed.application(app);
        state.changed.restaged.add(app);
      }
      if (before.state !== record.state) listAsStarting(state, app, isStarting(record));
      if (before.attempt !== record.attempt) switchAttempt(state, app);
      if (before.paused !== record.paused || before.onHold !== record.onHold) {
        app.allAsks.forEach((ask) => recountAsk(state, ask));
      }
      if (app.over && !wasOver) state.dependents.get(record.id)?.forEach((each) => state.changed.blockable.add(each));
      if (!moved && wasOver === app.over && before.stage === record.stage && before.attempt === record.attempt) return;
      if (moved) chargeAll(state, app, -1);
      const { queueUser } = app;
      count(state, app, before, -1);
      if (moved) app.queue = state.queues.home(record.queue);
      count(state, app, record, 1);
      if (queueUser) forgetIfIdle(state, queueUser);
      if (moved) chargeAll(state, app, 1);
      for (const ask of app.allAsks) recountAsk(state, ask);
      if (isRunnable(before) && (moved || app.over || !isRunnable(record))) state.changed.runningFell = true;
    },
    remove(app: Application): void {
      if (!app.over) state.changed.runningFell = true;
      app.over = true;
      const { queueUser } = app;
      count(state, app, app.record, -1);
      if (queueUser) forgetIfIdle(state, queueUser);
      state.timers.set(app, Infinity);
    },
  };
}

export function attemptIndexer(state: State): Indexer<AttemptRecord, Attempt> {
  const schedule = (attempt: Attempt): void => state.timers.set(attempt, attemptDeadlineMs(state, attempt));
  return {
    keyOf: ({ app, number }: AttemptRecord): string => attemptKey(app, number),
    add(record: AttemptRecord): Attempt {
      const attempt = new Attempt(record, state.applications.get(record.app)!);
      if (attempt.app.record.attempt === record.number) attempt.app.attempt = attempt;
      schedule(attempt);
      return attempt;
    },
    update: schedule,
    remove(attempt: Attempt): void {
      if (attempt.app.attempt === attempt) attempt.app.attempt = undefined;
      state.timers.set(attempt, Infinity);
    },
  };
}

function attemptDeadlineMs(state: State, { record, app }: Attempt): number {
  if (app.record.kind === "masterless" || isAttemptOver(record.state)) return Infinity;
  if (record.state === "FINISHING") return record.lastSeenMs + FINISHING_MS;
  if (app.record.plainMaster && record.session === undefined) return Infinity;
  // Until the master is launched, its container's own deadline applies.
  const launched = record.state === "LAUNCHED" || record.state === "RUNNING";
  return launched ? expiresAtMs(state, "masterExpiryMs", record.lastSeenMs) : Infinity;
}

function derive(state: State, app: Application): void {
  const { record } = app;
  app.over = isOver(record.state);
  app.blacklist = record.blacklist.length > 0 ? new Set(record.blacklist) : undefined;
  app.masterSize ??= record.master && state.vectorOf(record.master.size);
  app.failingNodes = record.failedNodes && failingNodesOf(record.failedNodes);
  const dueMs = Math.min(record.killAtMs ?? Infinity, record.failedNodes?.reviewAtMs ?? Infinity);
  state.timers.set(app, app.over ? Infinity : dueMs);
}

function haveSameMembers(a: ReadonlySet<string> | undefined, b: ReadonlySet<string> | undefined): boolean {
  return a && b ? a.size === b.size && [...a].every((member) => b.has(member)) : a === b;
}

function switchAttempt(state: State, app: Application): void {
  app.attempt = state.attempts.get(attemptKey(app.record.id, app.record.attempt));
  app.asks.clear();
  for (const ask of app.allAsks) {
    if (ask.record.attempt === app.record.attempt && !ask.record.master) app.asks.set(ask.record.name, ask);
  }
}

function chargeAll(state: State, app: Application, sign: 1 | -1): void {
  for (const container of app.containers) chargeContainer(state, container, sign);
  for (const ask of app.allAsks) {
    for (const hold of ask.holds) chargeHold(state, hold, hold.record, sign);
    if (sign < 0) setPending(state, ask, 0);
  }
}

/** Counts the application in its queue at the stage of `record`, or takes it out again. */
function count(state: State, app: Application, record: ApplicationRecord, sign: 1 | -1): void {
  state.changed.restaged.add(app);
  if (sign > 0 ? app.over : app.queueUser === undefined) return;
  const queueUser = app.queueUser ?? queueUserOf(state, app);
  app.queueUser = sign > 0 ? queueUser : undefined;
  const blocked = record.stage === "blocked" ? sign : 0;
  const runnable = isRunnable(record) ? sign : 0;
  const admitted = record.stage === "admitted" ? sign : 0;
  queueUser.applications += sign;
  queueUser.runnable += runnable;
  queueUser.user.runnable += runnable;
  queueUser.admitted += admitted;
  for (let queue: Queue | undefined = queueUser.queue; queue; queue = queue.parent) {
    queue.applications += sign;
    queue.blocked += blocked;
    if (runnable !== 0) queue.addRunnable(runnable);
    queue.admitted += admitted;
  }
  if (sign > 0) {
    if (blocked === 0) queueUser.queue.apps.add(app);
    state.unfinished.add(app);
  } else if (app.over || record.queue !== app.record.queue) {
    queueUser.queue.apps.delete(app);
    state.unfinished.delete(app);
  } else if (app.record.stage === "blocked") {
    queueUser.queue.apps.delete(app);
  }
  listAsStarting(state, app, sign > 0 && isStarting(record));
  if (blocked !== 0) listAsDependent(state, app, sign);
  if (blocked > 0 || (sign > 0 && record.onHold)) state.changed.blockable.add(app);
  if (admitted !== 0 && record.master) chargeMaster(state, app, record.master.label, sign);
  state.changed.admissions.add(queueUser.queue);
}

const isStarting = ({ master, stage, state }: ApplicationRecord): boolean =>
  master !== undefined && stage === "admitted" && state === "ACCEPTED";

function listAsStarting({ changed }: State, app: Application, starting: boolean): void {
  const { queue } = app;
  if (starting) queue.starting.add(app);
  else if (queue.starting.delete(app) && queue.runnable > queue.admitted) changed.admissions.add(queue);
}

function listAsDependent(state: State, app: Application, sign: 1 | -1): void {
  for (const dependency of app.record.dependencies ?? []) {
    if (sign > 0) addToGroup(state.dependents, dependency.app, app);
    else removeFromGroup(state.dependents, dependency.app, app);
  }
}

function chargeMaster(state: State, app: Application, label: string, sign: 1 | -1): void {
  const userUsage = sign > 0 ? userUsageOf(state, app, label) : app.masterChargedTo!;
  app.masterChargedTo = sign > 0 ? userUsage : undefined;
  addTimes(userUsage.masterUsed, app.masterSize!, sign);
  for (let queueUsage: QueueUsage | undefined = userUsage.queueUsage; queueUsage; queueUsage = queueUsage.parent) {
    addTimes(queueUsage.masterUsed, app.masterSize!, sign);
  }
}
