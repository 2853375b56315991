import { configure } from "../commands/configure.ts";
import type { ConfigSource } from "../config/model/types.ts";
import { PluginFaults } from "../plugins/faults.ts";
import { nodeScore } from "../plugins/scores.ts";
import type { Plugins } from "../plugins/types.ts";
import { startScheduler } from "./schedulers.ts";
import { failUnresponsiveMasters } from "../lifecycle/acknowledgements.ts";
import { reviewBlocked } from "../lifecycle/blocking.ts";
import { fireDeadlines } from "./deadlines.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Modes } from "./modes.ts";
import { audit } from "../state/audit.ts";
import { type ChangeSet, entriesBefore, type Entry } from "../records/changes.ts";
import { allEntries, applyEntries } from "../state/recovery.ts";
import { State } from "../state/state.ts";
import { emptyList } from "../values/lists.ts";
import type { Container } from "../view/mod.ts";

export interface CoreOptions extends Plugins {
  /** Picks the nodes that asynchronous scheduling starts from. */
  readonly seed?: number;
  /** False for a driver whose nodes and masters send no heartbeats: none of them then expires. */
  readonly expiries?: boolean;
  /** False for a driver that stores nothing, and so never calls `takeChanges`. */
  readonly changeSets?: boolean;
  /** How many ended containers each application keeps before `endedToForget` lists them. */
  readonly endedKept?: number;
}

export interface StepOutcome {
  /** Whether another step would do more, without anything else happening first. */
  readonly more: boolean;
  readonly granted: readonly Container[];
}

/** The whole engine, as the server, the simulator and the public `Engine` drive it. */
export class Core {
  readonly state: State;
  readonly #options: CoreOptions;
  readonly #modes: Modes;
  readonly #faults = new PluginFaults();
  #dispatcher: Dispatcher | undefined;
  #preemptionRound = -1;
  /** The state's version at the start of the last round. While it is still that, another round would find the same. */
  #preemptedAtVersion = -1;
  /** Until when rounds have been left out for that reason. */
  #skippedUntilMs = -Infinity;

