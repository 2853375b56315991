/** The `fair`, `drf` and `fifo` policies, as sort keys. Held space is no use, as in Hadoop's Fair scheduler. */
import type { Place } from "../../values/heap.ts";
import { MEMORY, type ReadonlyVector } from "../../values/resources.ts";
import type { Application } from "../../state/entities/entities.ts";
import type { Queue, QueueUsage } from "../../state/entities/queues.ts";
import type { State } from "../../state/state.ts";
import { applicationWeight, boundsOf } from "./shares.ts";

const BELOW_MINIMUM = 0;
const WEIGHTED = 1;
const WEIGHTLESS = 2;

export class FairOrdering {
  readonly #state: State;
  readonly #nameRanks = new Map<Queue, number>();
  /** Scratch: a queue's containers, and the types of their largest and second largest share. */
  readonly #running: number[];
  #dominant = 0;
  #runnerUp = 1;

  constructor(state: State) {
    this.#state = state;
    this.#running = state.config.resourceTypes.map(() => 0);
  }

  /** For when queues have come or gone. */
  forgetNames(): void {
    this.#nameRanks.clear();
  }

  /** Queues below their minimum first, then the least used for its weight, then by name. */
  rankQueue(queueUsage: QueueUsage, place: Place<unknown>): void {
    const { parent } = queueUsage.queue;
    if (parent === undefined) return;
    const running = this.#running;
    for (let type = 0; type < running.length; type++) running[type] = queueUsage.used[type] - queueUsage.held[type];
    if (parent.config.fair!.policy === "drf") this.#rankByDominantShare(queueUsage, place);
    else this.#rankByMemory(queueUsage, place);
    place.fourth = this.#nameRanks.get(queueUsage.queue) ?? this.#rankNames(parent, queueUsage.queue);
  }

  rankApplication(app: Application, place: Place<unknown>): void {
    const { policy } = app.queue.config.fair!;
    if (policy === "fifo") return;
    const weight = applicationWeight(this.#state, app) || 1;
    if (policy === "fair") {
      place.first = app.used[MEMORY] / weight;
      return;
    }
    const total = this.#state.clusterTotal;
    this.#findDominant(app.used, total);
    place.first = ratio(app.used, total, this.#dominant) / weight;
    place.second = ratio(app.used, total, this.#runnerUp) / weight;
  }

  #rankByMemory(queueUsage: QueueUsage, place: Place<unknown>): void {
    const { weight, least } = boundsOf(queueUsage);
    const used = this.#running[MEMORY];
    const owed = used < least[MEMORY] ? demandUpTo(queueUsage, least[MEMORY]) : 0;
    place.first = used < owed ? BELOW_MINIMUM : weight > 0 ? WEIGHTED : WEIGHTLESS;
    place.second = used < owed ? used / owed : 0;
    place.third = weight > 0 ? used / weight : used < owed ? Infinity : used;
  }

  #rankByDominantShare(queueUsage: QueueUsage, place: Place<unknown>): void {
    const { weight, least } = boundsOf(queueUsage);
    const running = this.#running;
    this.#findDominant(running, queueUsage.partition.total);
    const needy = running[this.#dominant] < least[this.#dominant];
    const whole = needy ? least : queueUsage.partition.total;
    const divisor = needy || weight === 0 ? 1 : weight;
    place.first = needy ? BELOW_MINIMUM : weight > 0 ? WEIGHTED : WEIGHTLESS;
    place.second = ratio(running, whole, this.#dominant) / divisor;
    place.third = ratio(running, whole, this.#runnerUp) / divisor;
  }

  #findDominant(used: ReadonlyVector, total: ReadonlyVector): void {
    let [first, second] = ratio(used, total, 1) > ratio(used, total, 0) ? [1, 0] : [0, 1];
    for (let type = 2; type < used.length; type++) {
      const part = ratio(used, total, type);
      if (part > ratio(used, total, first)) [first, second] = [type, first];
      else if (part > ratio(used, total, second)) second = type;
    }
    this.#dominant = first;
    this.#runnerUp = second;
  }

  #rankNames(parent: Queue, queue: Queue): number {
    parent.children.toSorted((a, b) => a.path < b.path ? -1 : 1).forEach((each, rank) =>
      this.#nameRanks.set(each, rank)
    );
    return this.#nameRanks.get(queue) ?? 0;
  }
}

const ratio = (amount: ReadonlyVector, whole: ReadonlyVector, type: number): number =>
  whole[type] > 0 ? amount[type] / whole[type] : 0;

/** The memory that a queue uses or wants within its maximum, its queued applications' too. Counting stops at `enough`. */
function demandUpTo(queueUsage: QueueUsage, enough: number): number {
  const { queue, partition } = queueUsage;
  const cap = Math.min(enough, boundsOf(queueUsage).most[MEMORY]);
  let demand = 0;
  if (queue.config.leaf) {
    demand = queueUsage.used[MEMORY] - queueUsage.held[MEMORY] + queueUsage.pending[MEMORY];
    if (queue.applications === queue.admitted) return Math.min(demand, cap);
    for (const app of queue.apps) {
      if (demand >= cap) break;
      if (app.record.stage !== "admitted") demand += app.wanted[MEMORY];
    }
  }
  for (const child of queue.children) {
    if (demand >= cap) break;
    if (child.applications > 0) demand += demandUpTo(partition.usageOf(child), cap - demand);
  }
  return Math.min(demand, cap);
}
