import { Heap, Place } from "../values/heap.ts";
import { getOrCreate } from "../values/lists.ts";
import type { ReadonlyVector } from "../values/resources.ts";
import { isConstrained } from "../placement/eligibility.ts";
import type { Proposal } from "../scheduling/plugin.ts";
import type { Policy } from "../scheduling/tree/policy.ts";
import type { Application, Ask, Container } from "../state/entities/entities.ts";
import type { QueueUsage, UserUsage } from "../state/entities/queues.ts";
import type { Preemptor } from "./preemptor.ts";
import { mayOvershoot, type Round } from "./round.ts";

/** An application's asks in a leaf's partition that still have demand, the most urgent first. */
export function asksIn(app: Application, leaf: QueueUsage): Ask[] {
  return app.allAsks.filter(({ userUsage }) => userUsage?.queueUsage === leaf)
    .sort((a, b) => a.record.priority - b.record.priority || a.record.id - b.record.id);
}

/** Which asks have a claim, as things stand. */
export interface Claims {
  has(ask: Ask): boolean;
  /** What one plain ask cannot get, no other of the same size and claimant can. */
  claimant(ask: Ask): UserUsage | Application;
}

export interface Served {
  readonly ask: Ask;
  readonly victims: readonly Container[];
}

/** The asks of one leaf, in the order in which its scheduler would serve them. */
export class WaitingAsks {
  readonly #round: Round;
  readonly #policy: Policy;
  readonly #claims: Claims;
  readonly #line = new Heap<{ app: Application; asks: Ask[] }>();
  readonly #refused = new Map<UserUsage | Application, Set<ReadonlyVector>>();

  constructor(round: Round, policy: Policy, leaf: QueueUsage, claims: Claims) {
    this.#round = round;
    this.#policy = policy;
    this.#claims = claims;
    for (const app of leaf.queue.apps) {
      const asks = app.pending > 0 ? asksIn(app, leaf).reverse() : [];
      if (asks.length === 0) continue;
      const place = new Place({ app, asks });
      place.third = app.record.id;
      policy.rankApplication(app, place);
      this.#line.set(place);
    }
  }

  /** Makes room for the first ask that it can. Returns nothing once no ask is left. */
  *serveNext(preemptor: Preemptor): Generator<Proposal, Served | undefined> {
    for (let place; !this.#round.over && (place = this.#line.top());) {
      const { app, asks } = place.item;
      const served = yield* this.#serve(asks.at(-1)!, preemptor);
      if (served) {
        this.#policy.rankApplication(app, place);
        this.#line.set(place);
        return served;
      }
      asks.pop();
      if (asks.length === 0) this.#line.remove(place);
    }
    return undefined;
  }

  *#serve(ask: Ask, preemptor: Preemptor): Generator<Proposal, Served | undefined> {
    const { state, ledger } = this.#round;
    if (ledger.unprovided(ask) <= 0 || !this.#claims.has(ask)) return undefined;
    const { gang, master } = ask.record;
    const plain = !gang && !master && !isConstrained(ask) && !ledger.hasReservation(ask) &&
      ask.mayHoldFromMs <= state.nowMs;
    const refused = getOrCreate(this.#refused, this.#claims.claimant(ask), () => new Set());
    if (plain && refused.has(ask.size)) return undefined;
    const victims = yield* preemptor.preemptFor(ask);
    if (victims === undefined && plain && mayOvershoot(ask)) refused.add(ask.size);
    return victims && { ask, victims };
  }
}
