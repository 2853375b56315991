/** Which queue may take from which. */
import { Place, precedes } from "../values/heap.ts";
import { MEMORY, type ReadonlyVector } from "../values/resources.ts";
import { needOf } from "../scheduling/limits.ts";
import type { Policy } from "../scheduling/policy.ts";
import type { Application, Ask, Container, Hold } from "../state/entities.ts";
import type { Share } from "../state/queue.ts";
import { type Donors, mayRoundUp, type Round } from "./donors.ts";
import type { Account } from "./ideal_shares.ts";

/** Sorts the borrowers of a shared label before every other victim. */
const BORROWED = -(2 ** 52);

/** Whether a leaf is far enough over its guarantee to be preempted. */
export function isBeyondDeadZone({ state }: Round, { queue, used, held, entitlement }: Share): boolean {
  if (queue.config.preemptionDisabled) return false;
  const factor = 1 + state.config.preemption.maxIgnoredOverCapacity;
  for (let type = 0; type < state.counted; type++) {
    if (used[type] - held[type] > entitlement.guaranteed[type] * factor) return true;
  }
  return false;
}

/**
 * The leaves above their ideal shares. Two leaves are compared where their paths part. The kills end because no
 * preemption may carry both sides across the line below which a queue has a claim.
 */
export class Lenders implements Donors {
  readonly #round: Round;
  readonly #policy: Policy;
  readonly #accounts: ReadonlyMap<Share, Account>;
  /** Whether a queue without a claim may take what another's claim has put up, as it would get it if it came free. */
  #levelling: boolean;
  /** The leaves that may still give, and how much of each may be on its way out at once. */
  readonly #budgets = new Map<Share, ReadonlyVector>();
  /** Use above the ideal share, without the preemption being planned. */
  readonly #excess = new Map<Account, ReadonlyVector>();
  readonly #ranks = new Map<Application, number>();

  constructor(round: Round, policy: Policy, accounts: ReadonlyMap<Share, Account>, pace: number, levelling: boolean) {
    this.#round = round;
    this.#policy = policy;
    this.#accounts = accounts;
    this.#levelling = levelling;
    for (const [share, { leaf, running, ideal }] of accounts) {
      if (!leaf || !isBeyondDeadZone(round, share)) continue;
      this.#budgets.set(share, running.map((amount, type) => (amount - ideal[type]) * pace));
      this.settle(share);
    }
  }

  get any(): boolean {
    return this.#budgets.size > 0;
  }

