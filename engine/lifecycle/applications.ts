import type { Application, Attempt, Container } from "../view/mod.ts";
import type { Mutable } from "../values/fields.ts";
import { attemptKey } from "../records/records.ts";
import type {
  ApplicationRecord,
  AskRecord,
  AttemptRecord,
  ContainerEnd,
  FinalStatus,
  RunHistory,
} from "../records/records.ts";
import type { State } from "../state/state.ts";
import { dropNews } from "./acknowledgements.ts";
import { isBlameless, mayBeTheNodes } from "../records/causes.ts";
import { isCurrentMaster, stop } from "./containers.ts";
import { noteSetback } from "./failed_nodes.ts";
import { releaseHolds } from "../holds/updates.ts";
import { tidyQueue } from "./queues.ts";
import {
  advance,
  APPLICATION,
  type ApplicationEvent,
  ATTEMPT,
  type AttemptEvent,
  isAttemptOver,
  isPresent,
} from "../records/states.ts";

/** Preemption can restart a master without end, so only the first and the newest transitions are kept. */
const TRANSITIONS_KEPT = 100;

export function amend(state: State, app: Application, changes: Partial<ApplicationRecord>): void {
  state.applications.update(app.record.id, app, Object.assign({ ...app.record }, changes));
}

/** The state and history that the events lead to. */
export function afterEvents(
  record: Pick<ApplicationRecord, "state" | "transitions">,
  events: readonly ApplicationEvent[],
  at: number,
): Pick<ApplicationRecord, "state" | "transitions"> {
  let { state } = record;
  const transitions = record.transitions.slice();
  for (const event of events) {
    const next = advance(APPLICATION, state, event);
    if (next !== state) transitions.push([next, at]);
    state = next;
  }
  if (transitions.length > TRANSITIONS_KEPT) transitions.splice(TRANSITIONS_KEPT / 2, 2);
  // The copy has no spare room.
  return { state, transitions: transitions.slice() };
}

export function advanceApplication(
  state: State,
  app: Application,
  events: readonly ApplicationEvent[],
  changes?: Partial<ApplicationRecord>,
): void {
  amend(state, app, Object.assign(afterEvents(app.record, events, state.wallMs), changes));
}

export function amendAttempt(state: State, attempt: Attempt, changes: Partial<AttemptRecord>): void {
  state.attempts.update(
    attemptKey(attempt.record.app, attempt.record.number),
    attempt,
    Object.assign({ ...attempt.record }, changes),
  );
}

export function advanceAttempt(
  state: State,
  attempt: Attempt,
  event: AttemptEvent,
  changes?: Partial<AttemptRecord>,
): void {
  const next: Partial<Mutable<AttemptRecord>> = {
    state: advance(ATTEMPT, attempt.record.state, event),
    lastSeenMs: state.nowMs,
  };
  if (isAttemptOver(next.state!)) next.endedAt = state.wallMs;
  amendAttempt(state, attempt, Object.assign(next, changes));
}

/** Starts the attempt that the application's record names, and asks for its master. */
export function startAttempt(state: State, app: Application, history?: RunHistory): void {
  const { id, attempt: number, kind, master } = app.record;
  state.attempts.add(attemptKey(id, number), {
    app: id,
    number,
    state: kind === "managed" ? "SCHEDULED" : kind === "unmanaged" ? "LAUNCHED" : "RUNNING",
    host: "",
    trackingUrl: "",
    diagnostics: "",
    lastSeenMs: state.nowMs,
    startedAt: state.wallMs,
  });
  if (!master) return;
  const ask: Mutable<AskRecord> = {
    id: state.takeId(),
    app: id,
    attempt: number,
    name: "master",
    revision: 0,
    count: 1,
    size: master.size,
    priority: 0,
    label: master.label,
    master: true,
    gang: false,
    retries: 0,
    createdMs: state.nowMs,
  };
  if (master.launch) ask.launch = master.launch;
  if (history) ask.history = history;
  state.asks.add(ask.id, ask);
}

/** Restarts the master, or fails the application once it has failed too often. */
export function failAttempt(
  state: State,
  app: Application,
  diagnostics: string,
  counts: boolean,
  history?: RunHistory,
): void {
  const { record } = app;
  advanceAttempt(state, app.attempt!, "fail", { diagnostics });
  const failures = record.failures + (counts ? 1 : 0);
  if (failures >= record.maxAttempts) {
    const times = failures === 1 ? "" : ` ${failures} times, the last time`;
    return conclude(state, app, "fail", "FAILED", `The master failed${times}: ${diagnostics}`, { failures });
  }
  for (const ask of app.allAsks) releaseHolds(state, ask);
  advanceApplication(state, app, ["retry"], { failures, attempt: record.attempt + 1, blacklist: [] });
  for (const container of app.containers.slice()) {
    if (container.ask.record.master || !record.keepContainers) stop(state, container, "killed", "Its master has ended");
  }
  if (!record.keepContainers) dropNews(state, app);
  startAttempt(state, app, history);
}

