/** The limits that an ask must be under to start, and that only victims under the same limit can bring it under. */
import { addTimes, MEMORY, type ReadonlyVector, scaled, type Vector } from "../values/resources.ts";
import { compareShares, roundDown, roundUp } from "../values/calculator.ts";
import { UserLimits } from "../limits/user_limit.ts";
import type { Ask, Container } from "../state/entities/entities.ts";
import type { QueueUsage, UserUsage } from "../state/entities/queues.ts";
import type { State } from "../state/state.ts";
import { isReservation, type Ledger } from "./ledger.ts";

export interface ExceededLimit {
  /** A user in a leaf, or a queue. */
  readonly owner: UserUsage | QueueUsage;
  /** How much has to go; not above 0 in the types that are within the limit. */
  readonly excess: Vector;
}

export function isUnder({ userUsage }: Container, owner: UserUsage | QueueUsage): boolean {
  for (let queueUsage: QueueUsage | undefined = userUsage!.queueUsage; queueUsage; queueUsage = queueUsage.parent) {
    if (queueUsage === owner) return true;
  }
  return userUsage === owner;
}

/** The most that `user-limit-factor` leaves to a user of weight 1, however few others there are. */
export function userCap(state: State, { queue, entitlement: { guaranteed, maximum } }: QueueUsage): Vector {
  const factor = queue.config.userLimitFactor.value;
  const lifted = factor === -1 || guaranteed[MEMORY] === 0;
  return state.config.minimumAllocation.map((step, type) =>
    lifted ? roundDown(maximum[type], step) : roundUp(Math.floor(Math.max(guaranteed[type], step) * factor), step)
  );
}

/** The narrowest limit that the ask would break with the containers held for it and `more`. */
export function exceededLimit(state: State, ledger: Ledger, ask: Ask, more: number): ExceededLimit | undefined {
  return exceededUserLimit(state, ledger, ask, more) ?? exceededMaximum(state, ledger, ask, more);
}

/** A user who is over the limit already may still swap containers for as many others. */
export function exceededUserLimit(state: State, ledger: Ledger, ask: Ask, more: number): ExceededLimit | undefined {
  const userUsage = ask.userUsage!;
  const use = ledger.useOf(userUsage);
  const over = overUserLimit(state, ask, use, more);
  if (over === undefined) return undefined;
  const running = runningOf(userUsage);
  const excess = over.map((amount, type) => Math.min(amount, use[type] + ask.size[type] * more - running[type]));
  return excess.some((amount, type) => type < state.counted && amount > 0) ? { owner: userUsage, excess } : undefined;
}

/** A user at the limit still gets a container, so the last of the `more` that come on top of `use` is left out. */
function overUserLimit(state: State, { userUsage, size }: Ask, use: ReadonlyVector, more: number): Vector | undefined {
  if (state.config.scheduler !== "capacity") return undefined;
  const before = use.map((amount, type) => amount + size[type] * (more - 1));
  const limit = new UserLimits(state).limitOf(userUsage!, false, more > 1 ? scaled(size, more - 1) : undefined);
  if (compareShares(before, limit, state.clusterTotal, state.counted) <= 0) return undefined;
  return before.map((amount, type) => amount - limit[type]);
}

function runningOf(userUsage: UserUsage): ReadonlyVector {
  const running = userUsage.used.slice();
  for (const asks of userUsage.queueUsage.partition.holders.values()) {
    for (const ask of asks) if (ask.userUsage === userUsage) addTimes(running, ask.size, -ask.held);
  }
  return running;
}

export function exceededMaximum(
  state: State,
  ledger: Ledger,
  { userUsage, size }: Ask,
  more: number,
): ExceededLimit | undefined {
  for (let queueUsage: QueueUsage | undefined = userUsage!.queueUsage; queueUsage; queueUsage = queueUsage.parent) {
    if (!queueUsage.capped) continue;
    const { maximum } = queueUsage.entitlement;
    const excess = ledger.useOf(queueUsage).map((amount, type) =>
      type < state.counted && size[type] > 0 ? amount + size[type] * more - maximum[type] : 0
    );
    if (excess.some((amount) => amount > 0)) return { owner: queueUsage, excess };
  }
  return undefined;
}

/** Whether the ask must wait for its own user's victims to go, although there is room for it on a node. */
export function awaitsOwnVictims(state: State, ask: Ask): boolean {
  if (!state.config.preemption.intraQueue.enabled || ask.holds.every(isReservation)) return false;
  const userUsage = ask.userUsage!;
  if (!overUserLimit(state, ask, runningOf(userUsage), ask.record.gang ? ask.demand : 1)) return false;
  const isOwnVictim = (container: Container | undefined): boolean =>
    container?.userUsage === userUsage && container.record.preemption?.forAsk === ask.record.id;
  for (const container of state.warned) if (isOwnVictim(container)) return true;
  for (const { container } of state.victims.values()) if (isOwnVictim(state.containers.get(container))) return true;
  return false;
}
