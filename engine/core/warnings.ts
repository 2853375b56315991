/** From the warning to the kill. Nobody is stopped unless, at that moment, an ask still needs it and can then start. */
import { getOrCreate } from "../values/lists.ts";
import { stop } from "../lifecycle/containers.ts";
import { abandonHold } from "../holds/updates.ts";
import { addTimes, fits, MEMORY, type Vector, zeros } from "../values/resources.ts";
import type { State } from "../state/state.ts";
import { exceededMaximum, exceededUserLimit } from "../preemption/exceeded_limits.ts";
import { stoppedWith, willBeEligible } from "../preemption/consequences.ts";
import { isGang } from "../holds/gangs.ts";
import { awaitsPreemption, isReservation } from "../holds/holds.ts";
import { Forecast } from "../preemption/forecast.ts";
import { logVictims, logWaste } from "../lifecycle/victim_log.ts";
import type { Ask, Container, Hold, Node, QueueUsage } from "../view/mod.ts";

/** Stops the containers whose time is up, unless they can be spared. */
export function enforceWarnings(state: State): void {
  reviewWarnings(state);
  const due = [...state.warned].filter(({ record }) => record.preemption!.killAtMs <= state.nowMs);
  // A master's end would take its tasks with it under another cause.
  due.sort((a, b) => Number(a.ask.record.master) - Number(b.ask.record.master) || a.record.id - b.record.id);
  logVictims(state, due);
  for (const container of due) stop(state, container, "preempted", "Preempted to give a waiting application its share");
}

/** Gives up the holds that their victims can no longer fill, and withdraws the warnings that no hold needs. */
export function reviewWarnings(state: State): void {
  // One ask may count on what another's victim leaves over, so each loss can cause the next.
  for (let lost = true; lost;) {
    for (const container of [...state.warned]) if (!isWarranted(state, container)) withdraw(state, container);
    const promised = [...state.holds.values()].filter((hold) => !isReservation(hold));
    if (promised.length === 0) break;
    const forecast = new Forecast(state);
    const holds = state.holds.size;
    for (const hold of promised.sort((a, b) => b.record.id - a.record.id)) {
      if (state.holds.get(hold.record.id) && !willBeFilled(state, forecast, hold)) abandonHold(state, hold);
    }
    lost = state.holds.size < holds;
    if (!lost) withdrawNeedless(state, forecast, promised);
  }
  logWaste(state);
}

const claimOn = (state: State, { record }: Container): Ask | undefined => state.asks.get(record.preemption!.forAsk);

function isWarranted(state: State, container: Container): boolean {
  const { enabled, observeOnly } = state.config.preemption;
  const { config } = container.app.queue;
  const ask = claimOn(state, container);
  return enabled && !observeOnly && !config.preemptionDisabled && ask !== undefined && awaitsPreemption(ask);
}

/** Like a reservation, it has passed the user limit once and for all: that limit may shrink as the victims leave. */
function willBeFilled(state: State, forecast: Forecast, { ask, node }: Hold): boolean {
  return willHaveRoom(state, forecast, ask, node) && willBeEligible(state, forecast, ask, node) &&
    exceededMaximum(state, forecast, ask, 0) === undefined;
}

/** Holds are counted as use already, so the ask fits unless the node is left overdrawn. */
function willHaveRoom(state: State, forecast: Forecast, { size }: Ask, node: Node): boolean {
  return fits(size, forecast.freeOn(node).map((room, type) => room + size[type]), state.counted);
}

/** Tries the costliest victims first. Those who fall together stay together. */
function withdrawNeedless(state: State, forecast: Forecast, promised: readonly Hold[]): void {
  const needs = new Map<QueueUsage, Vector>();
  for (const { ask: { size }, userUsage } of promised) {
    for (let queueUsage: QueueUsage | undefined = userUsage.queueUsage; queueUsage; queueUsage = queueUsage.parent) {
      if (queueUsage.capped) addTimes(getOrCreate(needs, queueUsage, () => zeros(size.length)), size, 1);
    }
  }
  const cost = ({ ask }: Container): number => ask.record.master ? 2 : isGang(ask) ? 1 : 0;
  const order = [...state.warned].sort((a, b) =>
    cost(b) - cost(a) || b.ask.size[MEMORY] - a.ask.size[MEMORY] || a.record.id - b.record.id
  );
  const decided = new Set<Container>();
  for (const container of order) {
    if (decided.has(container)) continue;
    const together = stoppedWith(container).filter((each) => state.warned.has(each));
    // A master can stay without the tasks that are needed; they cannot stay without it.
    const group = container.ask.record.master ? [container] : together;
    for (const each of group) forecast.spare(each);
    const needed = group.some((each) => isNeeded(state, forecast, each, needs));
    for (const each of needed ? together : group) decided.add(each);
    for (const each of group) {
      if (needed) forecast.take(each);
      else withdraw(state, each);
    }
  }
}

/** With the container counted as staying. `needs` is what is held under each queue that has a maximum. */
function isNeeded(
  state: State,
  forecast: Forecast,
  container: Container,
  needs: ReadonlyMap<QueueUsage, Vector>,
): boolean {
  const { node, userUsage } = container;
  const blocks = (hold: Hold): boolean =>
    !isReservation(hold) &&
    !(willHaveRoom(state, forecast, hold.ask, node) && willBeEligible(state, forecast, hold.ask, node));
  if (node.holds.some(blocks)) return true;
  for (let queueUsage: QueueUsage | undefined = userUsage!.queueUsage; queueUsage; queueUsage = queueUsage.parent) {
    const need = needs.get(queueUsage);
    const use = need && forecast.useOf(queueUsage).map((amount, type) => need[type] > 0 ? amount : 0);
    if (use && !fits(use, queueUsage.entitlement.maximum, state.counted)) return true;
  }
  const claim = claimOn(state, container)!;
  return userUsage === claim.userUsage && exceededUserLimit(state, forecast, claim, 0) !== undefined;
}

function withdraw(state: State, container: Container): void {
  const { preemption: _, ...record } = container.record;
  state.containers.update(record.id, container, { ...record, revision: record.revision + 1 });
}
