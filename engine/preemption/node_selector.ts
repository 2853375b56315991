/** Finds the node that is cheapest to clear for one container. */
import { Heap, Place } from "../values/heap.ts";
import { getOrCreate } from "../values/lists.ts";
import { fits, type ReadonlyVector } from "../values/resources.ts";
import { isEligible } from "../placement/eligibility.ts";
import { findNode } from "../placement/locality.ts";
import type { Ask, Container, Node } from "../state/entities/entities.ts";
import type { Partition } from "../state/entities/partition.ts";
import { type ExceededLimit, isUnder } from "./exceeded_limits.ts";
import { willBeEligible } from "./consequences.ts";
import type { Round, VictimPolicy } from "./round.ts";
import { isReservation } from "./ledger.ts";
import { inBatches, sizeOf, type VictimSelector } from "./victim_selector.ts";

export interface NodeVictims {
  readonly node: Node;
  readonly victims: readonly Container[];
}

/** The nodes by what it cost to clear them for one size when they were last looked at. */
interface Ranking {
  readonly heap: Heap<Node>;
  readonly places: Map<Node, Place<Node>>;
  /** How many of the nodes have been looked at. */
  seen: number;
}

/** Sorts a node before all that have been priced. */
const UNPRICED = -1;
/** Once this many nodes have been priced, the others are looked at only while the best site wastes something. */
const ENOUGH_CHOICE = 64;

const newRanking = (): Ranking => ({ heap: new Heap(), places: new Map(), seen: 0 });

export class NodeSelector {
  /** The members of the gang being planned, by node. */
  readonly planned = new Map<Node, number>();
  readonly #round: Round;
  readonly #partition: Partition;
  readonly #victimPolicy: VictimPolicy;
  readonly #victimSelector: VictimSelector;
  readonly #nodes: readonly Node[];
  readonly #rankings = new Map<ReadonlyVector, Ranking>();

  /** `nodes` are those that have something that may be cleared, the likeliest first. */
  constructor(
    round: Round,
    partition: Partition,
    victimPolicy: VictimPolicy,
    victimSelector: VictimSelector,
    nodes: readonly Node[],
  ) {
    this.#round = round;
    this.#partition = partition;
    this.#victimPolicy = victimPolicy;
    this.#victimSelector = victimSelector;
    this.#nodes = nodes;
  }

  /** Free space if there is any. Under a broken ceiling, victims come only from below it. */
  find(ask: Ask, exceeded: ExceededLimit | undefined): NodeVictims | undefined {
    const node = this.#freeNode(ask);
    return node ? { node, victims: [] } : this.#cheapest(ask, exceeded);
  }

