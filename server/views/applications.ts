/** Applications as the API shows them, from the engine while they are there and from the archive afterwards. */
import type { Core } from "../../engine/core/core.ts";
import { waitReason } from "../../engine/explain/explain.ts";
import { formatApplicationId, formatAttemptId, formatContainerId } from "../../engine/values/ids.ts";
import type { Application } from "../../engine/state/entities/entities.ts";
import type { ApplicationRecord, AskRecord, AttemptRecord, TallyRecord } from "../../engine/records/records.ts";
import { progressOf, resourceSeconds } from "../../engine/reports/application_facts.ts";
import { isOver } from "../../engine/records/states.ts";
import { attemptKey } from "../../engine/state/entities/entities.ts";
import type { ApplicationInfo, ApplicationSummary, AskInfo, AttemptInfo } from "../../protocol/applications.ts";
import type { EndedApplication, EndedSummary } from "../store/mod.ts";

type Measures = Pick<ApplicationSummary, "progress" | "used" | "containers" | "waiting">;

function summary(cluster: number, record: ApplicationRecord, measures: Measures): ApplicationSummary {
  const { name, user, queue, priority, type, tags, kind, state, finalStatus, diagnostics, exitCode } = record;
  const { transitions } = record;
  return {
    id: formatApplicationId(cluster, record.id),
    name,
    user,
    queue,
    priority,
    type,
    tags,
    kind,
    state,
    finalStatus,
    diagnostics,
    exitCode,
    submittedAt: transitions[0][1],
    startedAt: transitions.find(([passed]) => passed === "RUNNING")?.[1],
    endedAt: isOver(state) ? transitions.at(-1)![1] : undefined,
    ...measures,
  };
}

export function liveSummary(core: Core, app: Application): ApplicationSummary {
  const containers = { pending: app.pending, running: app.containers.length, succeeded: 0, failed: 0, preempted: 0 };
  for (const { tally, record } of app.allAsks) {
    containers.preempted += tally.preempted;
    if (record.master) continue;
    containers.succeeded += tally.succeeded;
    containers.failed += tally.failed;
  }
  const measures = {
    progress: progressOf(app),
    used: core.state.toSize(app.used),
    containers,
    waiting: waitReason(core, app),
  };
  return summary(core.state.clusterId, app.record, measures);
}

export function archivedSummary(cluster: number, archived: EndedSummary): ApplicationSummary {
  const { record, progress, succeeded, failed, preempted } = archived;
  const containers = { pending: 0, running: 0, succeeded, failed, preempted };
  return summary(cluster, record, { progress, used: { memoryMb: 0, vcores: 0 }, containers });
}

/** The same on every instance, and before and after the move to the archive. */
export function versionOf({ state, queue, priority, progress, containers, waiting }: ApplicationSummary): string {
  const { pending, running, succeeded, failed, preempted } = containers;
  return [state, queue, priority, progress, pending, running, succeeded, failed, preempted, waiting?.code].join("~");
}

function attemptInfo(cluster: number, record: AttemptRecord): AttemptInfo {
  const { app, number, state, masterContainer: id, host, trackingUrl, diagnostics, startedAt, endedAt } = record;
  const container = id === undefined ? undefined : formatContainerId(cluster, { app, attempt: number, id });
  const attemptId = formatAttemptId(cluster, app, number);
  return { id: attemptId, number, state, container, host, trackingUrl, diagnostics, startedAt, endedAt };
}

function askInfo(record: AskRecord, { succeeded, failed }: TallyRecord, pending: number, inside: boolean): AskInfo {
  const { name: id, master, count, size, priority, label, gang } = record;
  const launch = inside ? record.launch : undefined;
  return { id, master, count, size, priority, label, gang, pending, succeeded, failed, launch };
}

function info(
  cluster: number,
  base: ApplicationSummary,
  details: Pick<EndedApplication, "record" | "attempts" | "memorySeconds" | "vcoreSeconds">,
  asks: readonly AskInfo[],
): ApplicationInfo {
  return {
    ...base,
    version: versionOf(base),
    transitions: details.record.transitions.map(([state, at]) => ({ state, at })),
    attempts: details.attempts.map((attempt) => attemptInfo(cluster, attempt)),
    asks,
    memorySeconds: details.memorySeconds,
    vcoreSeconds: details.vcoreSeconds,
  };
}

export function liveInfo(core: Core, app: Application, base: ApplicationSummary, inside: boolean): ApplicationInfo {
  const { state } = core;
  const { record } = app;
  const attempts = Array.from({ length: record.attempt }, (_, at) => state.attempts.get(attemptKey(record.id, at + 1)))
    .flatMap((attempt) => attempt?.record ?? []);
  const asks = app.allAsks.filter((ask) => ask.record.attempt === record.attempt)
    .map((ask) => askInfo(ask.record, ask.tally, ask.pending, inside));
  return info(state.clusterId, base, { record, attempts, ...resourceSeconds(state, app) }, asks);
}

export function archivedInfo(cluster: number, archived: EndedApplication, inside: boolean): ApplicationInfo {
  const asks = archived.asks.flatMap((ask, at) =>
    ask.attempt === archived.record.attempt ? [askInfo(ask, archived.tallies[at], 0, inside)] : []
  );
  return info(cluster, archivedSummary(cluster, archived), archived, asks);
}
