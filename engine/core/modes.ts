/** When the planner runs, and for which nodes. */
import type { SchedulingMode } from "../config/model/types.ts";
import type { Container } from "../state/entities/entities.ts";
import type { State } from "../state/state.ts";
import { Allocation } from "../view/allocation.ts";
import { commit } from "./committer.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { localityOf } from "../placement/locality.ts";
import type { Proposal } from "../scheduling/plugin.ts";

type ModeOf<Kind> = Extract<SchedulingMode, { kind: Kind }>;

/** Unwinds the grants that the asynchronous planners only count on. */
const UNCONFIRMED = new Error("The proposals are not confirmed yet");

const byName = ({ type, ask, nodes }: Allocation): Proposal => ({ type, ask, nodes });

/** Soft state that outlives a change of configuration. */
export class Modes {
  /** Nodes whose heartbeat has come and whose turn has not. */
  readonly heartbeats = new Set<string>();
  readonly #state: State;
  #backlog: Proposal[] = [];
  readonly #seed: number;

  constructor(state: State, seed: number) {
    this.#state = state;
    this.#seed = seed;
  }

  /** Commits up to `budget` proposals, and returns whether another pass could do more at once. */
  pass(dispatcher: Dispatcher, budget: number, granted: Container[]): boolean {
    const { mode } = this.#state.config;
    if (mode.kind === "heartbeat") return this.#takeTurns(dispatcher, mode, budget, granted);
    if (this.heartbeats.size > 0) this.heartbeats.clear();
    if (mode.kind === "asynchronous") return this.#planAhead(dispatcher, mode, budget, granted);
    for (let left = budget; left > 0; left--) if (dispatcher.dispatch(granted) === undefined) return false;
    return true;
  }

  #takeTurns(dispatcher: Dispatcher, mode: ModeOf<"heartbeat">, budget: number, granted: Container[]): boolean {
    const state = this.#state;
    for (const id of this.heartbeats) {
      if (granted.length >= budget) return true;
      this.heartbeats.delete(id);
      const node = state.nodes.get(id);
      let offSwitch = 0;
      for (
        let given = 0;
        node?.usable && given < mode.maxAssignments && offSwitch < mode.maxOffSwitchAssignments;
        given++
      ) {
        if (dispatcher.dispatch(granted, id)?.type !== "allocate") break;
        if (localityOf(state, granted.at(-1)!.ask, node) === "any") offSwitch++;
      }
    }
    return false;
  }

  /** Commits what the last pass proposed, dropping what has gone stale since, and then proposes for the next. */
  #planAhead(
    dispatcher: Dispatcher,
    mode: ModeOf<"asynchronous">,
    budget: number,
    granted: Container[],
  ): boolean {
    const state = this.#state;
    for (const proposal of this.#backlog.splice(0, budget)) commit(state, proposal, granted);
    if (this.#backlog.length > 0) return true;
    if (state.queues.root.admitted === 0) return false;
    try {
      state.atomically(() => {
        this.#backlog = this.#propose(dispatcher, mode);
        if (this.#backlog.length > 0) throw UNCONFIRMED;
      });
    } catch (error) {
      if (error !== UNCONFIRMED) throw error;
    }
    return this.#backlog.length > 0;
  }

  /** The planners take turns, each going round the nodes from its own random start, one proposal a node. */
  #propose(dispatcher: Dispatcher, { planners, maxBacklog }: ModeOf<"asynchronous">): Proposal[] {
    const proposals: Proposal[] = [];
    if (!dispatcher.hasProposal()) return proposals;
    const ring = [...this.#state.nodes.values()].filter((node) => node.usable).map(({ record }) => record.id);
    const starts = Array.from(
      { length: Math.min(planners, ring.length) },
      (_, planner) => this.#randomFor(planner) % ring.length,
    );
    for (let turn = 0, idle = 0; idle < ring.length * starts.length && proposals.length < maxBacklog; turn++) {
      const position = starts[turn % starts.length] + Math.floor(turn / starts.length);
      const proposal = dispatcher.dispatch([], ring[position % ring.length]);
      if (proposal) proposals.push(proposal instanceof Allocation ? byName(proposal) : proposal);
      idle = proposal ? 0 : idle + 1;
    }
    return proposals;
  }

  /** Follows from the seed and the records alone, so that a copy of the engine decides as the original would. */
  #randomFor(planner: number): number {
    let mixed = this.#seed;
    for (const part of [this.#state.clusters.get(0)!.nextId, planner]) {
      mixed = Math.imul(mixed ^ part, 0x9e3779b1);
      mixed = Math.imul(mixed ^ mixed >>> 15, 0x85ebca6b);
    }
    return mixed >>> 8;
  }
}
