import { compileConfig, type CompileOptions } from "../config/compile.ts";
import type { ClusterConfig, ConfigSource, Problem } from "../config/model/types.ts";
import type { Charge, LedgerRecord, MeterRecord } from "../records/ledger_records.ts";
import type * as R from "../records/records.ts";
import { IdMap } from "../values/id_map.ts";
import { SlotList } from "../values/slot_list.ts";
import { MEMORY, type ReadonlyVector, type Size, toSize, toVector } from "../values/resources.ts";
import { VectorPool } from "../values/vector_pool.ts";
import type * as view from "../view/mod.ts";
import { TagCounter } from "../view/tags.ts";
import { applicationIndexer, attemptIndexer } from "./application_index.ts";
import { askIndexer, rerunIndexer, tallyIndexer } from "./ask_index.ts";
import { bookingIndexer } from "./booking_index.ts";
import { userUsageOf } from "./charges.ts";
import { containerIndexer } from "./container_index.ts";
import { ChangedEntities } from "./entities/changed.ts";
import type { Application, Ask, Attempt, Booking, Container, Hold, Node, Rerun, Tally } from "./entities/entities.ts";
import { MOVED } from "./entities/entities.ts";
import { type NodeScore, NodeTree } from "./entities/node_tree.ts";
import { Partition, PoolCapacity } from "./entities/partition.ts";
import { QueueTree } from "./entities/queue_tree.ts";
import type { User } from "./entities/queues.ts";
import { RestrictedNodes } from "./entities/restricted_nodes.ts";
import { Timers } from "./entities/timers.ts";
import { holdIndexer } from "./hold_index.ts";
import { nodeIndexer } from "./node_index.ts";
import { indexQueue } from "./queue_index.ts";
import { Journal, type RawTable } from "./tables/journal.ts";
import { PlainTable, Table } from "./tables/table.ts";

export interface StateOptions {
  /** The plug-ins that a configuration may name. */
  readonly pluginNames: CompileOptions;
  /** The node order that the configuration in force asks for. */
  readonly nodeScore: (state: view.StateView) => NodeScore;
  /** Whether silent nodes and masters, and containers that are not launched, expire. */
  readonly expiries: boolean;
  /** Whether the journal keeps change sets. */
  readonly changeSets: boolean;
  /** How many ended containers each application keeps. */
  readonly endedKept?: number;
}

/** All records, and the indexes derived from them. */
export class State implements view.StateView {
  readonly options: StateOptions;
  readonly journal = new Journal();
  nowMs = 0;
  wallMs = 0;

  readonly clusters = new PlainTable<R.ClusterRecord>("cluster", this.journal, (_, after) => {
    this.#nextId = after?.nextId ?? 1;
  });
  readonly configs = new PlainTable<R.ConfigRecord>("config", this.journal, () => this.reindex());
  readonly configVersions = new PlainTable<R.ConfigVersionRecord>("configVersion", this.journal);
  readonly labels = new PlainTable<R.LabelRecord>("label", this.journal, (_, after) => {
    if (after) this.partition(after.name);
    this.changed.labels = true;
  });
  readonly queueRecords = new PlainTable<R.QueueRecord>("queue", this.journal, (before, after) => {
    indexQueue(this, before, after);
  });
  readonly nodes: Table<string, R.NodeRecord, Node> = new Table("node", this.journal, nodeIndexer(this), new Map());
  readonly applications: Table<number, R.ApplicationRecord, Application> = new Table(
    "application",
    this.journal,
    applicationIndexer(this),
    new IdMap(),
  );
  readonly attempts: Table<string, R.AttemptRecord, Attempt> = new Table(
    "attempt",
    this.journal,
    attemptIndexer(this),
    new Map(),
  );
  readonly asks: Table<number, R.AskRecord, Ask> = new Table("ask", this.journal, askIndexer(this), new IdMap());
  readonly tallies: Table<number, R.TallyRecord, Tally> = new Table(
    "tally",
    this.journal,
    tallyIndexer(this),
    new IdMap(),
  );
  readonly reruns: Table<number, R.RerunRecord, Rerun> = new Table(
    "rerun",
    this.journal,
    rerunIndexer(this),
    new IdMap(),
  );
  readonly containers: Table<number, R.ContainerRecord, Container> = new Table(
    "container",
    this.journal,
    containerIndexer(this),
    new IdMap(),
  );
  readonly holds: Table<number, R.HoldRecord, Hold> = new Table("hold", this.journal, holdIndexer(this), new IdMap());
  readonly bookings: Table<number, R.BookingRecord, Booking> = new Table(
    "booking",
    this.journal,
    bookingIndexer(this),
    new Map(),
  );
  readonly usages = new PlainTable<R.UsageRecord>("usage", this.journal);
  readonly victims = new PlainTable<R.VictimRecord>("victim", this.journal);
  readonly ledgers = new PlainTable<LedgerRecord>("ledger", this.journal);
  readonly meters = new PlainTable<MeterRecord>("meter", this.journal);
  readonly charges = new PlainTable<Charge>("charge", this.journal);

