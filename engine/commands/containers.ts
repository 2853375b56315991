import { advanceApplication, advanceAttempt } from "../lifecycle/applications.ts";
import { reconcile } from "../records/causes.ts";
import { amendContainer, end, isCurrentMaster, replaceContainer, stop } from "../lifecycle/containers.ts";
import { blameForNodeLoss, hasBegun } from "../lifecycle/node_losses.ts";
import { advance, CONTAINER } from "../records/states.ts";
import type { ContainerEnd, ContainerRecord, EndCause } from "../records/records.ts";
import type { State } from "../state/state.ts";
import { requireProgress, STALE_FRACTION } from "./masters.ts";
import type { Application, Container } from "../view/mod.ts";

/** Reports may be repeated or late, so one about a container that has ended is no error. */
function liveOn(state: State, nodeId: string, id: number): Container | undefined {
  const container = state.containers.get(id);
  return container?.live && container.record.node === nodeId ? container : undefined;
}

/** Large files can take longer to fetch than a launch has, so its time begins again while its node is at work on it. */
export function containerPreparing(state: State, nodeId: string, id: number): void {
  const container = liveOn(state, nodeId, id);
  if (!container?.launch || container.record.state === "RUNNING" || container.record.state === "STOPPING") return;
  const { grantedMs, orderedMs = grantedMs } = container.record;
  if (state.nowMs - orderedMs < state.config.launchExpiryMs * STALE_FRACTION) return;
  amendContainer(state, container, { orderedMs: state.nowMs });
}

export function containerStarted(state: State, nodeId: string, id: number): void {
  const container = liveOn(state, nodeId, id);
  if (container) startContainer(state, container);
}

export function startContainer(state: State, container: Container): void {
  if (container.record.state !== "ALLOCATED" && container.record.state !== "ACQUIRED") return;
  const started = { ...container.record };
  started.state = advance(CONTAINER, started.state, "start");
  if (container.ask.record.timeoutMs !== undefined) started.startedMs = state.nowMs;
  replaceContainer(state, container, started);
  if (container.ask.record.master && isCurrentMaster(container)) masterStarted(state, container.app);
}

function masterStarted(state: State, app: Application): void {
  if (app.attempt!.record.state !== "ALLOCATED") return;
  const { plainMaster } = app.record;
  advanceAttempt(state, app.attempt!, plainMaster ? "register" : "launch");
  if (plainMaster) advanceApplication(state, app, ["run"]);
}

export function containerEnded(state: State, nodeId: string, id: number, outcome: ContainerEnd): void {
  const container = liveOn(state, nodeId, id);
  if (!container) return;
  const reconciled = reconcile(outcome, container.record.stop);
  if (mayHaveHarmedNode(container, reconciled)) blameForNodeLoss(state, [container]);
  end(state, container, reconciled);
}

/** A negative status means that no process gave one: it never started, or it vanished when its node restarted. */
function mayHaveHarmedNode(container: Container, { cause, exitCode }: ContainerEnd): boolean {
  if (cause === "node-failed") return exitCode >= 0 || hasBegun(container);
  return cause === "node-lost" && exitCode < 0 && !container.record.stop;
}

export function reportTask(state: State, id: number, report: NonNullable<ContainerRecord["report"]>): void {
  const container = state.containers.get(id);
  requireProgress(report.progress);
  if (!container?.live || container.app.over || report.sequence <= (container.record.report?.sequence ?? -1)) return;
  amendContainer(state, container, { report, revision: container.record.revision + 1 });
}

export function stopContainer(state: State, id: number, cause: EndCause, diagnostics: string): void {
  const container = state.containers.get(id);
  if (container) stop(state, container, cause, diagnostics);
}
