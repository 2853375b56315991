/** Use and demand, kept by deltas for each user, each queue up to the root, and each node. */
import { addTimes, dominantShare, type ReadonlyVector } from "../../values/resources.ts";
import type { Application, Ask, Node } from "../entities.ts";
import { Member, type Queue, QueueUser, type Share } from "../queue.ts";
import type { State } from "../state.ts";

export function userOf(state: State, app: Application): QueueUser {
  if (app.queue.detached) app.queue = state.queues.home(app.record.queue);
  let user = app.queue.users.get(app.record.user);
  if (user === undefined) app.queue.users.set(app.record.user, user = new QueueUser(app.record.user, app.queue));
  return user;
}

export function memberOf(state: State, app: Application, label: string): Member {
  const user = userOf(state, app);
  for (const member of user.members) if (member.share.partition.label === label) return member;
  const member = new Member(user, state.partition(label).share(user.queue));
  user.members.push(member);
  return member;
}

export function forgetIfIdle(user: QueueUser): void {
  if (user.applications === 0 && user.charges === 0 && user.demand === 0) user.queue.users.delete(user.name);
}

/** Charges `times` containers of `size`, or refunds them when it is negative. */
export function chargeUse(state: State, member: Member, size: ReadonlyVector, times: number): void {
  const leaf = member.share;
  addTimes(member.used, size, times);
  if (member.user.demand > 0) addTimes(leaf.activeUsed, size, times);
  for (let share: Share | undefined = leaf; share; share = share.parent) addTimes(share.used, size, times);
  const ratio = dominantShare(member.used, leaf.partition.total, state.counted);
  leaf.usageRatio += ratio - member.usageRatio;
  member.usageRatio = ratio;
  member.user.charges += times;
  state.dirt.member(member, times < 0);
  if (times < 0) forgetIfIdle(member.user);
}

export function countContainers(leaf: Queue, delta: number): void {
  for (let queue: Queue | undefined = leaf; queue; queue = queue.parent) queue.containers += delta;
}

export function takeSpace(state: State, node: Node, size: ReadonlyVector, times: number): void {
  addTimes(node.free, size, -times);
  if (node.treeSlot < 0) return;
  node.partition.tree.refresh(node);
  if (times < 0) state.dirt.node(node);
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
  chargeDemand(state, ask.member ??= memberOf(state, app, ask.record.label), ask.size, demand - ask.demand);
  ask.demand = demand;
  if (demand === 0) ask.member = undefined;
  state.dirt.ask(ask);
  state.dirt.app(app);
}

function chargeDemand(state: State, member: Member, size: ReadonlyVector, times: number): void {
  const { user } = member;
  for (let share: Share | undefined = member.share; share; share = share.parent) addTimes(share.pending, size, times);
  const before = user.demand;
  user.demand += times;
  state.dirt.member(member, false);
  if (before > 0 && user.demand > 0) return;
  const sign = before === 0 ? 1 : -1;
  user.queue.activeUsers += sign;
  user.queue.activeWeight = user.queue.activeUsers === 0 ? 0 : user.queue.activeWeight + sign * user.weight;
  for (const each of user.members) {
    addTimes(each.share.activeUsed, each.used, sign);
    state.dirt.member(each, false);
  }
  if (sign < 0 && user.queue.runnable > user.queue.admitted) state.dirt.admissions.add(user.queue);
  forgetIfIdle(user);
}