  /** The kinds whose indexes depend on the configuration, each after those that it refers to. */
  readonly indexed: readonly RawTable[] = [
    this.labels,
    this.queueRecords,
    this.nodes,
    this.applications,
    this.attempts,
    this.asks,
    this.tallies,
    this.reruns,
    this.containers,
    this.holds,
    this.bookings,
    this.usages,
  ];
  /** Every kind in that order, the host's and those of later releases last. */
  readonly tables = new Map<string, RawTable>(
    [
      this.clusters,
      this.configs,
      this.configVersions,
      ...this.indexed,
      this.victims,
      this.ledgers,
      this.meters,
      this.charges,
    ].map((each) => [each.kind, each]),
  );

  configRecord!: R.ConfigRecord;
  config!: ClusterConfig;
  counted = 1;
  queues!: QueueTree;
  capacity!: PoolCapacity;
  partitions = new Map<string, Partition>();
  users = new Map<string, User>();
  racks = new Map<string, Set<Node>>();
  hosts = new Map<string, Set<Node>>();
  restrictedNodes = new RestrictedNodes();
  tags = new TagCounter();
  timers = new Timers();
  /** Applications that have not ended. */
  unfinished = new Set<Application>();
  /** Blocked applications, by the id of each of their dependencies. */
  dependents = new Map<number, Set<Application>>();
  /** Ended containers, oldest first. */
  ended = new SlotList(MOVED.inEnded);
  /** Those of `ended` that a master has yet to acknowledge. */
  unacknowledgedEnds = new SlotList(MOVED.inUnacknowledged);
  /** Applications with ended containers to forget. */
  withSurplusEnded = new Set<Application>();
  warned = new Set<view.Container>();
  stopping = new Set<view.Container>();
  changed = new ChangedEntities();
  /** Rises whenever the entities are made anew. */
  generation = 0;

  #nextId = 1;
  #sizes = new VectorPool();
  #compiled: { source: ConfigSource; config: ClusterConfig } | undefined;

  constructor(options: StateOptions) {
    this.options = options;
    this.journal.keepsChanges = options.changeSets;
  }

  get clusterId(): number {
    return this.clusters.get(0)!.id;
  }

  get version(): number {
    return this.journal.writes;
  }

  get capacityVersion(): number {
    return this.capacity.version;
  }

  get clusterTotal(): ReadonlyVector {
    return this.capacity.total;
  }

  /** The id that the next ask, container or hold will get. */
  get nextId(): number {
    return this.#nextId;
  }

  get hasDemand(): boolean {
    for (const partition of this.partitions.values()) {
      if (partition.usageOf(this.queues.root).pending[MEMORY] > 0) return true;
    }
    return false;
  }

  /** Asks, containers and holds take many ids a step, so the counter's record is written once, by `saveCounter`. */
  takeId(): number {
    return this.#nextId++;
  }

