import { awaitsPreemption, isReservation } from "../holds/holds.ts";
import { isGang } from "../holds/gangs.ts";
import { releaseHolds, transferHold } from "../holds/updates.ts";
import { redirectVictims } from "../lifecycle/victim_log.ts";
import { requestFor } from "../limits/limit.ts";
import { firstBlock } from "../limits/list.ts";
import { isEligible } from "../placement/eligibility.ts";
import type { TreePlanner } from "../scheduling/tree/planner.ts";
import type { State } from "../state/state.ts";
import { fits, MEMORY } from "../values/resources.ts";
import type { Application, Ask, Changes, Hold } from "../view/mod.ts";
import { reallot } from "./reallotment.ts";

/** Space that is being preempted for a leaf goes to whoever is first there now, not to whoever it was preempted for. */
export class Handover {
  readonly #state: State;
  readonly #tree: TreePlanner;
  /**
   * For each ask to look at, the id below which holds were made without it in mind. One that has had its chance in a
   * round takes nothing, or it could keep the others from ever starting.
   */
  readonly #arrived = new Map<Ask, number>();
  #ranAtMs: number;

  constructor(state: State, tree: TreePlanner) {
    this.#state = state;
    this.#tree = tree;
    this.#ranAtMs = state.nowMs;
  }

  note({ asks }: Changes): void {
    for (const ask of asks) {
      if (ask.userUsage?.queueUsage.held[MEMORY] && !this.#arrived.has(ask)) this.#arrived.set(ask, ask.record.id);
    }
  }

  /** Hears of applications whose place in line has changed. */
  noteRestaged(apps: Iterable<Application>): void {
    for (const { allAsks } of apps) for (const ask of allAsks) this.#arrived.set(ask, Infinity);
  }

  run(): void {
    for (const [ask, beforeId] of this.#arrived) if (ask.demand > ask.held) this.#takeOver(ask, beforeId);
    if (this.#arrived.size > 0) this.#arrived.clear();
    const { holds, nowMs } = this.#state;
    // What a taker leaves over is kept for the first in line only where that one blocks the others.
    const mayReallot = holds.size > 0 && nowMs > this.#ranAtMs && this.#tree.policy.blocksInLine;
    if (mayReallot) reallot(this.#state, this.#tree, this.#ranAtMs);
    this.#ranAtMs = nowMs;
  }

  #takeOver(ask: Ask, beforeId: number): void {
    const { precedence, limits } = this.#tree;
    const leaf = ask.userUsage!.queueUsage;
    const behind: Ask[] = [];
    for (const asks of leaf.partition.holders.values()) {
      for (const other of asks) {
        if (other.userUsage?.queueUsage !== leaf || other.holds[0].record.id >= beforeId) continue;
        if (awaitsPreemption(other) && precedence.hasPriorityOver(ask, other)) behind.push(other);
      }
    }
    if (behind.length === 0) return;
    const block = firstBlock(limits, requestFor(this.#state, ask, ask.userUsage!));
    if (block && block.refused.line !== "queue") return;
    behind.sort((a, b) => a.app.record.priority - b.app.record.priority || b.record.id - a.record.id);
    for (const other of behind) {
      for (const hold of other.holds.toReversed()) if (this.#suits(hold, ask)) this.#transfer(hold, ask);
      // What it cannot use as it is goes back, and the next round preempts for it first.
      if (ask.demand > ask.held) releaseHolds(this.#state, other);
    }
  }

  #suits(hold: Hold, ask: Ask): boolean {
    const state = this.#state;
    return ask.demand > ask.held && !isReservation(hold) && !isGang(ask) && !isGang(hold.ask) &&
      fits(ask.size, hold.ask.size, state.counted) && isEligible(state, ask, hold.node);
  }

  #transfer(hold: Hold, ask: Ask): void {
    transferHold(this.#state, hold, ask);
    redirectVictims(this.#state, hold, ask);
  }
}
