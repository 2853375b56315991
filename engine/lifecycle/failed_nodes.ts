/** Remembers where tasks and masters have failed. `placement/avoidance.ts` keeps them away from there. */
import type { NodeFailures, RunHistory } from "../records/records.ts";
import type { State } from "../state/state.ts";
import { amend } from "./applications.ts";
import { isSuspect } from "../records/failures.ts";
import { lossesAfter } from "./node_losses.ts";
import type { Application, Container } from "../view/mod.ts";

const NODES_KEPT_BY_TASK = 8;
const NODES_KEPT_BY_JOB = 64;
/**
 * The other nodes may be busy for ever, so a job forgets its failures once none of its containers has ended for this
 * long. It has more patience while it runs something, whose end will make room.
 */
const IDLE_PATIENCE_MS = 3_600_000;
const RUNNING_PATIENCE_MS = 12 * 3_600_000;
/** Spares writing the application at each end. */
const RENEW_AFTER_MS = 60_000;

function remember(state: State, app: Application, nodes: readonly NodeFailures[]): void {
  amend(state, app, { failedNodes: { nodes, lastEndMs: state.nowMs, reviewAtMs: state.nowMs + IDLE_PATIENCE_MS } });
}

/** Takes in a run that did not succeed, and returns the history for the next. `failed` is false where the pool ended it. */
export function noteSetback(state: State, container: Container, failed: boolean): RunHistory | undefined {
  const { app, record: { node, history, nodeLoss } } = container;
  if (!failed && nodeLoss !== "counted") return history;
  const after = { failedOn: history?.failedOn ?? [], ...lossesAfter(state, container) };
  // A node that has been lost once is as good as any when it is back.
  if (!failed && !isSuspect(after)) return after;
  const nodes = app.record.failedNodes?.nodes ?? [];
  const known = nodes.find((each) => each.node === node);
  const counted = { ...known, node, inARow: (known?.inARow ?? 0) + 1 };
  remember(state, app, [...nodes.filter((each) => each !== known), counted].slice(-NODES_KEPT_BY_JOB));
  return { ...after, failedOn: [...after.failedOn.filter((id) => id !== node), node].slice(-NODES_KEPT_BY_TASK) };
}

export function noteSuccess(state: State, { app, record: { node } }: Container): void {
  const { failedNodes } = app.record;
  if (failedNodes === undefined) return;
  const { nodes, lastEndMs } = failedNodes;
  const failing = nodes.find((each) => each.node === node && each.inARow > 0);
  if (failing) {
    remember(
      state,
      app,
      nodes.map((each) => each === failing ? { node, inARow: 0, recovered: true } : each),
    );
  } else if (state.nowMs - lastEndMs >= RENEW_AFTER_MS) remember(state, app, nodes);
}

/** Called at `reviewAtMs`. */
export function reviewFailedNodes(state: State, app: Application): void {
  const failedNodes = app.record.failedNodes!;
  const patient = app.containers.length > 0 && state.nowMs < failedNodes.lastEndMs + RUNNING_PATIENCE_MS;
  const reviewAtMs = state.nowMs + IDLE_PATIENCE_MS;
  amend(state, app, { failedNodes: patient ? { ...failedNodes, reviewAtMs } : undefined });
}
