/** The limits that an ask must be under to start, and that only victims under the same limit can bring it under. */
import { addTimes, MEMORY, type ReadonlyVector, scaled, type Vector } from "../values/resources.ts";
import { compareShares, roundDown, roundUp } from "../values/calculator.ts";
import { UserLimits } from "../scheduling/capacity/user_limits.ts";
import type { Ask, Container } from "../state/entities.ts";
import type { Member, Share } from "../state/queue.ts";
import type { State } from "../state/state.ts";
import { isHopeful, type Ledger } from "./ledger.ts";

export interface Ceiling {
  /** A user in a leaf, or a queue. */
  readonly owner: Member | Share;
  /** How much has to go; not above 0 in the types that are within the limit. */
  readonly excess: Vector;
}

export function isUnder({ member }: Container, owner: Member | Share): boolean {
  for (let share: Share | undefined = member!.share; share; share = share.parent) if (share === owner) return true;
  return member === owner;
}

/** The most that `user-limit-factor` leaves to a user of weight 1, however few others there are. */
export function userCap(state: State, { queue, entitlement: { guaranteed, maximum } }: Share): Vector {
  const factor = queue.config.userLimitFactor.value;
  const lifted = factor === -1 || guaranteed[MEMORY] === 0;
  return state.config.minimumAllocation.map((step, type) =>
    lifted ? roundDown(maximum[type], step) : roundUp(Math.floor(Math.max(guaranteed[type], step) * factor), step)
  );
}

/** The narrowest limit that the ask would break with the containers held for it and `more`. */
export function brokenCeiling(state: State, ledger: Ledger, ask: Ask, more: number): Ceiling | undefined {
  return brokenUserLimit(state, ledger, ask, more) ?? brokenMaximum(state, ledger, ask, more);
}

/** A user who is over the limit already may still swap containers for as many others. */
export function brokenUserLimit(state: State, ledger: Ledger, ask: Ask, more: number): Ceiling | undefined {
  const member = ask.member!;
  const use = ledger.useOf(member);
  const over = overUserLimit(state, ask, use, more);
  if (over === undefined) return undefined;
  const running = runningOf(member);
  const excess = over.map((amount, type) => Math.min(amount, use[type] + ask.size[type] * more - running[type]));
  return excess.some((amount, type) => type < state.counted && amount > 0) ? { owner: member, excess } : undefined;
}

/** A user at the limit still gets a container, so the last of the `more` that come on top of `use` is left out. */
function overUserLimit(state: State, { member, size }: Ask, use: ReadonlyVector, more: number): Vector | undefined {
  if (state.config.scheduler !== "capacity") return undefined;
  const before = use.map((amount, type) => amount + size[type] * (more - 1));
  const limit = new UserLimits(state).limitOf(member!, false, more > 1 ? scaled(size, more - 1) : undefined);
  if (compareShares(before, limit, state.clusterTotal, state.counted) <= 0) return undefined;
  return before.map((amount, type) => amount - limit[type]);
}

function runningOf(member: Member): ReadonlyVector {
  const running = member.used.slice();
  for (const asks of member.share.partition.holders.values()) {
    for (const ask of asks) if (ask.member === member) addTimes(running, ask.size, -ask.held);
  }
  return running;
}

export function brokenMaximum(state: State, ledger: Ledger, { member, size }: Ask, more: number): Ceiling | undefined {
  for (let share: Share | undefined = member!.share; share; share = share.parent) {
    if (!share.capped) continue;
    const { maximum } = share.entitlement;
    const excess = ledger.useOf(share).map((amount, type) =>
      type < state.counted && size[type] > 0 ? amount + size[type] * more - maximum[type] : 0
    );
    if (excess.some((amount) => amount > 0)) return { owner: share, excess };
  }
  return undefined;
}

/** Whether the ask must wait for its own user's victims to go, although there is room for it on a node. */
export function awaitsOwnVictims(state: State, ask: Ask): boolean {
  if (!state.config.preemption.intraQueue.enabled || ask.holds.every(isHopeful)) return false;
  const member = ask.member!;
  if (!overUserLimit(state, ask, runningOf(member), ask.record.gang ? ask.demand : 1)) return false;
  const isOwnVictim = (container: Container | undefined): boolean =>
    container?.member === member && container.record.preemption?.forAsk === ask.record.id;
  for (const container of state.warned) if (isOwnVictim(container)) return true;
  for (const { container } of state.victims.values()) if (isOwnVictim(state.containers.get(container))) return true;
  return false;
}