export function masterEnded(state: State, master: Container, outcome: ContainerEnd): void {
  const { app } = master;
  const { cause, exitCode, diagnostics } = outcome;
  if (app.record.state === "FINISHING") return finishingMasterEnded(state, master, outcome);
  if (cause === "output-lost" || master.record.nodeLoss === "fatal") {
    advanceAttempt(state, app.attempt!, "fail", { diagnostics });
    return conclude(state, app, "fail", "FAILED", `The master failed: ${diagnostics}`);
  }
  const plain = app.record.plainMaster && app.attempt!.record.session === undefined;
  if (plain && cause === "exited" && exitCode === 0) {
    return conclude(state, app, "finish", "SUCCEEDED", "", { progress: 1 });
  }
  const early = plain ? "" : " before it finished the application";
  const words = cause === "exited" ? `It exited with status ${exitCode}${early}` : diagnostics;
  failAttempt(state, app, words, !isBlameless(cause), noteSetback(state, master, mayBeTheNodes(cause)));
}

const hasOutputs = ({ launch }: Container): boolean => !!launch?.outputs?.length;

/** Whatever the master has reported, the application has not succeeded without its outputs. */
function finishingMasterEnded(state: State, master: Container, outcome: ContainerEnd): void {
  const { app } = master;
  const wentWithNode = hasOutputs(master) && outcome.exitCode < 0 && !isPresent(master.node.record.state);
  const lost = outcome.cause === "output-lost" || !!outcome.lostOutputs || wentWithNode;
  if (lost && app.record.finalStatus === "SUCCEEDED") {
    amend(state, app, { finalStatus: "FAILED", diagnostics: `The master's outputs were lost: ${outcome.diagnostics}` });
  }
  completeFinishing(state, app);
}

/** The master has had its time to exit. One with outputs is stopped, and waited for while its node stores them. */
export function expireFinishing(state: State, attempt: Attempt): void {
  const master = attempt.app.containers.find(isCurrentMaster);
  if (!master || !hasOutputs(master)) return completeFinishing(state, attempt.app);
  amendAttempt(state, attempt, { lastSeenMs: state.nowMs });
  stop(state, master, "killed", "Its application has finished");
}

/** The master has reported the outcome. Its own container may take a moment more to exit. */
export function unregister(state: State, app: Application, finalStatus: FinalStatus, diagnostics: string): void {
  const outcome = { finalStatus, diagnostics, progress: 1 };
  advanceAttempt(state, app.attempt!, "unregister");
  advanceApplication(state, app, ["conclude", "await-master"], outcome);
  for (const ask of app.asks.values()) {
    releaseHolds(state, ask);
    if (ask.pending + ask.throttled > 0) {
      state.asks.update(ask.record.id, ask, { ...ask.record, count: ask.tally.granted });
    }
  }
  if (app.record.kind === "unmanaged") return completeFinishing(state, app);
  for (const container of app.containers.slice()) {
    if (!container.ask.record.master) stop(state, container, "killed", "Its application has finished");
  }
}

export function completeFinishing(state: State, app: Application): void {
  end(state, app, ["finish"], "finish", {});
}

export function conclude(
  state: State,
  app: Application,
  how: "finish" | "fail" | "kill",
  finalStatus: FinalStatus,
  diagnostics: string,
  changes?: Partial<ApplicationRecord>,
): void {
  const events: ApplicationEvent[] = how === "kill" ? ["kill", "conclude", "killed"] : ["conclude", how];
  end(state, app, events, how, { finalStatus, diagnostics, ...changes });
}

function end(
  state: State,
  app: Application,
  events: readonly ApplicationEvent[],
  attemptEvent: AttemptEvent,
  changes: Partial<ApplicationRecord>,
): void {
  if (!isAttemptOver(app.attempt!.record.state)) advanceAttempt(state, app.attempt!, attemptEvent);
  for (const ask of app.allAsks) releaseHolds(state, ask);
  advanceApplication(state, app, events, { ...changes, endedMs: state.nowMs });
  const words = attemptEvent === "kill" ? app.record.diagnostics : "Its application has ended";
  for (const container of app.containers.slice()) stop(state, container, "killed", words);
  dropNews(state, app);
  tidyQueue(state, app.queue);
}
