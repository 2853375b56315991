import { expiresAtMs } from "./expiries.ts";
import { surplusOf } from "./ended_surplus.ts";
import { isLive } from "../records/states.ts";
import { removeFrom } from "../values/lists.ts";
import { addTimes } from "../values/resources.ts";
import { NO_SLOT } from "../values/slot_list.ts";
import type * as view from "../view/mod.ts";
import { type Ask, Container, Node } from "./entities/entities.ts";
import { type ContainerRecord, hasMaster } from "../records/records.ts";
import type { State } from "./state.ts";
import type { Indexer } from "./tables/table.ts";
import {
  chargeUse,
  countContainers,
  countTags,
  recountAsk,
  resizePartition,
  takeSpace,
  userUsageOf,
} from "./charges.ts";

export function containerIndexer(state: State): Indexer<ContainerRecord, Container> {
  return {
    keyOf: ({ id }: ContainerRecord): number => id,
    add: (record: ContainerRecord): Container =>
      index(state, record, state.asks.get(record.ask)!, nodeOf(state, record)),
    update(container: Container, before: ContainerRecord): void {
      const { record } = container;
      const live = isLive(record.state);
      if (live !== container.live) {
        if (live) container.node = nodeOf(state, record);
        if (live) enter(state, container);
        else leave(state, container);
        markEnded(state, container, !live);
      } else if (!live) {
        markEnded(state, container, true);
      } else if (before.label !== record.label) {
        chargeContainer(state, container, -1);
        chargeContainer(state, container, 1);
      }
      if (live && before.startedMs !== record.startedMs) retime(state, container, before);
      if (before.isolatedUntilMs !== record.isolatedUntilMs && container.node.usable) {
        state.changed.node(container.node);
      }
      track(state, container);
    },
    remove(container: Container): void {
      if (container.live) leave(state, container);
      else markEnded(state, container, false);
      if (container.deadline !== undefined) state.timers.set(container, Infinity);
      include(state.warned, container, false);
      include(state.stopping, container, false);
      listInOrders(container, false);
      listInNews(container, false);
    },
  };
}

/** Puts a new record, for a caller that has its ask and its node at hand. */
export function addContainer(state: State, record: ContainerRecord, ask: view.Ask, node: view.Node): Container {
  return state.containers.insert(record.id, index(state, record, ask as Ask, node as Node));
}

function index(state: State, record: ContainerRecord, ask: Ask, node: Node): Container {
  const container = new Container(record, ask, node);
  if (isLive(record.state)) enter(state, container);
  else markEnded(state, container, true);
  track(state, container);
  return container;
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
  const { node, app } = container;
  container.nodeSlot = node.containers.length;
  node.containers.push(container);
  container.appSlot = app.containers.length;
  app.containers.push(container);
  if (container.ask.record.timeoutMs !== undefined) insertByTimeout(node.timed, container);
  occupy(state, container, 1);
}

function insertByTimeout(timed: Container[], container: Container): void {
  const atMs = container.timeoutAtMs;
  timed.splice(timed.findLastIndex((other) => other.timeoutAtMs <= atMs) + 1, 0, container);
}

/** Its timeout counts from its start, which may come well after its grant. */
function retime(state: State, container: Container, before: ContainerRecord): void {
  const { node, record } = container;
  if ((before.startedMs ?? before.grantedMs) === (record.startedMs ?? record.grantedMs)) return;
  removeFrom(node.timed, container);
  insertByTimeout(node.timed, container);
  if (node.usable && node.partition.bookings.length > 0) state.changed.node(node);
}

/** In each list, the last container moves into the gap. */
function leave(state: State, container: Container): void {
  const { node, app, nodeSlot, appSlot } = container;
  if (app.record.onHold) state.changed.blockable.add(app);
  const lastOnNode = node.containers.pop()!;
  if (lastOnNode !== container) node.containers[nodeSlot] = lastOnNode;
  lastOnNode.nodeSlot = nodeSlot;
  const lastInApp = app.containers.pop()!;
  if (lastInApp !== container) app.containers[appSlot] = lastInApp;
  lastInApp.appSlot = appSlot;
  if (container.ask.record.timeoutMs !== undefined) removeFrom(node.timed, container);
  occupy(state, container, -1);
}

