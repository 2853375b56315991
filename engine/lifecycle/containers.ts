import { isSuspect } from "../records/failures.ts";
import {
  type ContainerEnd,
  type ContainerRecord,
  type EndCause,
  hasMaster,
  type RerunRecord,
} from "../records/records.ts";
import { addContainer } from "../state/container_index.ts";
import type { State } from "../state/state.ts";
import { reviewPause } from "./acknowledgements.ts";
import { advanceApplication, advanceAttempt, masterEnded } from "./applications.ts";
import { givingUp, isolationMs } from "./node_losses.ts";
import { finishDraining } from "./nodes.ts";
import { settleUse } from "./past_use.ts";
import { tidyQueue } from "./queues.ts";
import { callNode } from "./rest.ts";
import { advance, CONTAINER, type ContainerEvent, isAttemptOver, isPresent } from "../records/states.ts";
import { settleTask, tallyEnd } from "./tasks.ts";
import type { Application, Ask, Container, Node } from "../view/mod.ts";

/** How each cause ends a container, and Hadoop's exit status for when no process gave one. */
const ENDINGS: Readonly<Record<EndCause, { event: ContainerEvent; exitCode: number }>> = {
  "exited": { event: "exit", exitCode: 0 },
  "out-of-memory": { event: "exit", exitCode: -104 },
  "timed-out": { event: "kill", exitCode: -106 },
  "launch-failed": { event: "exit", exitCode: -1000 },
  "output-lost": { event: "exit", exitCode: 1 },
  "node-failed": { event: "kill", exitCode: -101 },
  "released": { event: "release", exitCode: -105 },
  "killed": { event: "kill", exitCode: -106 },
  "preempted": { event: "kill", exitCode: -102 },
  "node-lost": { event: "kill", exitCode: -100 },
  "expired": { event: "expire", exitCode: -100 },
};

/** Writes a grant. Only the committer calls this, after its checks. Without `again`, it is for the next index. */
export function grant(state: State, ask: Ask, node: Node, again: RerunRecord | undefined): Container {
  const { record, app } = ask;
  const wantsMore = ask.pending > 1;
  const container = again === undefined
    ? place(state, ask, node, ask.indexAfter(0), 0)
    : place(state, ask, node, again.index, again.failures);
  const history = again === undefined ? record.history : again.history;
  if (history !== undefined) {
    const isolation = isSuspect(history) && { isolatedUntilMs: state.nowMs + isolationMs(state, history) };
    amendContainer(state, container, { history, ...isolation });
  }
  if (again === undefined) {
    tallyGrants(state, ask, 1, wantsMore);
  } else {
    amendContainer(state, container, { run: again.run ?? 1 });
    state.reruns.delete(again.id);
    if (wantsMore) tallyGrants(state, ask, 0, wantsMore);
  }
  if (!record.master) runIfMasterless(state, app);
  else {advanceAttempt(state, app.attempt!, "allocate", {
      masterContainer: container.record.id,
      host: node.record.host,
    });}
  return container;
}

/** Grants the ask's next `count` tasks, or as many as `nextNode` has nodes for, and writes its tally once. */
export function grantRun(
  state: State,
  ask: Ask,
  count: number,
  nextNode: () => Node | undefined,
  granted: Container[],
): void {
  const wantsMore = ask.pending > 1;
  let placed = 0;
  for (; placed < count; placed++) {
    const node = nextNode();
    if (node === undefined) break;
    granted.push(place(state, ask, node, ask.indexAfter(placed), 0));
  }
  if (placed === 0) return;
  tallyGrants(state, ask, placed, wantsMore);
  runIfMasterless(state, ask.app);
}

function place(state: State, ask: Ask, node: Node, index: number, failures: number): Container {
  const { record, app } = ask;
  if (app.queue.config.ordering === "fair-use") settleUse(state, state.userUsageOf(app, node.record.label));
  callNode(state, node);
  const container: ContainerRecord = {
    id: state.takeId(),
    ask: record.id,
    app: record.app,
    attempt: record.attempt,
    node: node.record.id,
    label: node.record.label,
    index,
    failures,
    state: "ALLOCATED",
    grantedMs: state.nowMs,
    grantedAt: state.wallMs,
    revision: 1,
    seen: 0,
  };
  return addContainer(state, container, ask, node);
}

function tallyGrants(state: State, ask: Ask, count: number, wantsMore: boolean): void {
  const tally = { ...ask.tally };
  tally.granted += count;
  if (wantsMore) tally.waitingSinceMs = state.nowMs;
  state.tallies.put(ask.record.id, tally);
}

function runIfMasterless(state: State, app: Application): void {
  if (app.record.state === "ACCEPTED" && app.record.kind === "masterless") advanceApplication(state, app, ["run"]);
}

/** For the changes that every container goes through. Each caller copies the record itself, which V8 does far faster. */
export function replaceContainer(state: State, container: Container, record: ContainerRecord): void {
  state.containers.update(record.id, container, record);
}

export function amendContainer(state: State, container: Container, changes: Partial<ContainerRecord>): void {
  replaceContainer(state, container, { ...container.record, ...changes });
}

/** A container that may have a process keeps its space until its node says that the process is gone. */
export function stop(state: State, container: Container, cause: EndCause, diagnostics: string): void {
  const { record } = container;
  if (!container.live || record.state === "STOPPING") return;
  if (!container.launch || !isPresent(container.node.record.state)) {
    return abort(state, container, cause, diagnostics);
  }
  amendContainer(state, container, { state: advance(CONTAINER, record.state, "stop"), stop: { cause, diagnostics } });
}

/** Ends a container whose process, if it has one, is out of reach. */
export function abort(state: State, container: Container, cause: EndCause, diagnostics: string): void {
  const why = container.record.stop ?? { cause, diagnostics };
  if (container.live) {
    end(state, container, { cause: why.cause, exitCode: ENDINGS[why.cause].exitCode, diagnostics: why.diagnostics });
  }
}

export function end(state: State, container: Container, reported: ContainerEnd): void {
  const final = givingUp(state, container, reported);
  if (final) amendContainer(state, container, { nodeLoss: "fatal" });
  const outcome = final ?? reported;
  const { ask, app, node } = container;
  settleUse(state, container.userUsage!);
  recordEnd(state, container, outcome);
  if (app.record.kind === "masterless" && !app.over) {
    settleTask(state, container, outcome);
  } else {
    state.tallies.put(ask.record.id, tallyEnd(state, container, outcome));
    if (app.over) tidyQueue(state, app.queue);
    else if (ask.record.master && isCurrentMaster(container)) masterEnded(state, container, outcome);
  }
  if (node.record.state === "DECOMMISSIONING") finishDraining(state, node);
}

function recordEnd(state: State, container: Container, outcome: ContainerEnd): void {
  const { record, ask, app } = container;
  const revision = record.revision + 1;
  const unheard = app.over || (record.attempt !== app.record.attempt && !app.record.keepContainers);
  const awaitsMaster = !unheard && hasMaster(app.record, ask.record);
  const ended = { ...record };
  ended.state = advance(CONTAINER, record.state, ENDINGS[outcome.cause].event);
  ended.revision = revision;
  if (unheard) ended.seen = revision;
  ended.end = outcome;
  ended.endedAt = state.wallMs;
  if (awaitsMaster) ended.endedMs = state.nowMs;
  replaceContainer(state, container, ended);
  if (awaitsMaster) reviewPause(state, app);
}

export function isCurrentMaster({ app, record }: Container): boolean {
  return app.attempt?.record.masterContainer === record.id && !isAttemptOver(app.attempt.record.state);
}
