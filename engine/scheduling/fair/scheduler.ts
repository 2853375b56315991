import type { Place } from "../../values/heap.ts";
import { Starvation } from "../../preemption/starvation.ts";
import { type ReadonlyVector, scaled } from "../../values/resources.ts";
import type { Application, Ask } from "../../state/entities/entities.ts";
import type { QueueUsage, UserUsage } from "../../state/entities/queues.ts";
import type { State } from "../../state/state.ts";
import type { Planner, Proposal, Scheduler } from "../plugin.ts";
import type { Policy } from "../tree/policy.ts";
import type { IndexedPool } from "../pool.ts";
import type { Reason } from "../../limits/reasons.ts";
import { TreePlanner } from "../tree/planner.ts";
import { MasterShare } from "./master_share.ts";
import { FairOrdering } from "./ordering.ts";
import { applicationParts, fairShareOf, measure } from "./shares.ts";

/** An ask smaller than this many allocation increments finds room soon enough without reserving a node. */
const RESERVING_INCREMENTS = 2;

export const fairScheduler: Scheduler<IndexedPool> = {
  name: "fair",
  start: ({ state }: IndexedPool): Planner => new TreePlanner(state, new FairPolicy(state)),
};

class FairPolicy implements Policy {
  readonly blocksInLine = false;
  readonly #state: State;
  readonly #ordering: FairOrdering;
  readonly #masters: MasterShare;
  readonly #starvation: Starvation;

  constructor(state: State) {
    this.#state = state;
    this.#ordering = new FairOrdering(state);
    this.#masters = new MasterShare(state);
    this.#starvation = new Starvation(state, this);
  }

  rankQueue(queueUsage: QueueUsage, place: Place<unknown>): void {
    this.#ordering.rankQueue(queueUsage, place);
  }

  rankApplication(app: Application, place: Place<unknown>): void {
    this.#ordering.rankApplication(app, place);
  }

  limit(ask: Ask, userUsage: UserUsage): Reason | undefined {
    return ask.record.master ? this.#masters.check(ask, userUsage) : undefined;
  }

  limitStamp(leaf: QueueUsage): number {
    return this.#masters.stamp(leaf);
  }

  admissionLimit(): undefined {
    return undefined;
  }

  /** Only a large ask of an application below its fair share, and only on a few nodes. */
  mayReserve({ app, size, userUsage }: Ask): boolean {
    const state = this.#state;
    const leaf = userUsage!.queueUsage;
    if (measure(leaf, size) < measure(leaf, scaled(state.config.allocationStep, RESERVING_INCREMENTS))) return false;
    const reserved = app.allAsks.reduce((nodes, { holds }) => nodes + holds.length, 0);
    const allowed = Math.fround(leaf.partition.tree.size * Math.fround(state.config.fair!.reservableNodes));
    if (reserved >= Math.ceil(allowed)) return false;
    return measure(leaf, app.used) < measure(leaf, fairShareOf(state, leaf)) * applicationParts(state, leaf.queue)(app);
  }

  masterLimit(leaf: QueueUsage): ReadonlyVector | undefined {
    return this.#masters.limitOf(leaf);
  }

  masterUsed(leaf: QueueUsage): ReadonlyVector {
    return this.#masters.runningIn(leaf);
  }

  takeIn(): boolean {
    if (this.#state.changed.reshaped) this.#ordering.forgetNames();
    this.#masters.takeIn();
    this.#starvation.takeIn();
    return false;
  }

  preempt(): Iterable<Proposal> {
    return this.#starvation.preempt();
  }
}