  /** Hears that a node may have become cheaper. */
  reprice(node: Node): void {
    if (node.partition !== this.#partition || !node.usable) return;
    for (const { heap, places } of this.#rankings.values()) {
      const place = getOrCreate(places, node, () => new Place(node));
      place.first = UNPRICED;
      heap.set(place);
    }
  }

  #freeNode(ask: Ask): Node | undefined {
    const { state, ledger } = this.#round;
    const takes = (node: Node): boolean =>
      fits(ask.size, this.#lessPlanned(node.free, ask, node), state.counted) && isEligible(state, ask, node) &&
      willBeEligible(state, ledger, ask, node);
    const nearest = findNode(state, ask, this.#partition, "any");
    return nearest === undefined || takes(nearest) ? nearest : this.#partition.tree.find(ask.size, takes);
  }

  /** Prices mostly rise within a round, so only the node at the top needs pricing again. */
  #cheapest(ask: Ask, exceeded: ExceededLimit | undefined): NodeVictims | undefined {
    const ranking = getOrCreate(this.#rankings, ask.size, newRanking);
    const { heap } = ranking;
    const priced = new Map<Node, readonly Container[]>();
    const unsuitable: Place<Node>[] = [];
    let choice: NodeVictims | undefined;
    this.#priceAnother(ranking, ask);
    while (choice === undefined && !this.#round.over) {
      const place = heap.top();
      const wasteful = place &&
        (place.first > 0 || (place.first === 0 && place.second > this.#victimSelector.weigh(ask.size)));
      if ((heap.size < ENOUGH_CHOICE || wasteful) && this.#priceAnother(ranking, ask)) continue;
      if (place === undefined) break;
      const node = place.item;
      const known = priced.get(node);
      const victims = known ?? this.#victimsFor(ask, node, exceeded);
      if (known) {
        choice = { node, victims: known };
      } else if (victims) {
        priced.set(node, victims);
        heap.set(this.#price(place, victims));
      } else {
        heap.remove(place);
        if (this.#victimsOn(node, ask, undefined, false)) unsuitable.push(place);
      }
    }
    for (const place of unsuitable) heap.set(place);
    return choice;
  }

  /** False once every node has been looked at. */
  #priceAnother(ranking: Ranking, ask: Ask): boolean {
    if (ranking.seen === this.#nodes.length) return false;
    const node = this.#nodes[ranking.seen++];
    const victims = ranking.places.has(node) ? undefined : this.#victimsOn(node, ask, undefined, false);
    if (victims) ranking.heap.set(this.#price(getOrCreate(ranking.places, node, () => new Place(node)), victims));
    return true;
  }

  /** Masters last, then the least lost, then the fewest victims, then the donors' own order and the newest. */
  #price(place: Place<Node>, victims: readonly Container[]): Place<Node> {
    place.first = victims.filter(({ ask }) => ask.record.master).length;
    place.second = this.#victimSelector.weigh(sizeOf(victims, place.item.free.length));
    place.third = victims.length;
    place.fourth = victims.reduce((rank, victim) => Math.max(rank, this.#victimPolicy.rank(victim)), -Infinity);
    place.fifth = -victims.reduce((oldest, { record }) => Math.min(oldest, record.id), Infinity);
    return place;
  }

  #victimsFor(ask: Ask, node: Node, exceeded: ExceededLimit | undefined): Container[] | undefined {
    const { state, ledger } = this.#round;
    if (ask.constraint === undefined && !isEligible(state, ask, node)) return undefined;
    if (node.holds.some((hold) => isReservation(hold) && hold.ask !== ask && !this.#victimPolicy.outranks(ask, hold))) {
      return undefined;
    }
    const victims = this.#victimsOn(node, ask, exceeded, true);
    if (victims === undefined || ask.constraint === undefined) return victims;
    for (const victim of victims) ledger.take(victim);
    const eligible = willBeEligible(state, ledger, ask, node);
    for (const victim of victims) ledger.spare(victim);
    return eligible ? victims : undefined;
  }

  /** Unless `particular`, for any ask of this one's size. */
  #victimsOn(node: Node, ask: Ask, exceeded: ExceededLimit | undefined, particular: boolean): Container[] | undefined {
    const round = this.#round;
    const { state, ledger } = round;
    if (!fits(ask.size, node.capacity, state.counted)) return undefined;
    const room = particular ? this.#lessPlanned(ledger.roomOn(node), ask, node) : ledger.roomOn(node);
    const shortfall = ask.size.map((amount, type) => amount > 0 ? amount - room[type] : 0);
    if (this.#victimSelector.weigh(shortfall) === 0) return [];
    round.effort -= node.containers.length;
    const candidates = node.containers.filter((container) =>
      this.#victimPolicy.offers(container) && (exceeded === undefined || isUnder(container, exceeded.owner))
    );
    if (!fits(shortfall, sizeOf(candidates, shortfall.length), state.counted)) return undefined;
    const isHere = (container: Container): boolean => container.node === node;
    return this.#victimSelector.cover(inBatches(candidates), shortfall, isHere, particular ? ask : undefined);
  }

  #lessPlanned(room: ReadonlyVector, { size }: Ask, node: Node): ReadonlyVector {
    const count = this.planned.get(node);
    return count === undefined ? room : room.map((amount, type) => amount - count * size[type]);
  }
}
