import type { Ask } from "../state/entities/entities.ts";
import type { State } from "../state/state.ts";
import { impossibility, needOf, queueMaximum } from "../limits/hard.ts";
import { placeGang } from "../holds/gang_places.ts";
import { findNode } from "../placement/locality.ts";
import { viewNode } from "../plugins/node_order.ts";
import type { NodeView, Pool, RunningContainer, WaitingAsk } from "./plugin.ts";

/** What the built-in schedulers get: the same pool, and the indexes behind it, which are no fixed interface. */
export interface IndexedPool extends Pool {
  readonly state: State;
}

/** Hands out copies, so that nothing a plug-in does to them reaches the state. */
export function poolOf(state: State): Pool {
  return {
    get nowMs(): number {
      return state.nowMs;
    },
    waiting: (): WaitingAsk[] =>
      [...state.asks.values()].filter((ask) => ask.demand > 0).map((ask) => viewAsk(state, ask)),
    nodes: (): NodeView[] =>
      [...state.nodes.values()].filter((node) => node.usable).map((node) => viewNode(state, node)),
    containers: (): RunningContainer[] =>
      [...state.containers.values()].filter(({ live }) => live).map(({ record, app, ask }) => ({
        id: record.id,
        application: record.app,
        user: app.record.user,
        queue: app.record.queue,
        node: record.node,
        size: state.toSize(ask.size),
        master: ask.record.master,
      })),
    place: (id: number): string[] | undefined => place(state, state.asks.get(id)),
  };
}

function viewAsk(state: State, { record, app, size, demand }: Ask): WaitingAsk {
  const { id, priority, master, gang, label } = record;
  const { user, queue, priority: applicationPriority } = app.record;
  const application = record.app;
  return {
    id,
    application,
    user,
    queue,
    applicationPriority,
    priority,
    size: state.toSize(size),
    pending: demand,
    master,
    gang,
    label,
  };
}

function place(state: State, ask: Ask | undefined): string[] | undefined {
  if (!ask?.userUsage) return undefined;
  state.refreshEntitlements();
  const { queueUsage } = ask.userUsage;
  if (impossibility(state, ask, queueUsage) || queueMaximum(state, queueUsage, needOf(ask), false)) return undefined;
  if (ask.record.gang) return placeGang(state, ask, queueUsage.partition)?.map(({ record }) => record.id);
  const node = findNode(state, ask, queueUsage.partition, "any");
  return node && [node.record.id];
}
