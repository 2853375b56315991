import { expiresAtMs } from "../lifecycle/expiries.ts";
import { surplusOf } from "../lifecycle/forgetting.ts";
import { isLive } from "../records/states.ts";
import { addTimes } from "../values/resources.ts";
import { Container, Node } from "./entities/entities.ts";
import type { ContainerRecord } from "../records/records.ts";
import type { State } from "./state.ts";
import type { Indexer } from "./tables/table.ts";
import { chargeUse, countContainers, recountAsk, takeSpace, userUsageOf } from "./charges.ts";

export function containerIndexer(state: State): Indexer<ContainerRecord, Container> {
  return {
    keyOf: ({ id }: ContainerRecord): number => id,
    add(record: ContainerRecord): Container {
      const container = new Container(record, state.asks.get(record.ask)!, nodeOf(state, record));
      if (isLive(record.state)) enter(state, container);
      else markEnded(state, container, true);
      track(state, container);
      return container;
    },
    update(container: Container, before: ContainerRecord): void {
      const { record } = container;
      const live = isLive(record.state);
      if (live !== container.live) {
        if (live) container.node = nodeOf(state, record);
        (live ? enter : leave)(state, container);
        markEnded(state, container, !live);
      } else if (!live) {
        markEnded(state, container, true);
      } else if (before.label !== record.label) {
        chargeContainer(state, container, -1);
        chargeContainer(state, container, 1);
      }
      if (before.isolatedUntilMs !== record.isolatedUntilMs && container.node.usable) {
        state.changed.node(container.node);
      }
      track(state, container);
    },
    remove(container: Container): void {
      if (container.live) leave(state, container);
      else markEnded(state, container, false);
      if (container.timer !== undefined) state.timers.set(container, Infinity);
      if (state.warned.size > 0) state.warned.delete(container);
      if (state.embedded) return;
      container.node.orders.delete(container);
      container.app.news.delete(container);
    },
  };
}

/** An ended container may outlive its node's record. */
function nodeOf(state: State, { node: id, label }: ContainerRecord): Node {
  const found = state.nodes.get(id);
  if (found) return found;
  const size = { memoryMb: 0, vcores: 0 };
  const facts = { id, host: id, rack: "", size, label, attributes: {}, healthReport: "", session: "" };
  const record = { ...facts, state: "SHUTDOWN", incarnation: 0, lastSeenMs: 0, changedAt: 0 } as const;
  return new Node(record, state.vectorOf(size), state.partition(""));
}

function enter(state: State, container: Container): void {
  container.nodeSlot = container.node.containers.push(container) - 1;
  container.appSlot = container.app.containers.push(container) - 1;
  occupy(state, container, 1);
}

function leave(state: State, container: Container): void {
  const onNode = container.node.containers.pop()!;
  if (onNode !== container) container.node.containers[onNode.nodeSlot = container.nodeSlot] = onNode;
  const inApp = container.app.containers.pop()!;
  if (inApp !== container) container.app.containers[inApp.appSlot = container.appSlot] = inApp;
  occupy(state, container, -1);
}

function occupy(state: State, container: Container, sign: 1 | -1): void {
  const { ask, app, node } = container;
  ask.live += sign;
  addTimes(app.used, ask.size, sign);
  addTimes(node.used, ask.size, sign);
  takeSpace(state, node, ask.size, sign);
  if (node.treeSlot < 0) {
    addTimes(node.partition.total, ask.size, sign);
    state.reshape(node.partition);
  }
  chargeContainer(state, container, sign);
  state.changed.app(app);
  if (ask.record.tags) {
    state.tags.add(ask, node, node.record.rack, sign);
    state.tags.noteChange(ask);
  }
  if (ask.record.gang) recountAsk(state, ask);
}

export function chargeContainer(state: State, container: Container, sign: 1 | -1): void {
  const { ask, record } = container;
  const userUsage = sign < 0
    ? container.userUsage!
    : ask.userUsage !== undefined && ask.record.label === record.label
    ? ask.userUsage
    : userUsageOf(state, container.app, record.label);
  container.userUsage = sign > 0 ? userUsage : undefined;
  countContainers(userUsage.queueUsage.queue, sign);
  chargeUse(state, userUsage, ask.size, sign);
}

function markEnded(state: State, container: Container, ended: boolean): void {
  const { app } = container;
  include(app.ended, container, ended);
  include(state.ended, container, ended);
  const before = state.unacknowledgedEnds.size;
  include(state.unacknowledgedEnds, container, ended && hasNews(state, container));
  app.unacknowledgedEnds += state.unacknowledgedEnds.size - before;
  include(state.withSurplusEnded, app, surplusOf(state, app) > 0);
}

function hasNews(state: State, { record, app, ask }: Container): boolean {
  return !state.embedded && app.record.kind !== "masterless" && !ask.record.master && record.revision > record.seen;
}

/** Works out who must hear of the container, and its deadline. */
function track(state: State, container: Container): void {
  const { record, app } = container;
  const warned = record.preemption !== undefined && container.live && record.state !== "STOPPING";
  if (warned || state.warned.size > 0) include(state.warned, container, warned);
  let dueMs = warned ? record.preemption!.killAtMs : Infinity;
  if (record.isolatedUntilMs !== undefined && container.live) dueMs = Math.min(dueMs, record.isolatedUntilMs);
  if (!state.embedded) {
    const unstarted = record.state === "ALLOCATED" || record.state === "ACQUIRED";
    if (unstarted) dueMs = Math.min(dueMs, expiresAtMs(state, "launchExpiryMs", record.orderedMs ?? record.grantedMs));
    include(container.node.orders, container, record.state === "STOPPING" || (unstarted && !!container.launch));
    if (app.record.kind !== "masterless") include(app.news, container, hasNews(state, container));
  }
  if (dueMs !== Infinity || container.timer !== undefined) state.timers.set(container, dueMs);
}

function include<T>(set: Set<T>, item: T, included: boolean): void {
  if (included) set.add(item);
  else if (set.size > 0) set.delete(item);
}
