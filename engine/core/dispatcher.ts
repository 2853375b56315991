import { ReadyHolds } from "../holds/ready.ts";
import { releaseHolds } from "../holds/updates.ts";
import type { State } from "../state/state.ts";
import type { Container } from "../view/mod.ts";
import type { Planner, Proposal } from "../view/planner.ts";
import { Admission, type Gate } from "./admission.ts";
import { commit, commitNamed } from "./committer.ts";
import { Handover } from "./handover.ts";
import type { RunningScheduler } from "./schedulers.ts";
import { reviewWarnings } from "./warnings.ts";

/** A planner has had its say once this many of its proposals in one step have been dropped or have only booked. */
const MAX_FRUITLESS_A_STEP = 1000;

type Committed = Proposal["type"] | "run";
type Outcome = Committed | "book" | "dropped" | undefined;

/** Joins the configured planner to the committer. All of it is soft state, made anew with the state's entities. */
export class Dispatcher {
  readonly generation: number;
  readonly scheduler: RunningScheduler;
  /** Whether a warning may be left to withdraw, or a victim's record to close, even if nobody asks any more. */
  preempting: boolean;
  readonly #state: State;
  readonly #admission: Admission;
  readonly #readyHolds: ReadyHolds;
  readonly #handover: Handover | undefined;
  #fruitless = 0;
  #hasStepped = false;

  /** The scheduler has just read the whole state, so it needs to hear of no earlier change. */
  constructor(state: State, scheduler: RunningScheduler) {
    this.#state = state;
    this.scheduler = scheduler;
    this.generation = state.generation;
    this.preempting = state.warned.size + state.victims.size > 0;
    this.#admission = new Admission(state, gateOf(state, scheduler));
    this.#readyHolds = new ReadyHolds(state);
    this.#handover = scheduler.tree && new Handover(state, scheduler.tree);
    state.changed.clear();
  }

  admit(): void {
    this.#admission.run();
  }

  beginStep(): void {
    const { changed, holds } = this.#state;
    this.#fruitless = 0;
    // At first every application is listed, and none has moved.
    if (holds.size > 0 && this.#hasStepped) this.#handover?.noteRestaged(changed.restaged);
    this.#hasStepped = true;
    // What other queues give back raises the masters' share, and a plug-in's limit may move with anything.
    if (!this.scheduler.tree || changed.useFell) this.#admission.reconsider();
    changed.useFell = false;
    this.admit();
    this.#publishChanges();
    this.#handover?.run();
  }

  /** Brings the planner up to date with the state. */
  catchUp(): void {
    if (this.#state.changed.any) this.#publishChanges();
  }

  /** Whether anything could be proposed on any node, which is cheaper to ask once than of each node. */
  hasProposal(): boolean {
    const { tree } = this.scheduler;
    this.catchUp();
    return tree ? (this.#readyHolds.next() ?? tree.next()) !== undefined : this.#state.hasDemand;
  }

  /** Commits up to `budget` proposals, where a run counts once for each container. False if there are no more. */
  dispatchUpTo(budget: number, granted: Container[]): boolean {
    for (let left = budget; left > 0;) {
      const before = granted.length;
      const type = this.dispatch(granted, undefined, left);
      if (type === undefined) return false;
      left -= type === "run" ? granted.length - before : 1;
    }
    return true;
  }

  /** Commits one proposal other than a booking and returns its type, or nothing if there is none to be had. */
  dispatch(granted: Container[], node: string | undefined, longestRun = 1): Committed | undefined {
    while (this.#fruitless < MAX_FRUITLESS_A_STEP) {
      this.catchUp();
      const outcome = this.#commitHeld(granted) ?? this.#commitPlanned(granted, node, longestRun);
      if (outcome !== "dropped" && outcome !== "book") return outcome;
      this.#fruitless++;
    }
    return undefined;
  }

  #commitHeld(granted: Container[]): Outcome {
    const proposal = this.#readyHolds.next();
    if (proposal === undefined) return undefined;
    if (commit(this.#state, this.scheduler.plugInLimits, proposal, granted)) return proposal.type;
    releaseHolds(this.#state, proposal.ask);
    return "dropped";
  }

  #commitPlanned(granted: Container[], node: string | undefined, longestRun: number): Outcome {
    const { tree, planner, plugInLimits } = this.scheduler;
    if (tree === undefined) return this.#commitFromPlugIn(planner, granted, node);
    const proposal = tree.next(node, longestRun);
    if (proposal === undefined) return undefined;
    if (commit(this.#state, plugInLimits, proposal, granted)) return proposal.type;
    if (proposal.type !== "book") tree.dropped(proposal);
    return "dropped";
  }

  #commitFromPlugIn(planner: Planner, granted: Container[], node: string | undefined): Outcome {
    const proposal = planner.next(node);
    if (proposal === undefined) return undefined;
    if (commitNamed(this.#state, this.scheduler.plugInLimits, proposal, granted)) return proposal.type;
    planner.dropped?.(proposal);
    return "dropped";
  }

  preempt(granted: Container[]): void {
    const state = this.#state;
    const { planner, plugInLimits } = this.scheduler;
    if (this.preempting || state.holds.size + state.warned.size > 0) reviewWarnings(state);
    for (const proposal of planner.preempt?.() ?? []) commitNamed(state, plugInLimits, proposal, granted);
    this.preempting = state.holds.size > 0;
  }

  #publishChanges(): void {
    const { changed, holds } = this.#state;
    if (holds.size > 0) this.#handover?.note(changed);
    this.#readyHolds.update(changed);
    this.scheduler.planner.update?.(changed);
    changed.clear();
  }
}

function gateOf(state: State, { planner, tree }: RunningScheduler): Gate {
  if (!tree) return { refusal: ({ record }) => planner.admits?.(record.id) ? undefined : "user", budget: () => NaN };
  const { policy } = tree;
  return {
    refusal(app) {
      const limit = policy.admissionLimits.find((each) => each.check(state, app));
      return limit && (limit.wholeLeaf ? "queue" : "user");
    },
    budget: (leaf) => policy.masterLimit?.(state.partition("").usageOf(leaf))?.reduce((a, b) => a + b) ?? NaN,
    rank: (leaf) => policy.admissionRank?.(leaf),
  };
}