  /** Takes in an accepted preemption from or for a leaf. */
  settle(leaf: Share): void {
    const { state, ledger } = this.#round;
    for (let account = this.#accounts.get(leaf); account; account = account.parent) {
      const { share, ideal } = account;
      this.#excess.set(account, ledger.useOf(share).map((amount, type) => amount - ideal[type]));
    }
    const excess = this.#excess.get(this.#accounts.get(leaf)!);
    const taken = ledger.preemptedIn(leaf);
    const open = (budget: number, type: number): boolean =>
      type < state.counted && excess![type] > 0 && taken[type] < budget;
    if (this.#budgets.get(leaf)?.some(open) === false) this.#budgets.delete(leaf);
  }

  applications(): Application[] {
    return [...this.#budgets.keys()].flatMap(({ queue }) => [...queue.apps]);
  }

  /** Masters within the queue's guaranteed part for masters are safe. */
  offers({ ask, member }: Container): boolean {
    const { share } = member!;
    if (!this.#budgets.has(share)) return false;
    if (!ask.record.master) return true;
    const part = share.queue.config.partition(share.partition.label).maximumAmPercent.value;
    return share.masterUsed[MEMORY] > share.entitlement.guaranteed[MEMORY] * part;
  }

  yields(ask: Ask, victim: Container, loss: ReadonlyVector): boolean {
    const sides = this.#sides(ask.member!.share, victim.member!.share);
    if (sides === undefined) return false;
    const [taker, giver] = sides;
    const lender = this.#accounts.get(victim.member!.share)!;
    if (!this.#isOver(lender, loss)) return false;
    const need = needOf(ask);
    const load = this.load(taker, need, 1);
    const evensOut = taker.priority >= giver.priority && load < Infinity && load <= this.load(giver, loss, -1);
    if (!this.#hasClaim(taker, need, 0) || !this.#isOverUpTo(lender, giver, loss)) {
      return evensOut && this.#levelling && mayRoundUp(ask);
    }
    if (this.#staysWithinClaim(taker, need)) return true;
    if ((evensOut || !this.#hasClaim(giver, loss, -1)) && mayRoundUp(ask)) return true;
    // What is left of this claim is less than a container. It will stand for ever, and must not feed others.
    return this.#levelling = false;
  }

  /** A hold counts as use here: one that would carry its queue past its share gives way to a claim. */
  outranks(ask: Ask, hold: Hold): boolean {
    const sides = this.#sides(ask.member!.share, hold.member.share);
    if (sides === undefined || !this.#hasClaim(sides[0], ask.size, 0)) return false;
    return !this.#staysWithinClaim(sides[1], needOf(hold.ask));
  }

  /** Borrowers first, then the applications that their leaf would serve last. */
  rank({ app, ask, member }: Container): number {
    const rank = app.queue.config.ordering === "fair"
      ? -this.#round.ledger.useOfApplication(app, member!.share.partition)[MEMORY]
      : this.#ranks.get(app) ?? this.#rankLeaf(app);
    return ask.record.label === member!.share.partition.label ? rank : BORROWED + rank;
  }

  /** Use against the guarantee, with `amount` added `times`. */
  load({ share, guaranteed }: Account, amount: ReadonlyVector, times: number): number {
    const use = this.#round.ledger.useOf(share);
    let load = 0;
    for (let type = 0; type < this.#round.state.counted; type++) {
      const after = use[type] + amount[type] * times;
      if (after > 0) load = Math.max(load, after / guaranteed[type]);
    }
    return load;
  }

  #rankLeaf(app: Application): number {
    const places = Array.from(app.queue.apps, (each) => {
      const place = new Place(each);
      place.third = each.record.id;
      this.#policy.rankApplication(each, place);
      return place;
    });
    places.sort((a, b) => precedes(a, b) ? 1 : -1).forEach(({ item }, rank) => this.#ranks.set(item, rank));
    return this.#ranks.get(app) ?? 0;
  }

  /** The two siblings that the leaves are under. */
  #sides(asking: Share, giving: Share): [taker: Account, giver: Account] | undefined {
    let [taker, giver] = [this.#accounts.get(asking), this.#accounts.get(giving)];
    if (taker === undefined || giver === undefined || taker === giver) return undefined;
    while (taker.parent !== giver.parent) {
      if (taker.depth >= giver.depth) taker = taker.parent!;
      else giver = giver.parent!;
    }
    return [taker, giver];
  }

  /** Clearing one node may take a queue below its ideal share, but only while it is above its guarantee. */
  #isOver(account: Account, loss: ReadonlyVector): boolean {
    const excess = this.#excess.get(account)!;
    return this.#round.ledger.useOf(account.share).some((use, type) =>
      type < this.#round.state.counted && loss[type] > 0 && excess[type] > 0 && use > account.guaranteed[type]
    );
  }

  #isOverUpTo(account: Account, top: Account, loss: ReadonlyVector): boolean {
    return account === top || (this.#isOver(account.parent!, loss) && this.#isOverUpTo(account.parent!, top, loss));
  }

  #hasClaim(account: Account, size: ReadonlyVector, times: number): boolean {
    return this.#inEveryType(account, size, (use, claim, amount) => use + amount * times < claim);
  }

  #staysWithinClaim(account: Account, need: ReadonlyVector): boolean {
    return this.#inEveryType(account, need, (use, claim, amount) => use + amount <= claim);
  }

  #inEveryType(
    { share, leaf, ideal, guaranteed }: Account,
    size: ReadonlyVector,
    holds: (use: number, claim: number, amount: number) => boolean,
  ): boolean {
    return this.#round.ledger.useOf(share).every((use, type) =>
      type >= this.#round.state.counted || size[type] === 0 ||
      holds(use, leaf ? Math.min(ideal[type], guaranteed[type]) : ideal[type], size[type])
    );
  }
}
