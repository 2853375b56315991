import type { ReadonlyVector } from "../values/resources.ts";
import type { Application, Ask, Container, Hold } from "../state/entities/entities.ts";
import type { State } from "../state/state.ts";
import { Ledger } from "./ledger.ts";

/** Who may lose containers to whom, in one partition: what sets the kinds of preemption apart. */
export interface VictimPolicy {
  /** Those that may have something to give. */
  applications(): Iterable<Application>;
  /** Whether the container may be taken for anyone at all. Once false, it stays false for the round. */
  offers(victim: Container): boolean;
  /** Whether it may be taken for this ask, given that `loss` goes with it and that the ledger has the other victims. */
  yields(ask: Ask, victim: Container, loss: ReadonlyVector): boolean;
  /** Whether the ask may take over a node that another's reservation or gang is waiting for. */
  outranks(ask: Ask, hold: Hold): boolean;
  /** Among victims that cost the same, the lowest goes first. */
  rank(victim: Container): number;
}

/**
 * An application that has been preempted takes space back only if that keeps it within its share. With containers of
 * different sizes, two sides that may both round up could otherwise take the same space from each other for ever.
 */
export const mayOvershoot = ({ app }: Ask): boolean => app.allAsks.every(({ tally }) => tally.preempted === 0);

/** Containers that one round may look at. The neediest asks come first, and the rest have the next round. */
const EFFORT_A_ROUND = 300_000;
/** How many more it may look at while it has found nothing, so that hopeless asks cannot use up every round. */
const EFFORT_WHILE_NOTHING_FOUND = 2_000_000;

/** What the kinds of preemption share in one round. */
export class Round {
  readonly state: State;
  /** The fraction of the pool that may be on its way out at once. */
  readonly allowance: number;
  effort = EFFORT_A_ROUND;
  foundAny = false;
  #made: Ledger | undefined;

  constructor(state: State, allowance: number) {
    this.state = state;
    this.allowance = allowance;
  }

  /** Not made until somebody turns out to be starved. */
  get ledger(): Ledger {
    return this.#made ??= new Ledger(this.state);
  }

  get over(): boolean {
    return this.effort <= (this.foundAny ? 0 : -EFFORT_WHILE_NOTHING_FOUND);
  }
}
