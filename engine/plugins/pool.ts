import { placesFor } from "../holds/gangs.ts";
import { type Limit, requestFor } from "../limits/limit.ts";
import { overMaximum } from "../limits/queue_maximum.ts";
import { isImpossible } from "../limits/standing.ts";
import type { ReadonlyVector } from "../values/resources.ts";
import type { Ask, Container, Node, StateView } from "../view/mod.ts";
import type { NodeView, Pool, RunningContainer, WaitingAsk } from "../view/planner.ts";
import { readOnly } from "./read_only.ts";

/** What a user's scheduler is started with. */
export function poolOf(state: StateView, plugInLimits: readonly Limit[]): Pool {
  return {
    get nowMs(): number {
      return state.nowMs;
    },
    state: readOnly(state),
    waiting: (): WaitingAsk[] =>
      [...state.asks.values()].filter(({ demand }) => demand > 0).map((ask) => snapshotOfAsk(state, ask)),
    nodes: (): NodeView[] =>
      [...state.nodes.values()].filter(({ usable }) => usable).map((node) => snapshotOfNode(state, node, node.used)),
    containers: (): RunningContainer[] =>
      [...state.containers.values()].filter(({ live }) => live).map((each) => snapshotOfContainer(state, each)),
    place: (id: number): string[] | undefined => place(state, plugInLimits, state.asks.get(id)),
  };
}

export function snapshotOfNode(state: StateView, { record, capacity }: Node, used: ReadonlyVector): NodeView {
  const { id, rack, label, attributes } = record;
  return { id, rack, label, attributes: { ...attributes }, capacity: state.toSize(capacity), used: state.toSize(used) };
}

function snapshotOfAsk(state: StateView, { record, app, size, demand }: Ask): WaitingAsk {
  const { id, app: application, priority, master, gang, label } = record;
  const { user, queue, priority: applicationPriority } = app.record;
  const facts = { id, application, user, queue, applicationPriority, priority, master, gang, label };
  return { ...facts, size: state.toSize(size), pending: demand };
}

function snapshotOfContainer(state: StateView, { record, app, ask }: Container): RunningContainer {
  const { id, app: application, node } = record;
  const { user, queue } = app.record;
  return { id, application, user, queue, node, size: state.toSize(ask.size), master: ask.record.master };
}

function place(state: StateView, plugInLimits: readonly Limit[], ask: Ask | undefined): string[] | undefined {
  if (!ask?.userUsage || isImpossible(state, ask)) return undefined;
  const request = requestFor(state, ask, ask.userUsage);
  if (overMaximum(state, request.leaf, request.need, "without holds")) return undefined;
  if (ask.held === 0 && plugInLimits.some((limit) => limit.check(request))) return undefined;
  return placesFor(state, ask, request.leaf.partition)?.map(({ record }) => record.id);
}
