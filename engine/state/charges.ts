/** Use and demand, kept by deltas for each user, each queue up to the root, and each node. */
import { addTimes, dominantShare, type ReadonlyVector } from "../values/resources.ts";
import type { Application, Ask, Node } from "./entities/entities.ts";
import { type Queue, type QueueUsage, QueueUser, UserUsage } from "./entities/queues.ts";
import type { State } from "./state.ts";

export function queueUserOf(state: State, app: Application): QueueUser {
  if (app.queue.detached) app.queue = state.queues.home(app.record.queue);
  let user = app.queue.users.get(app.record.user);
  if (user === undefined) app.queue.users.set(app.record.user, user = new QueueUser(app.record.user, app.queue));
  return user;
}

export function userUsageOf(state: State, app: Application, label: string): UserUsage {
  const user = queueUserOf(state, app);
  for (const userUsage of user.userUsages) if (userUsage.queueUsage.partition.label === label) return userUsage;
  const userUsage = new UserUsage(user, state.partition(label).usageOf(user.queue));
  user.userUsages.push(userUsage);
  return userUsage;
}

export function forgetIfIdle(user: QueueUser): void {
  if (user.applications === 0 && user.charges === 0 && user.demand === 0) user.queue.users.delete(user.name);
}

/** Charges `times` containers of `size`, or refunds them when it is negative. */
export function chargeUse(state: State, userUsage: UserUsage, size: ReadonlyVector, times: number): void {
  const leaf = userUsage.queueUsage;
  addTimes(userUsage.used, size, times);
  if (userUsage.user.demand > 0) addTimes(leaf.activeUsed, size, times);
  for (let queueUsage: QueueUsage | undefined = leaf; queueUsage; queueUsage = queueUsage.parent) {
    addTimes(queueUsage.used, size, times);
  }
  const ratio = dominantShare(userUsage.used, leaf.partition.total, state.counted);
  leaf.usageRatio += ratio - userUsage.usageRatio;
  userUsage.usageRatio = ratio;
  userUsage.user.charges += times;
  state.changed.userUsage(userUsage, times < 0);
  if (times < 0) forgetIfIdle(userUsage.user);
}

export function countContainers(leaf: Queue, delta: number): void {
  for (let queue: Queue | undefined = leaf; queue; queue = queue.parent) queue.containers += delta;
}

export function takeSpace(state: State, node: Node, size: ReadonlyVector, times: number): void {
  addTimes(node.free, size, -times);
  if (node.treeSlot < 0) return;
  node.partition.tree.refresh(node);
  if (times < 0) state.changed.node(node);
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

export function setPending(state: State, ask: Ask, pending: number): void {
  const { app } = ask;
  if (pending !== ask.pending) {
    addTimes(app.wanted, ask.size, pending - ask.pending);
    app.pending += pending - ask.pending;
    ask.pending = pending;
  }
  const served = app.record.stage === "admitted" && (!app.record.paused || ask.record.master);
  const demand = served ? pending : 0;
  if (demand === ask.demand) return;
  chargeDemand(state, ask.userUsage ??= userUsageOf(state, app, ask.record.label), ask.size, demand - ask.demand);
  ask.demand = demand;
  if (demand === 0) ask.userUsage = undefined;
  state.changed.ask(ask);
  state.changed.app(app);
}

function chargeDemand(state: State, userUsage: UserUsage, size: ReadonlyVector, times: number): void {
  const { user } = userUsage;
  for (let queueUsage: QueueUsage | undefined = userUsage.queueUsage; queueUsage; queueUsage = queueUsage.parent) {
    addTimes(queueUsage.pending, size, times);
  }
  const before = user.demand;
  user.demand += times;
  state.changed.userUsage(userUsage, false);
  if (before > 0 && user.demand > 0) return;
  const sign = before === 0 ? 1 : -1;
  user.queue.activeUsers += sign;
  user.queue.activeWeight = user.queue.activeUsers === 0 ? 0 : user.queue.activeWeight + sign * user.weight;
  for (const each of user.userUsages) {
    addTimes(each.queueUsage.activeUsed, each.used, sign);
    state.changed.userUsage(each, false);
  }
  if (sign < 0 && user.queue.runnable > user.queue.admitted) state.changed.admissions.add(user.queue);
  forgetIfIdle(user);
}
