import { releaseHolds } from "../holds/updates.ts";
import { reviewWarnings } from "./warnings.ts";
import type { Container } from "../state/entities/entities.ts";
import type { State } from "../state/state.ts";
import { Admission } from "./admission.ts";
import { BUILT_IN } from "./built_in.ts";
import { commit } from "./committer.ts";
import { guardedPlanner } from "../plugins/guarded_planner.ts";
import { HeldSpace } from "../holds/ready.ts";
import type { Planner, Proposal } from "../scheduling/plugin.ts";
import { poolOf } from "../scheduling/pool.ts";
import { TreePlanner } from "../scheduling/tree/planner.ts";

/** A planner that proposes this many impossible things in one step has had its say. */
const MAX_DROPS_A_STEP = 1000;

/** Joins the configured planner to the committer. All of it is soft state, made anew with the state's entities. */
export class Dispatcher {
  readonly generation: number;
  readonly planner: Planner;
  /** The same planner, where it is a built-in one. */
  readonly tree: TreePlanner | undefined;
  /** Whether a warning may be left to withdraw, or a victim's record to close, even if nobody asks any more. */
  preempting: boolean;
  readonly #state: State;
  readonly #admission: Admission;
  readonly #heldSpace: HeldSpace;
  #drops = 0;

  constructor(state: State) {
    this.#state = state;
    this.generation = state.generation;
    this.preempting = state.warned.size + state.victims.size > 0;
    const plugin = state.options.schedulers?.find(({ name }) => name === state.config.scheduler);
    const builtIn = BUILT_IN.find(({ name }) => name === state.config.scheduler);
    this.planner = builtIn ? builtIn.start(Object.assign(poolOf(state), { state })) : guardedPlanner(state, plugin!);
    this.tree = this.planner instanceof TreePlanner ? this.planner : undefined;
    this.#admission = new Admission(state, {
      admits: ({ record }) => this.planner.admits?.(record.id) ?? true,
      budget: (leaf) =>
        this.tree?.policy.masterLimit?.(state.partition("").usageOf(leaf))?.reduce((a, b) => a + b) ?? NaN,
    });
    this.#heldSpace = new HeldSpace(state);
  }

  admit(): void {
    this.#admission.run();
  }

  beginStep(): void {
    this.#drops = 0;
    this.#state.refreshEntitlements();
    // What other queues give back raises the masters' share, and a plug-in's limit may move with anything.
    if (!this.tree || this.#state.changed.useFell) this.#admission.reconsider();
    this.#state.changed.useFell = false;
    this.admit();
    this.takeIn();
    this.tree?.ringAlarms();
  }

  /** Brings the planner up to date with the state. */
  takeIn(): void {
    const state = this.#state;
    if (!state.changed.any) return;
    state.refreshEntitlements();
    this.#heldSpace.takeIn();
    this.tree?.takeIn();
    state.changed.clear();
    if (state.tags.changed.size > 0) state.tags.changed.clear();
  }

  /** Whether anything could be proposed on any node, which is cheaper to ask once than of each node. */
  hasProposal(): boolean {
    this.takeIn();
    return this.tree ? (this.#heldSpace.next() ?? this.tree.next()) !== undefined : this.#state.hasDemand;
  }

  /** Commits one proposal and returns it, or nothing if there is none to be had. */
  dispatch(granted: Container[], node?: string): Proposal | undefined {
    while (this.#drops < MAX_DROPS_A_STEP) {
      this.takeIn();
      const held = this.#heldSpace.next();
      const proposal = held ?? this.planner.next(node);
      if (proposal === undefined || commit(this.#state, proposal, granted)) return proposal;
      this.#drops++;
      if (held) releaseHolds(this.#state, this.#state.asks.get(held.ask)!);
      else this.planner.dropped?.(proposal);
    }
    return undefined;
  }

  preempt(granted: Container[]): void {
    const state = this.#state;
    if (this.preempting || state.holds.size + state.warned.size > 0) reviewWarnings(state);
    for (const proposal of this.planner.preempt?.() ?? []) commit(state, proposal, granted);
    this.preempting = state.holds.size > 0;
  }
}