  saveCounter(): void {
    const record = this.clusters.get(0);
    if (record && record.nextId !== this.#nextId) this.clusters.put(0, { ...record, nextId: this.#nextId });
  }

  /** Runs `work`; if it throws, puts back whatever it changed. */
  atomically<T>(work: () => T): T {
    const nextId = this.#nextId;
    try {
      return this.journal.atomically(work);
    } catch (error) {
      this.#nextId = nextId;
      throw error;
    }
  }

  /** Validates a configuration, and remembers the result for the record that may follow. */
  compile(source: ConfigSource): { config?: ClusterConfig; problems: Problem[] } {
    const result = compileConfig(source, this.options.pluginNames);
    if (result.config) this.#compiled = { source, config: result.config };
    return result;
  }

  /** Lets a copy skip compiling the configuration again. */
  shareConfigWith(copy: State): void {
    copy.#compiled = this.configs.get(0) ? { source: this.configRecord, config: this.config } : this.#compiled;
  }

  vectorOf(size: Size): ReadonlyVector {
    return this.#sizes.intern(toVector(size, this.config.resourceTypes));
  }

  toSize(vector: ReadonlyVector): Size {
    return toSize(vector, this.config.resourceTypes);
  }

  partition(label: string): Partition {
    const known = this.partitions.get(label);
    if (known) return known;
    const tree = new NodeTree(this.counted, this.config.minimumAllocation, this.options.nodeScore(this));
    const partition = new Partition(label, this.capacity, tree);
    this.partitions.set(label, partition);
    return partition;
  }

  userUsageOf(app: view.Application, label: string): view.UserUsage {
    return userUsageOf(this, this.applications.get(app.record.id)!, label);
  }

  searchIn({ tree }: view.Partition): view.NodeSearch {
    return tree;
  }

  freeOn({ free }: view.Node): ReadonlyVector {
    return free;
  }

  usedOn({ used }: view.Node): ReadonlyVector {
    return used;
  }

  useOf({ used }: view.QueueUsage | view.UserUsage): ReadonlyVector {
    return used;
  }

  /** Makes every entity and index anew from the records, as a new configuration requires. */
  reindex(): void {
    const source = this.configs.get(0);
    const saved = this.indexed.map((table) => [...table.records()]);
    saved[this.indexed.indexOf(this.queueRecords)].sort(([a], [b]) => String(a).length - String(b).length);
    for (const table of this.indexed) table.clear();
    this.generation++;
    if (!source) return;
    this.configRecord = source;
    this.config = this.#configFor(source);
    this.counted = this.config.dominant ? this.config.resourceTypes.length : 1;
    this.queues = new QueueTree(this.config);
    this.capacity = new PoolCapacity(this.config, this.counted);
    this.partitions = new Map();
    this.racks = new Map();
    this.hosts = new Map();
    this.restrictedNodes = new RestrictedNodes();
    this.tags = new TagCounter();
    this.timers = new Timers();
    this.users = new Map();
    this.unfinished = new Set();
    this.dependents = new Map();
    this.ended = new SlotList(MOVED.inEnded);
    this.unacknowledgedEnds = new SlotList(MOVED.inUnacknowledged);
    this.withSurplusEnded = new Set();
    this.warned = new Set();
    this.stopping = new Set();
    this.changed = new ChangedEntities();
    this.#sizes = new VectorPool();
    this.partition("");
    this.indexed.forEach((table, index) => saved[index].forEach(([key, record]) => table.write(key, record)));
  }

  #configFor(source: ConfigSource): ClusterConfig {
    const known = this.#compiled?.source;
    if (known?.properties === source.properties && known.fairAllocations === source.fairAllocations) {
      return this.#compiled!.config;
    }
    const { config, problems } = this.compile(source);
    if (config) return config;
    const errors = problems.filter(({ severity }) => severity === "error").map(({ message }) => message);
    throw new Error(`Cannot load the stored configuration: ${errors.join("; ")}`);
  }
}
