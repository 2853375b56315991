import { Refusal } from "../values/errors.ts";
import type { AskInput, Launch } from "../values/inputs.ts";
import { reviewPause } from "../lifecycle/acknowledgements.ts";
import { advanceApplication, advanceAttempt, amend, amendAttempt, unregister } from "../lifecycle/applications.ts";
import { amendContainer, replaceContainer, stop } from "../lifecycle/containers.ts";
import { abandonHold } from "../holds/updates.ts";
import { advance, CONTAINER } from "../records/states.ts";
import { isBlacklisted } from "../placement/rules.ts";
import type { FinalStatus } from "../records/records.ts";
import type { State } from "../state/state.ts";
import { putAsks } from "./asks.ts";
import { requireApplication, requireUnfinished } from "./lookup.ts";
import type { Application, Attempt, Container } from "../view/mod.ts";

/** A heartbeat without news is written only once the stored one is this much of the expiry old. */
export const STALE_FRACTION = 0.25;

function currentAttempt(app: Application, number: number): Attempt {
  if (app.record.kind === "masterless") throw new Refusal("conflict", "Cannot act as master: the application has none");
  if (app.over) throw new Refusal("fenced", `Cannot act as master: the application is ${app.record.state}`);
  if (number === app.record.attempt) return app.attempt!;
  throw new Refusal("fenced", `Cannot act as master of attempt ${number}: attempt ${app.record.attempt} has begun`);
}

function ownAttempt(app: Application, number: number, session: string): Attempt {
  const attempt = currentAttempt(app, number);
  if (attempt.record.session === session) return attempt;
  if (attempt.record.session === undefined) throw new Refusal("conflict", "Cannot act as master before registering");
  throw new Refusal("fenced", "Cannot act as master: another process has registered for this attempt");
}

export function registerMaster(
  state: State,
  id: number,
  number: number,
  { session, host, trackingUrl = "" }: { session: string; host?: string; trackingUrl?: string },
): void {
  const app = requireApplication(state, id);
  const attempt = currentAttempt(app, number);
  if (attempt.record.session !== undefined) return void ownAttempt(app, number, session);
  if (attempt.record.state === "SCHEDULED") {
    throw new Refusal("conflict", "Cannot register: the master has no container");
  }
  advanceAttempt(state, attempt, "register", { session, host: host ?? attempt.record.host, trackingUrl });
  if (app.record.state !== "RUNNING") advanceApplication(state, app, ["run"]);
}

export function hearMaster(
  state: State,
  id: number,
  number: number,
  session: string,
  news: { progress?: number; blacklist?: readonly string[] } = {},
): void {
  const app = requireApplication(state, id);
  const attempt = ownAttempt(app, number, session);
  if (attempt.record.state !== "RUNNING") return;
  if (state.nowMs - attempt.record.lastSeenMs >= state.config.masterExpiryMs * STALE_FRACTION) {
    amendAttempt(state, attempt, { lastSeenMs: state.nowMs });
  }
  const { progress = app.record.progress, blacklist } = news;
  if (progress !== app.record.progress) amend(state, app, { progress: requireProgress(progress) });
  if (blacklist) setBlacklist(state, id, blacklist);
}

export function requireProgress(progress: number): number {
  if (progress >= 0 && progress <= 1) return progress;
  throw new Refusal("invalid-request", `Cannot accept progress ${progress}: it must be from 0 to 1`);
}

/** Names nodes, hosts or racks that the application will not run on. */
export function setBlacklist(state: State, id: number, names: readonly string[]): void {
  const app = requireUnfinished(state, id, "change the blacklist");
  const blacklist = [...new Set(names)].sort();
  if (JSON.stringify(blacklist) === JSON.stringify(app.record.blacklist)) return;
  amend(state, app, { blacklist });
  for (const hold of app.allAsks.flatMap(({ holds }) => holds)) {
    if (isBlacklisted(app, hold.node)) abandonHold(state, hold);
  }
}

export function updateAsks(state: State, id: number, asks: readonly AskInput[]): void {
  if (asks.length === 0) return;
  const app = requireUnfinished(state, id, "ask for containers");
  if (app.record.kind === "masterless" || app.record.state !== "RUNNING") {
    throw new Refusal("conflict", "Cannot ask for containers: only a registered master may");
  }
  putAsks(state, app, asks);
}

/** A container that is not the application's may be one that has ended and been forgotten, so it is no error. */
function taskOf(state: State, app: number, id: number): Container | undefined {
  const container = state.containers.get(id);
  return container?.record.app === app && !container.ask.record.master ? container : undefined;
}

export function acknowledge(
  state: State,
  app: number,
  heard: readonly { container: number; revision: number }[],
): void {
  for (const { container: id, revision } of heard) {
    const container = taskOf(state, app, id);
    if (!container) continue;
    const { record } = container;
    const seen = Math.min(revision, record.revision);
    if (seen <= record.seen) continue;
    const next = record.state === "ALLOCATED" ? advance(CONTAINER, record.state, "acquire") : record.state;
    replaceContainer(state, container, { ...record, seen, state: next });
  }
  reviewPause(state, requireApplication(state, app));
}

/** A container runs one process: a second launch, like a repeat of the first, changes nothing. */
export function launchContainer(state: State, app: number, id: number, launch: Launch): void {
  const container = taskOf(state, app, id);
  if (container?.live && !container.launch) amendContainer(state, container, { launch, orderedMs: state.nowMs });
}

export function releaseContainer(state: State, app: number, id: number): void {
  const container = taskOf(state, app, id);
  if (container) stop(state, container, "released", "Released by its master");
}

export function finishMaster(
  state: State,
  id: number,
  number: number,
  session: string,
  finalStatus: FinalStatus,
  diagnostics: string,
): void {
  const app = requireApplication(state, id);
  const { record } = app.attempt!;
  const repeated = record.state === "FINISHING" || record.state === "FINISHED";
  if (repeated && record.number === number && record.session === session) return;
  ownAttempt(app, number, session);
  unregister(state, app, finalStatus, diagnostics);
}
