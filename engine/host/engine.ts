import type { ClusterConfig, ConfigSource } from "../config/model/types.ts";
import { Core } from "../core/core.ts";
import { ReasonLog } from "../explain/reason_log.ts";
import { meterChanges } from "../lifecycle/metering.ts";
import type { ChangeSet, Entry, RecordKey } from "../records/changes.ts";
import type { Plugins } from "../plugins/types.ts";
import { holdEntries } from "../state/recovery.ts";
import { Applications } from "./applications.ts";
import { Configuration } from "./configuration.ts";
import { Containers } from "./containers.ts";
import type { HostTable, TableDefinition } from "./kinds.ts";
import { Labels } from "./labels.ts";
import { Ledger } from "./ledger.ts";
import { Masters } from "./masters.ts";
import { Nodes } from "./nodes.ts";
import { Pool } from "./pool.ts";
import { Queues } from "./queues.ts";
import { HostTables } from "./tables.ts";

/**
 * The engine for a host that stores its change sets and runs its containers. Commands take ids and plain input, and
 * throw a `Refusal`. Queries return records and plain objects, which stay as they are when the engine moves on.
 */
export class HostedEngine {
  readonly applications: Applications;
  readonly masters: Masters;
  readonly containers: Containers;
  readonly nodes: Nodes;
  readonly labels: Labels;
  readonly queues: Queues;
  readonly pool: Pool;
  readonly configuration: Configuration;
  readonly ledger: Ledger;
  readonly #core: Core;
  readonly #reasons: ReasonLog;
  readonly #tables: HostTables;

  constructor(plugins: Plugins = {}) {
    const core = new Core(plugins);
    this.#reasons = new ReasonLog(core);
    this.#core = core;
    this.#tables = new HostTables(core.state);
    this.applications = new Applications(core);
    this.masters = new Masters(core);
    this.containers = new Containers(core);
    this.nodes = new Nodes(core);
    this.labels = new Labels(core);
    this.queues = new Queues(core);
    this.pool = new Pool(core);
    this.configuration = new Configuration(core);
    this.ledger = new Ledger(core);
  }

  /** False until `initialize` or `apply` has given it a configuration. */
  get initialized(): boolean {
    return this.#core.initialized;
  }

  get clusterId(): number {
    return this.#core.state.clusterId;
  }

  /** The configuration in force, compiled. */
  get config(): ClusterConfig {
    return this.#core.state.config;
  }

  /** The service time of the last `setTime`, which deadlines use. */
  get nowMs(): number {
    return this.#core.state.nowMs;
  }

  /** The wall time of the last `setTime`, for display. */
  get wallMs(): number {
    return this.#core.state.wallMs;
  }

  initialize(clusterId: number, source: ConfigSource, author: string): void {
    this.#core.initialize(clusterId, source, author);
  }

  setTime(nowMs: number, wallMs: number): void {
    this.#core.setTime(nowMs, wallMs);
  }

  /** Runs commands; if one throws, undoes them all. */
  atomically<T>(work: () => T): T {
    return this.#core.atomically(work);
  }

  /** Fires the timers that are due and grants up to `budget` containers. Says whether another step would do more. */
  step(budget: number): boolean {
    const { more } = this.#core.step(budget);
    if (!more) this.#reasons.update();
    return more;
  }

  /** The service time at which a step next has something to do. */
  nextDeadlineMs(): number {
    return this.#core.nextDeadlineMs();
  }

  /** What has changed since the last call, the host's tables included. */
  takeChanges(): ChangeSet {
    meterChanges(this.#core.state);
    return this.#core.takeChanges();
  }

  undo(changes: ChangeSet): void {
    this.#core.undo(changes);
  }

  /** Puts one whole stored change set, or the next part of a snapshot. `takeChanges` does not report it. */
  apply(entries: Iterable<Entry>): void {
    this.#core.apply(entries);
  }

  /** The change set that `apply(entries)` would amount to. */
  changesFrom(entries: readonly Entry[]): ChangeSet {
    const { tables } = this.#core.state;
    return entries.map(([kind, key, after]) => ({ kind, key, before: tables.get(kind)?.read(key), after }));
  }

  /** Every record, also of kinds that this release does not know, in an order that `apply` accepts. */
  entries(): Entry[] {
    return Array.from(this.#core.entries());
  }

  /** The same, as they are now, for one slow reading while the engine moves on. */
  snapshot(): Iterable<Entry> {
    return holdEntries(this.#core.entries());
  }

  /** Records that belong to the host. They are committed, undone and stored together with the engine's. */
  table<K extends RecordKey, R extends object>(definition: TableDefinition<K, R>): HostTable<K, R> {
    return this.#tables.open(definition);
  }

  /** Rebuilds every index from the records, and lists what differs and which invariants are broken. */
  audit(): string[] {
    return this.#core.audit();
  }

  /** What plug-ins have done wrong since the last call, for the log. */
  takePluginFaults(): string[] {
    return this.#core.takePluginFaults();
  }
}
