import type { EngineProposal } from "../../holds/proposals.ts";
import type { EngineLimit } from "../../limits/limit.ts";
import { DelayScheduling } from "../../placement/delay_scheduling.ts";
import { mayBorrow } from "../../placement/rules.ts";
import type { Ask, Changes, Node, StateView } from "../../view/mod.ts";
import type { Planner, Proposal } from "../../view/planner.ts";
import { Backfill } from "./backfill.ts";
import { PartitionPlanner } from "./partition_planner.ts";
import { PendingAsks } from "./pending_asks.ts";
import type { Policy } from "./policy.ts";
import { Precedence } from "./precedence.ts";

/** The part of a planner that takes containers back. */
export interface Preemption extends Pick<Planner, "update" | "preempt"> {
  /** When a round could find what the last one did not, although nothing has changed. */
  dueMs?(): number;
}

/** The planner of the built-in schedulers: partitions in turn, then queue, application, ask and node. */
export class TreePlanner {
  readonly policy: Policy;
  readonly limits: readonly EngineLimit[];
  readonly delays: DelayScheduling;
  readonly precedence: Precedence;
  readonly backfill: Backfill;
  readonly #state: StateView;
  readonly #updatedLimits: readonly EngineLimit[];
  readonly #preemption: Preemption;
  /** For the asks that name each partition, for those that may borrow a shared one, and both together. */
  #own: PartitionPlanner[] = [];
  #borrowing: PartitionPlanner[] = [];
  #all: PartitionPlanner[] = [];
  readonly #byLabel = new Map<string, PartitionPlanner>();
  #nextTurn = 0;
  #alarmsRungAtMs = -Infinity;

  constructor(state: StateView, policy: Policy, limits: readonly EngineLimit[], preemption: Preemption) {
    this.#state = state;
    this.policy = policy;
    this.delays = new DelayScheduling(state);
    this.precedence = new Precedence(state, policy);
    this.backfill = new Backfill(state, this.precedence);
    this.limits = limits;
    this.#updatedLimits = limits.filter((limit) => limit.update !== undefined);
    this.#preemption = preemption;
    this.#build();
  }

  /** It proposes no run of more than `most` containers. */
  next(nodeId?: string, most = 1): EngineProposal | undefined {
    const only = nodeId === undefined ? undefined : this.#state.nodes.get(nodeId);
    // Several partitions take turns after each grant.
    const longestRun = this.#own.length === 1 ? most : 1;
    return this.#nextOf(this.#own, only, longestRun) ?? this.#nextOf(this.#borrowing, only, 1);
  }

  update(changes: Changes): void {
    const { asks } = changes;
    if (changes.labels) this.#build();
    for (let index = 0; index < asks.length; index++) this.#updateAsk(asks[index]);
    for (let index = 0; index < this.#updatedLimits.length; index++) {
      this.#updatedLimits[index].update!(changes, this.#wake);
    }
    for (let index = 0; index < this.#all.length; index++) this.#all[index].update(changes);
    this.#preemption.update?.(changes);
    if (this.#alarmsRungAtMs !== this.#state.nowMs) this.#ringAlarms();
  }

  dropped({ ask }: EngineProposal): void {
    for (const planner of this.#all) planner.suspend(ask);
  }

  preempt(): Iterable<Proposal> {
    return this.#preemption.preempt?.() ?? [];
  }

  get preemptionDueMs(): number {
    return this.#preemption.dueMs?.() ?? Infinity;
  }

  wakeAtMs(): number {
    return this.#all.reduce((atMs, { nextAlarmMs }) => Math.min(atMs, nextAlarmMs), Infinity);
  }

  /** The asks that held up their leaf's line in the last walk of a partition. */
  lineHolders(label: string): Ask[] {
    return this.#byLabel.get(label)?.lineHolders ?? [];
  }

  readonly #wake = (waker: object): void => {
    for (const planner of this.#all) planner.wake(waker);
  };

  #ringAlarms(): void {
    const { nowMs } = this.#state;
    this.#alarmsRungAtMs = nowMs;
    for (const planner of this.#all) planner.ringAlarms(nowMs);
  }

  #updateAsk(ask: Ask): void {
    const { label } = ask.record;
    const own = this.#byLabel.get(label) ?? this.#open(label);
    own.updateAsk(ask);
    for (let index = 0; index < this.#borrowing.length; index++) {
      const planner = this.#borrowing[index];
      if (mayBorrow(this.#state, ask, planner.partition.label)) planner.updateAsk(ask);
    }
  }

  /** Needed again only when the labels change, since that changes who may borrow. */
  #build(): void {
    const state = this.#state;
    this.#own = [];
    this.#all = [];
    this.#byLabel.clear();
    const shared = [...state.labels.values()].filter(({ exclusive }) => !exclusive);
    this.#borrowing = shared.map(({ name }) => this.#addPlanner(name, true));
    for (const { allAsks } of state.applications.values()) {
      for (const ask of allAsks) if (ask.demand > 0) this.#updateAsk(ask);
    }
  }

  #open(label: string): PartitionPlanner {
    const planner = this.#addPlanner(label, false);
    this.#own.push(planner);
    this.#byLabel.set(label, planner);
    return planner;
  }

  #addPlanner(label: string, borrowing: boolean): PartitionPlanner {
    const pending = new PendingAsks(this.#state, this.policy, this.#state.partition(label), borrowing);
    const planner = new PartitionPlanner(pending, this);
    this.#all.push(planner);
    return planner;
  }

  #nextOf(planners: readonly PartitionPlanner[], only: Node | undefined, most: number): EngineProposal | undefined {
    for (let tried = 0; tried < planners.length; tried++) {
      const planner = planners[(this.#nextTurn + tried) % planners.length];
      if (only !== undefined && only.partition !== planner.partition) continue;
      const proposal = planner.next(only, most);
      if (proposal === undefined) continue;
      this.#nextTurn = (this.#nextTurn + tried + 1) % planners.length;
      return proposal;
    }
    return undefined;
  }
}
