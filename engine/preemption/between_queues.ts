/** Takes back what queues have lent to each other in one partition. */
import { getOrCreate } from "../collections/lists.ts";
import { addTimes, fits, MEMORY, type ReadonlyVector, type Vector, zeros } from "../resources.ts";
import { compareShares } from "../scheduling/calculator.ts";
import { impossibility, needOf } from "../scheduling/limits.ts";
import type { Proposal } from "../scheduling/plugin.ts";
import type { Policy } from "../scheduling/policy.ts";
import type { Ask } from "../state/entities.ts";
import type { Partition } from "../state/partition.ts";
import type { Member, Share } from "../state/queue.ts";
import { Askers } from "./askers.ts";
import { Clearing } from "./clearing.ts";
import type { Round } from "./donors.ts";
import { type Account, idealShares } from "./ideal_shares.ts";
import { isBeyondDeadZone, Lenders } from "./lenders.ts";

export function* preemptBetweenQueues(round: Round, policy: Policy, partition: Partition): Iterable<Proposal> {
  const { state } = round;
  if (!mayBeStarved(round, partition)) return;
  // The queues' totals of demand are at hand, and if even they leave nobody over its share, the asks need no reading.
  const rough = idealShares(state, partition, ({ pending }) => pending);
  if (![...rough.values()].some((account) => isLender(round, account))) return;
  const accounts = idealShares(state, partition, (leaf) => usableDemand(round, policy, leaf));
  const lenders = new Lenders(round, policy, accounts, state.config.preemption.naturalTerminationFactor, true);
  yield* serveNeediest(round, policy, accounts, lenders, () => true);
}

/** Clears a node for a reservation or a gang within its guarantee, even if enough is free in scraps on other nodes. */
export function* preemptForReservations(round: Round, policy: Policy, partition: Partition): Iterable<Proposal> {
  if (partition.holders.size === 0) return;
  const accounts = idealShares(round.state, partition, ({ pending }) => pending);
  for (const account of accounts.values()) account.ideal = account.guaranteed.slice();
  const lenders = new Lenders(round, policy, accounts, 1, false);
  yield* serveNeediest(round, policy, accounts, lenders, (ask) => round.ledger.isHoping(ask));
}

/** Without a parent or a leaf within its guarantee that wants more, no ideal share is below its queue's use. */
function mayBeStarved(round: Round, partition: Partition): boolean {
  let wanting = false;
  let lending = false;
  for (const share of partition.shares.values()) {
    const { queue, parent, pending, used, held, entitlement: { guaranteed } } = share;
    if (parent === undefined) continue;
    const { leaf } = queue.config;
    lending ||= leaf && isBeyondDeadZone(round, share);
    wanting ||= pending[MEMORY] > 0 && (!leaf || used[MEMORY] - held[MEMORY] < guaranteed[MEMORY]);
    if (wanting && lending) return true;
  }
  return false;
}

function isLender(round: Round, { leaf, share, running, ideal }: Account): boolean {
  return leaf && !fits(running, ideal, round.state.counted) && isBeyondDeadZone(round, share);
}

/**
 * The demand that a leaf's user limits would let it take next, without the asks that can never be granted. Above the
 * guarantee those limits rise a container at a time, and not before the last one has been granted.
 */
function usableDemand({ state, ledger }: Round, policy: Policy, leaf: Share): ReadonlyVector {
  const demand = zeros(leaf.used.length);
  if (leaf.pending[MEMORY] === 0) return demand;
  const headrooms = new Map<Member, Vector>();
  const asks = [...leaf.queue.apps].flatMap(({ allAsks }) => allAsks.filter(({ member }) => member?.share === leaf));
  for (const ask of asks) addTimes(demand, ask.size, ask.demand - ledger.unprovided(ask));
  if (demand[MEMORY] > 0 && !fits(ledger.useOf(leaf), leaf.entitlement.guaranteed, state.counted)) return demand;
  for (const ask of asks) {
    const member = ask.member!;
    if (ledger.unprovided(ask) <= 0 || impossibility(state, ask, leaf)) continue;
    const first = !headrooms.has(member);
    const limit = first ? policy.userLimit!(member) : [];
    const use = first ? ledger.useOf(member) : [];
    const headroom = getOrCreate(headrooms, member, () => limit.map((amount, type) => amount - use[type]));
    const mayHaveOne = first && compareShares(use, limit, state.clusterTotal, state.counted) < 0;
    const need = needOf(ask);
    for (let type = 0; type < demand.length; type++) {
      const wanted = Math.min(ask.size[type] * ledger.unprovided(ask), headroom[type]);
      const usable = Math.max(wanted, mayHaveOne ? need[type] : 0);
      demand[type] += usable;
      headroom[type] -= usable;
    }
  }
  return demand;
}

/** One container at a time, for the leaf that the scheduler would give the next free one to. */
function* serveNeediest(
  round: Round,
  policy: Policy,
  accounts: ReadonlyMap<Share, Account>,
  lenders: Lenders,
  admits: (ask: Ask) => boolean,
): Iterable<Proposal> {
  const [root] = accounts.values();
  const clearing = new Clearing(round, policy, root.share.partition, lenders);
  const wanting = new Set([...accounts.values()].filter(({ share }) => share.pending[MEMORY] > 0));
  const lines = new Map<Account, Askers>();
  while (lenders.any && wanting.has(root) && !round.over) {
    let account = root;
    for (let child; (child = neediestChild(round, account, wanting, lenders));) account = child;
    const { share, leaf } = account;
    const line = leaf ? getOrCreate(lines, account, () => new Askers(round, policy, share, admits)) : undefined;
    const victims = line && (yield* line.serveNext(clearing));
    if (victims === undefined) wanting.delete(account);
    else for (const each of new Set([share, ...victims.map(({ member }) => member!.share)])) lenders.settle(each);
  }
}

function neediestChild(
  round: Round,
  { children }: Account,
  wanting: ReadonlySet<Account>,
  lenders: Lenders,
): Account | undefined {
  let best: Account | undefined;
  let bestLoad = 0;
  round.effort -= children.length >> 3;
  for (const child of children) {
    if (!wanting.has(child)) continue;
    const load = child.guaranteed[MEMORY] > 0 ? lenders.load(child, child.running, 0) : Infinity;
    const order = best === undefined ? -1 : Number(load >= 1) - Number(bestLoad >= 1) ||
      best.priority - child.priority || load - bestLoad || best.guaranteed[MEMORY] - child.guaranteed[MEMORY];
    if (order < 0) [best, bestLoad] = [child, load];
  }
  return best;
}