function occupy(state: State, container: Container, sign: 1 | -1): void {
  const { ask, app, node } = container;
  ask.live += sign;
  addTimes(app.used, ask.size, sign);
  addTimes(node.used, ask.size, sign);
  takeSpace(state, node, ask.size, sign);
  if (!node.usable) resizePartition(state, node.partition, ask.size, sign);
  chargeContainer(state, container, sign);
  state.changed.application(app);
  if (ask.record.tags !== undefined) countTags(state, ask, node, node.record.rack, sign);
  if (ask.reruns !== undefined || ask.record.maxParallel !== undefined) recountAsk(state, ask);
}

export function chargeContainer(state: State, container: Container, sign: 1 | -1): void {
  const { ask, record } = container;
  const asked = ask.record.label === record.label ? ask.userUsage : undefined;
  const userUsage = sign < 0 ? container.userUsage! : asked ?? userUsageOf(state, container.app, record.label);
  container.userUsage = sign > 0 ? userUsage : undefined;
  if (ask.record.timeoutMs !== undefined) userUsage.queueUsage.partition.timedContainers += sign;
  countContainers(userUsage.queueUsage.queue, sign);
  chargeUse(state, userUsage, ask.size, sign);
}

function markEnded(state: State, container: Container, ended: boolean): void {
  const { app } = container;
  container.inAppEnded = app.ended.include(container, container.inAppEnded, ended);
  container.inEnded = state.ended.include(container, container.inEnded, ended);
  const before = state.unacknowledgedEnds.size;
  const unacknowledged = ended && hasNews(container);
  container.inUnacknowledged = state.unacknowledgedEnds.include(container, container.inUnacknowledged, unacknowledged);
  app.unacknowledgedEnds += state.unacknowledgedEnds.size - before;
  include(state.withSurplusEnded, app, surplusOf(state, app) > 0);
}

/** Whether its master has yet to acknowledge something about it. */
export function hasNews({ record, app, ask }: view.Container): boolean {
  return record.revision > record.seen && hasMaster(app.record, ask.record);
}

/** Works out who must hear of the container, and its deadline. */
function track(state: State, container: Container): void {
  const { record } = container;
  const stopping = record.state === "STOPPING";
  const unstarted = record.state === "ALLOCATED" || record.state === "ACQUIRED";
  const warned = record.preemption !== undefined && container.live && !stopping;
  include(state.warned, container, warned);
  include(state.stopping, container, stopping);
  listInOrders(container, stopping || (unstarted && container.launch !== undefined));
  listInNews(container, hasNews(container));
  let dueMs = warned ? record.preemption!.killAtMs : Infinity;
  if (record.isolatedUntilMs !== undefined && container.live) dueMs = Math.min(dueMs, record.isolatedUntilMs);
  if (record.state === "RUNNING") dueMs = Math.min(dueMs, container.timeoutAtMs);
  if (unstarted) dueMs = Math.min(dueMs, expiresAtMs(state, "launchExpiryMs", record.orderedMs ?? record.grantedMs));
  if (dueMs !== Infinity || container.deadline !== undefined) state.timers.set(container, dueMs);
}

// These two leave the list alone where they can, since it is seldom in the processor's cache.
function listInOrders(container: Container, listed: boolean): void {
  if (listed === (container.inOrders !== NO_SLOT)) return;
  container.inOrders = container.node.orders.include(container, container.inOrders, listed);
}

function listInNews(container: Container, listed: boolean): void {
  if (listed === (container.inNews !== NO_SLOT)) return;
  container.inNews = container.app.news.include(container, container.inNews, listed);
}

function include<T>(set: Set<T>, item: T, included: boolean): void {
  if (included) set.add(item);
  else if (set.size > 0) set.delete(item);
}
