import type { SchedulingMode } from "../config/model/types.ts";
import { localityOf } from "../placement/locality.ts";
import type { State } from "../state/state.ts";
import type { Container, Node } from "../view/mod.ts";
import type { Dispatcher } from "./dispatcher.ts";

type ModeOf<Kind> = Extract<SchedulingMode, { kind: Kind }>;

/** One pass of the asynchronous planners over the nodes. */
interface Round {
  readonly ring: readonly string[];
  /** Where each planner began. */
  readonly starts: readonly number[];
  turns: number;
  /** Turns since the last proposal. */
  idle: number;
  committed: number;
}

/** Decides when the planner runs, and for which nodes. Its soft state outlives a change of configuration. */
export class Modes {
  /** Nodes whose heartbeat has come and whose turn has not. */
  readonly heartbeats = new Set<string>();
  readonly #state: State;
  readonly #seed: number;
  /** One that a step's budget has cut short. The next step goes on with it, so that budgets change no decision. */
  #round: Round | undefined;

  constructor(state: State, seed: number) {
    this.#state = state;
    this.#seed = seed;
  }

  /** Commits up to `budget` proposals, and returns whether another pass could do more at once. */
  pass(dispatcher: Dispatcher, budget: number, granted: Container[]): boolean {
    const { mode } = this.#state.config;
    if (mode.kind === "heartbeat") return this.#serveHeartbeats(dispatcher, mode, budget, granted);
    if (this.heartbeats.size > 0) this.heartbeats.clear();
    if (mode.kind === "asynchronous") return this.#goRound(dispatcher, mode, budget, granted);
    return dispatcher.dispatchUpTo(budget, granted);
  }

  #serveHeartbeats(dispatcher: Dispatcher, mode: ModeOf<"heartbeat">, budget: number, granted: Container[]): boolean {
    for (const id of this.heartbeats) {
      if (granted.length >= budget) return true;
      this.heartbeats.delete(id);
      const node = this.#state.nodes.get(id);
      if (node?.usable) this.#takeTurn(dispatcher, mode, node, granted);
    }
    return false;
  }

  #takeTurn(dispatcher: Dispatcher, mode: ModeOf<"heartbeat">, node: Node, granted: Container[]): void {
    let offSwitch = 0;
    for (let given = 0; given < mode.maxAssignments && offSwitch < mode.maxOffSwitchAssignments; given++) {
      if (dispatcher.dispatch(granted, node.record.id) !== "allocate") return;
      if (localityOf(this.#state, granted.at(-1)!.ask, node) === "any") offSwitch++;
    }
  }

  /** The planners take turns, each going round the nodes from its own random start, one proposal a node. */
  #goRound(dispatcher: Dispatcher, mode: ModeOf<"asynchronous">, budget: number, granted: Container[]): boolean {
    const round = this.#round ?? this.#beginRound(dispatcher, mode);
    if (round === undefined) return false;
    const { ring, starts, committed: before } = round;
    this.#round = round;
    while (round.idle < ring.length * starts.length && round.committed < mode.maxBacklog) {
      if (round.committed - before >= budget) return true;
      const position = starts[round.turns % starts.length] + Math.floor(round.turns / starts.length);
      const id = ring[position % ring.length];
      const committed = this.#state.nodes.get(id)?.usable && dispatcher.dispatch(granted, id);
      round.turns++;
      round.idle = committed ? 0 : round.idle + 1;
      if (committed) round.committed++;
    }
    this.#round = undefined;
    return round.committed > 0;
  }

  #beginRound(dispatcher: Dispatcher, { planners }: ModeOf<"asynchronous">): Round | undefined {
    if (this.#state.queues.root.admitted === 0 || !dispatcher.hasProposal()) return undefined;
    const ring = [...this.#state.nodes.values()].filter((node) => node.usable).map(({ record }) => record.id);
    const length = Math.min(planners, ring.length);
    const starts = Array.from({ length }, (_, planner) => this.#randomFor(planner) % ring.length);
    return { ring, starts, turns: 0, idle: 0, committed: 0 };
  }

  /** Follows from the seed and the records alone, so that a copy of the engine decides as the original would. */
  #randomFor(planner: number): number {
    let mixed = this.#seed;
    for (const part of [this.#state.nextId, planner]) {
      mixed = Math.imul(mixed ^ part, 0x9e3779b1);
      mixed = Math.imul(mixed ^ mixed >>> 15, 0x85ebca6b);
    }
    return mixed >>> 8;
  }
}