  constructor(options: CoreOptions = {}) {
    this.#options = options;
    const namesOf = (plugins?: readonly { name: string }[]): string[] | undefined => plugins?.map(({ name }) => name);
    this.state = new State({
      pluginNames: {
        schedulers: namesOf(options.schedulers),
        nodeOrders: namesOf(options.nodeOrders),
        orderings: namesOf(options.orderings),
      },
      nodeScore: (state) => nodeScore(state, options, this.#faults),
      expiries: options.expiries ?? true,
      changeSets: options.changeSets ?? true,
      endedKept: options.endedKept,
    });
    this.#modes = new Modes(this.state, options.seed ?? 1);
  }

  get initialized(): boolean {
    return this.state.configs.get(0) !== undefined;
  }

  /** The planner and its soft state, for the entities as they are now. */
  get dispatcher(): Dispatcher {
    const { state } = this;
    if (this.#dispatcher?.generation !== state.generation) {
      this.#dispatcher = new Dispatcher(state, startScheduler(state, this.#options, this.#faults));
    }
    return this.#dispatcher;
  }

  initialize(clusterId: number, source: ConfigSource, author: string): void {
    this.atomically(() => {
      this.state.clusters.put(0, { id: clusterId, nextApplication: 1, nextId: 1 });
      configure(this.state, source, { author });
    });
  }

  setTime(nowMs: number, wallMs: number): void {
    this.state.nowMs = nowMs;
    this.state.wallMs = wallMs;
  }

  /** Runs commands; if one throws, undoes them all. */
  atomically<T>(work: () => T): T {
    return this.state.atomically(work);
  }

  /** Gives the node a turn at the next step, where scheduling is driven by heartbeats. */
  heartbeat(nodeId: string): void {
    if (this.state.config.mode.kind === "heartbeat") this.#modes.heartbeats.add(nodeId);
  }

  /** Fires the timers that are due, preempts if it is time, and commits up to `budget` proposals. */
  step(budget = Infinity): StepOutcome {
    const { state } = this;
    const granted = emptyList<Container>();
    fireDeadlines(state);
    failUnresponsiveMasters(state);
    reviewBlocked(state);
    const { dispatcher } = this;
    dispatcher.beginStep();
    if (state.config.preemption.enabled) this.#preemptIfDue(granted);
    const more = this.#modes.pass(this.dispatcher, budget, granted);
    this.#skippedUntilMs = this.#wantsRounds ? this.#nextRoundMs() : -Infinity;
    const { restaged, admissions, blockable, useFell } = state.changed;
    return { more: more || useFell || restaged.size + admissions.size + blockable.size > 0, granted };
  }

  /** When a step would next do something, if nothing else happens. */
  nextDeadlineMs(): number {
    if (!this.initialized) return Infinity;
    const wakeAtMs = this.dispatcher.scheduler.planner.wakeAtMs?.() ?? Infinity;
    return Math.min(this.state.timers.nextMs, this.#wantsRounds ? this.#nextRoundMs() : Infinity, wakeAtMs);
  }

  get #wantsRounds(): boolean {
    return this.state.config.preemption.enabled && (this.state.hasDemand || this.dispatcher.preempting);
  }

  get #roundEndMs(): number {
    return (this.#preemptionRound + 1) * this.state.config.preemption.intervalMs;
  }

  /** A plug-in scheduler is called at every interval, since what it goes by is not known. */
  #nextRoundMs(): number {
    const { version, config: { preemption: { intervalMs } } } = this.state;
    const { tree } = this.dispatcher.scheduler;
    if (tree === undefined || version !== this.#preemptedAtVersion) return this.#roundEndMs;
    return Math.max(this.#roundEndMs, Math.ceil(tree.preemptionDueMs / intervalMs) * intervalMs);
  }

  /** Rounds that were left out count as run, so that leaving them out moves no later one. */
  #preemptIfDue(granted: Container[]): void {
    const { state } = this;
    const { intervalMs } = state.config.preemption;
    const round = Math.floor(state.nowMs / intervalMs);
    if (round === this.#preemptionRound) return;
    this.#preemptionRound = round;
    if (state.nowMs < this.#skippedUntilMs && state.nowMs % intervalMs !== 0) return;
    this.#preemptedAtVersion = state.version;
    this.dispatcher.preempt(granted);
    fireDeadlines(state);
  }

  takeChanges(): ChangeSet {
    this.state.saveCounter();
    return this.state.journal.take();
  }

  undo(changes: ChangeSet): void {
    this.apply(entriesBefore(changes));
  }

  /** Puts one whole change set, or the next part of a snapshot. It makes no notes. */
  apply(entries: Iterable<Entry>): void {
    applyEntries(this.state, entries);
  }

  entries(): Iterable<Entry> {
    this.state.saveCounter();
    return allEntries(this.state);
  }

  /** A core like this one and at its time, with no records yet. */
  blank(options: CoreOptions = {}): Core {
    const copy = new Core({ ...this.#options, ...options });
    copy.setTime(this.state.nowMs, this.state.wallMs);
    copy.#preemptionRound = this.#preemptionRound;
    copy.#skippedUntilMs = this.#skippedUntilMs;
    this.state.shareConfigWith(copy.state);
    return copy;
  }

  /** An independent copy, without the soft state. */
  fork(options: CoreOptions = {}): Core {
    const copy = this.blank(options);
    copy.apply(this.entries());
    return copy;
  }

  /** Rebuilds every index from the records, and lists what differs and which invariants are broken. */
  audit(): string[] {
    return this.initialized ? audit(this.state, this.fork().state) : [];
  }

  takePluginFaults(): string[] {
    return this.#faults.take();
  }
}
