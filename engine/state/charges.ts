/** Use and demand, kept by deltas for each user, each queue up to the root, and each node. */
import { addTimes, type ReadonlyVector } from "../values/resources.ts";
import { tagKeysOfAsk } from "../view/tags.ts";
import type { Application, Ask, Node } from "./entities/entities.ts";
import type { Partition } from "./entities/partition.ts";
import { type Queue, type QueueUsage, QueueUser, User, UserUsage } from "./entities/queues.ts";
import type { State } from "./state.ts";

export function queueUserOf(state: State, app: Application): QueueUser {
  if (app.queue.detached) app.queue = state.queues.home(app.record.queue);
  return app.queue.users.get(app.record.user) ?? addQueueUser(state, app.queue, app.record.user);
}

function addQueueUser(state: State, queue: Queue, name: string): QueueUser {
  const user = state.users.get(name) ?? new User(name, state.config.resourceTypes.length);
  state.users.set(name, user);
  user.queues++;
  const queueUser = new QueueUser(user, queue);
  queue.users.set(name, queueUser);
  return queueUser;
}

export function forgetIfIdle(state: State, queueUser: QueueUser): void {
  const { name, user, queue, applications, charges, demand } = queueUser;
  if (applications > 0 || charges > 0 || demand > 0) return;
  queue.users.delete(name);
  user.queues--;
  if (user.queues === 0) state.users.delete(name);
}

export function userUsageOf(state: State, app: Application, label: string): UserUsage {
  const queueUser = app.queueUser === undefined || app.queue.detached ? queueUserOf(state, app) : app.queueUser;
  for (const userUsage of queueUser.userUsages) if (userUsage.queueUsage.partition.label === label) return userUsage;
  const userUsage = new UserUsage(queueUser, state.partition(label).usageOf(queueUser.queue));
  queueUser.userUsages = queueUser.userUsages.concat(userUsage);
  return userUsage;
}

/** Charges `times` containers of `size`, or refunds them when it is negative. */
export function chargeUse(state: State, userUsage: UserUsage, size: ReadonlyVector, times: number): void {
  const { queueUser, queueUsage: leaf } = userUsage;
  leaf.chargeUser(userUsage, size, times);
  addTimes(queueUser.user.used, size, times);
  if (queueUser.demand > 0) addTimes(leaf.activeUsed, size, times);
  for (let usage: QueueUsage | undefined = leaf; usage; usage = usage.parent) addTimes(usage.used, size, times);
  queueUser.charges += times;
  state.changed.userUsage(userUsage);
  if (times > 0) return;
  state.changed.release(userUsage);
  forgetIfIdle(state, queueUser);
}

export function countContainers(leaf: Queue, delta: number): void {
  for (let queue: Queue | undefined = leaf; queue; queue = queue.parent) queue.containers += delta;
}

export function takeSpace(state: State, node: Node, size: ReadonlyVector, times: number): void {
  addTimes(node.free, size, -times);
  if (!node.usable) return;
  node.partition.tree.refresh(node);
  if (times < 0) state.changed.node(node);
}

export function resizePartition(state: State, partition: Partition, amount: ReadonlyVector, sign: number): void {
  partition.resize(amount, sign);
  state.changed.noteCapacity();
}

export function countTags(state: State, ask: Ask, node: Node, rack: string, sign: number): void {
  if (ask.record.tags === undefined) return;
  state.tags.add(ask, node, sign, rack);
  for (const key of tagKeysOfAsk(ask)) state.changed.tags.add(key);
}

/** Brings the ask's pending count and its queue's demand up to date with its records. */
export function recountAsk(state: State, ask: Ask): void {
  const { record, tally, app } = ask;
  const current = !app.over && record.attempt === app.record.attempt;
  // A gang starts again only when all its members have ended.
  const reruns = ask.reruns?.size ?? 0;
  const again = record.gang && ask.live > 0 && reruns === record.count ? 0 : reruns;
  setPending(state, ask, current ? Math.max(0, record.count - tally.granted) + again : 0);
}

/** Of the containers that are still to be granted, only those that the ask's throttle lets start are pending. */
export function setPending(state: State, ask: Ask, ungranted: number): void {
  const { app, record: { maxParallel } } = ask;
  const pending = maxParallel === undefined ? ungranted : Math.min(ungranted, Math.max(0, maxParallel - ask.live));
  app.throttled += ungranted - pending - ask.throttled;
  ask.throttled = ungranted - pending;
  if (pending !== ask.pending) {
    addTimes(app.wanted, ask.size, pending - ask.pending);
    app.pending += pending - ask.pending;
    ask.pending = pending;
  }
  const served = app.record.stage === "admitted" && !app.record.onHold && (!app.record.paused || ask.record.master);
  const demand = served ? pending : 0;
  if (demand === ask.demand) return;
  ask.userUsage ??= userUsageOf(state, app, ask.record.label);
  chargeDemand(state, ask.userUsage, ask.size, demand - ask.demand);
  ask.demand = demand;
  if (demand === 0) ask.userUsage = undefined;
  state.changed.ask(ask);
  state.changed.application(app);
}

function chargeDemand(state: State, userUsage: UserUsage, size: ReadonlyVector, times: number): void {
  const { queueUser } = userUsage;
  for (let usage: QueueUsage | undefined = userUsage.queueUsage; usage; usage = usage.parent) {
    addTimes(usage.pending, size, times);
  }
  const wasActive = queueUser.demand > 0;
  queueUser.demand += times;
  state.changed.userUsage(userUsage);
  if (!wasActive) countActive(state, queueUser, 1);
  else if (queueUser.demand === 0) countActive(state, queueUser, -1);
}

/** A user is active in a leaf while they have demand there. */
function countActive(state: State, queueUser: QueueUser, sign: 1 | -1): void {
  const { queue } = queueUser;
  queue.activeUsers += sign;
  queue.activeWeight = queue.activeUsers === 0 ? 0 : queue.activeWeight + sign * queueUser.weight;
  for (const userUsage of queueUser.userUsages) {
    addTimes(userUsage.queueUsage.activeUsed, userUsage.used, sign);
    state.changed.userUsage(userUsage);
  }
  if (sign < 0 && queue.runnable > queue.admitted) state.changed.admissions.add(queue);
  forgetIfIdle(state, queueUser);
}
