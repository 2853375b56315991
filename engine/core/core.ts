import { configure } from "../commands/configure.ts";
import type { ConfigSource } from "../config/model/types.ts";
import { ReasonLog } from "../explain/reason_log.ts";
import { failUnresponsiveMasters } from "../lifecycle/acknowledgements.ts";
import { fireDeadlines } from "./deadlines.ts";
import { forgetOldest } from "../lifecycle/forgetting.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Modes } from "./modes.ts";
import { audit } from "../state/audit.ts";
import { type ChangeSet, entriesBefore, type Entry, type RecordKey } from "../records/changes.ts";
import type { Container } from "../state/entities/entities.ts";
import { allEntries, applyEntries, tableOf } from "../state/recovery.ts";
import { State, type StateOptions } from "../state/state.ts";
import type { PlainTable } from "../state/tables/table.ts";

export type { PlainTable };

export interface CoreOptions extends StateOptions {
  /** Picks the nodes that asynchronous scheduling starts from. */
  readonly seed?: number;
  /** For a host that never calls `takeChanges`: keeps only the notes that undoing a refused command needs. */
  readonly unheard?: boolean;
  /** False spares the work of keeping the reasons for which applications have waited. */
  readonly keepsReasons?: boolean;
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
  readonly #reasons: ReasonLog | undefined;
  #current: Dispatcher | undefined;
  #preemptionRound = -1;

  constructor(options: CoreOptions = {}) {
    this.#options = options;
    this.state = new State(options);
    this.#modes = new Modes(this.state, options.seed ?? 1);
    this.#reasons = options.keepsReasons === false ? undefined : new ReasonLog(this);
    if (options.unheard) this.state.journal.muted = 1;
  }

  get initialized(): boolean {
    return this.state.configs.get(0) !== undefined;
  }

  /** The planner and its soft state, for the entities as they are now. */
  get dispatcher(): Dispatcher {
    if (this.#current?.generation !== this.state.generation) this.#current = new Dispatcher(this.state);
    return this.#current;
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
    const granted: Container[] = [];
    fireDeadlines(state);
    failUnresponsiveMasters(state);
    forgetOldest(state);
    const { dispatcher } = this;
    dispatcher.beginStep();
    const { enabled, intervalMs } = state.config.preemption;
    const round = Math.floor(state.nowMs / intervalMs);
    if (enabled && round !== this.#preemptionRound) {
      this.#preemptionRound = round;
      dispatcher.preempt(granted);
      fireDeadlines(state);
    }
    const more = this.#modes.pass(this.dispatcher, budget, granted);
    const { restaged, admissions, useFell } = state.changed;
    const settled = !(more || useFell || restaged.size + admissions.size > 0);
    if (settled) this.#reasons?.update();
    return { more: !settled, granted };
  }

  nextDeadlineMs(): number {
    if (!this.initialized) return Infinity;
    const { state } = this;
    const { enabled, intervalMs } = state.config.preemption;
    const preemptAtMs = enabled && (state.hasDemand || this.dispatcher.preempting)
      ? (this.#preemptionRound + 1) * intervalMs
      : Infinity;
    return Math.min(state.timers.nextMs, preemptAtMs, this.dispatcher.planner.wakeAtMs?.() ?? Infinity);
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

  record(kind: string, key: RecordKey): object | undefined {
    return this.state.tables.get(kind)?.read(key);
  }

  /** Records of a kind that belongs to the host. */
  table<T extends object>(kind: string): PlainTable<T> {
    return tableOf(this.state, kind) as PlainTable<T>;
  }

  /** A core like this one and at its time, with no records yet. */
  blank(options: CoreOptions = {}): Core {
    const copy = new Core({ ...this.#options, onContainerEnd: undefined, ...options });
    copy.setTime(this.state.nowMs, this.state.wallMs);
    copy.#preemptionRound = this.#preemptionRound;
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
    const faults = [...this.state.pluginFaults];
    if (faults.length > 0) this.state.pluginFaults.clear();
    return faults;
  }
}
