import { IdMap } from "../values/id_map.ts";
import { compileConfig } from "../config/compile.ts";
import { resolveEntitlements } from "../config/entitlements.ts";
import type { ClusterConfig, ConfigSource, Problem } from "../config/model/types.ts";
import {
  addTimes,
  dominantShare,
  fits,
  MEMORY,
  type ReadonlyVector,
  type Size,
  toSize,
  toVector,
  zeros,
} from "../values/resources.ts";
import { nodeScore } from "../plugins/node_order.ts";
import type { Plugins } from "../scheduling/plugin.ts";
import { ChangedEntities } from "./entities/changed.ts";
import type { Application, Ask, Attempt, Container, Hold, Node, Rerun, Tally } from "./entities/entities.ts";
import { applicationIndexer, attemptIndexer } from "./application_index.ts";
import { askIndexer, holdIndexer, rerunIndexer, tallyIndexer } from "./ask_index.ts";
import { containerIndexer } from "./container_index.ts";
import { nodeIndexer } from "./node_index.ts";
import { Journal } from "./tables/journal.ts";
import { NodeTree } from "./entities/node_tree.ts";
import { Partition } from "./entities/partition.ts";
import { QueueTree } from "./entities/queue_tree.ts";
import type * as R from "../records/records.ts";
import { PlainTable, type RawTable, Table } from "./tables/table.ts";
import { TagIndex } from "./entities/tag_index.ts";
import { Timers } from "./entities/timers.ts";

export interface StateOptions extends Plugins {
  /** The host runs the containers itself: they are running once granted, end once stopped, and nobody expires. */
  readonly embedded?: boolean;
  /** How many ended containers each application keeps. */
  readonly endedKept?: number;
  /** The host stores ended containers before they leave memory, with `endedToForget` and `forgetEnded`. */
  readonly hostForgetsEnded?: boolean;
  /** Tells an embedded host of each end, before what follows from it. */
  readonly onContainerEnd?: (container: Container, outcome: R.ContainerEnd) => void;
}

/** Distinct sizes beyond this are forgotten, which costs only some sharing. */
const INTERNED_SIZES = 100_000;

/** All records, and the indexes derived from them. */
export class State {
  readonly options: StateOptions;
  readonly embedded: boolean;
  readonly journal = new Journal();
  nowMs = 0;
  wallMs = 0;
  /** Notes raised by plug-ins, for the host to log. */
  readonly pluginFaults = new Set<string>();

  readonly clusters = new PlainTable<R.ClusterRecord>("cluster", this.journal, (_, after) => {
    this.#nextId = after?.nextId ?? 1;
  });
  readonly configs = new PlainTable<R.ConfigRecord>("config", this.journal, () => this.reindex());
  readonly configVersions = new PlainTable<R.ConfigVersionRecord>("configVersion", this.journal);
  readonly labels = new PlainTable<R.LabelRecord>("label", this.journal, (_, after) => {
    this.reshape(this.partition(after?.name ?? ""));
  });
  readonly queueRecords = new PlainTable<R.QueueRecord>("queue", this.journal, (before, after) => {
    this.#indexQueue(before, after);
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
  readonly victims = new PlainTable<R.VictimRecord>("victim", this.journal);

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
  ];
  /** Every kind in that order, the host's and those of later releases last. */
  readonly tables = new Map<string, RawTable>(
    [this.clusters, this.configs, this.configVersions, ...this.indexed, this.victims].map((each) => [each.kind, each]),
  );

  config!: ClusterConfig;
  /** How many resource types limit a grant. */
  counted = 1;
  queues!: QueueTree;
  /** All partitions together. Current only after `refreshEntitlements()`. */
  clusterTotal: ReadonlyVector = [];
  partitions = new Map<string, Partition>();
  /** Usable nodes by rack, and by host where that is not their name. */
  racks = new Map<string, Set<Node>>();
  hosts = new Map<string, Set<Node>>();
  tags = new TagIndex();
  timers = new Timers();
  runnableByUser = new Map<string, number>();
  /** Applications that have not ended. */
  unfinished = new Set<Application>();
  /** Ended containers, oldest first. */
  ended = new Set<Container>();
  /** Those of `ended` that a master has yet to acknowledge. */
  unacknowledgedEnds = new Set<Container>();
  /** Applications with ended containers to forget. */
  withSurplusEnded = new Set<Application>();
  /** Containers that have been warned of preemption. */
  warned = new Set<Container>();
  changed = new ChangedEntities();
  /** Rises whenever the entities are made anew. */
  generation = 0;

  #nextId = 1;
  #sizes = new Map<string, ReadonlyVector>();
  #entitlementsStale = false;
  #compiled: { source: ConfigSource; config: ClusterConfig } | undefined;

  constructor(options: StateOptions) {
    this.options = options;
    this.embedded = options.embedded ?? false;
  }

  get clusterId(): number {
    return this.clusters.get(0)!.id;
  }

  get configRecord(): R.ConfigRecord {
    return this.configs.get(0)!;
  }

  get pluginNames(): { schedulers?: string[]; nodeOrders?: string[] } {
    const { schedulers, nodeOrders } = this.options;
    return { schedulers: schedulers?.map(({ name }) => name), nodeOrders: nodeOrders?.map(({ name }) => name) };
  }

  /** Whether any admitted application waits for a container. */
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
    const { journal } = this;
    this.saveCounter();
    const { length, muted } = journal;
    journal.muted = 0;
    try {
      const result = work();
      if (muted > 0) journal.discard();
      return result;
    } catch (error) {
      this.saveCounter();
      journal.rollBack(length);
      throw error;
    } finally {
      journal.muted = muted;
    }
  }

  /** Validates a configuration, and remembers the result for the record that may follow. */
  compile(source: ConfigSource): { config?: ClusterConfig; problems: Problem[] } {
    const result = compileConfig(source, this.pluginNames);
    if (result.config) this.#compiled = { source, config: result.config };
    return result;
  }

  /** Lets a copy skip compiling the configuration again. */
  shareConfigWith(copy: State): void {
    copy.#compiled = this.configs.get(0) ? { source: this.configRecord, config: this.config } : this.#compiled;
  }

  vectorOf(size: Size): ReadonlyVector {
    const vector = toVector(size, this.config.resourceTypes);
    const key = vector.join();
    const known = this.#sizes.get(key);
    if (known) return known;
    if (this.#sizes.size >= INTERNED_SIZES) this.#sizes.clear();
    this.#sizes.set(key, vector);
    return vector;
  }

  toSize(vector: ReadonlyVector): Size {
    return toSize(vector, this.config.resourceTypes);
  }

  partition(label: string): Partition {
    let partition = this.partitions.get(label);
    if (partition === undefined) {
      const tree = new NodeTree(this.counted, this.config.minimumAllocation, nodeScore(this));
      this.partitions.set(label, partition = new Partition(label, this.config.resourceTypes.length, tree));
      this.#entitlementsStale = true;
    }
    return partition;
  }

  reshape(partition: Partition): void {
    partition.stale = this.#entitlementsStale = this.changed.reshaped = true;
  }

  /** Put off until it is needed, so that a thousand nodes that join together cost one calculation. */
  refreshEntitlements(): void {
    if (!this.#entitlementsStale) return;
    this.#entitlementsStale = false;
    const total = zeros(this.config.resourceTypes.length);
    for (const partition of this.partitions.values()) {
      if (partition.stale) this.#entitle(partition);
      addTimes(total, partition.total, 1);
    }
    this.clusterTotal = total;
  }

  #entitle(partition: Partition): void {
    partition.stale = false;
    partition.smallest = dominantShare(this.config.minimumAllocation, partition.total, this.counted);
    const entitlements = resolveEntitlements(this.config, this.queues.root, partition.label, partition.total);
    for (const queue of this.queues.values()) {
      const queueUsage = partition.usageOf(queue);
      queueUsage.entitlement = entitlements.get(queue)!;
      queueUsage.capped = !fits(partition.total, queueUsage.entitlement.maximum, this.counted);
      queueUsage.guaranteedShare = Math.max(
        dominantShare(queueUsage.entitlement.guaranteed, partition.total, this.counted),
        partition.smallest,
      );
      queueUsage.usageRatio = 0;
      for (const user of queue.users.values()) {
        const userUsage = user.userUsages.find((each) => each.queueUsage === queueUsage);
        if (userUsage) {
          queueUsage.usageRatio += userUsage.usageRatio = dominantShare(userUsage.used, partition.total, this.counted);
        }
      }
      if (queue.config.leaf && queue.runnable > queue.admitted) this.changed.admissions.add(queue);
    }
  }

  #indexQueue(before: R.QueueRecord | undefined, after: R.QueueRecord | undefined): void {
    const existing = this.queues.get((before ?? after)!.path);
    // A record may stand for a moment beside a configuration that lists the same queue.
    if (existing?.parent?.config.children.includes(existing.config)) return;
    // One change set may remove a queue and make it again.
    const remade = after?.origin !== before?.origin || after?.rank !== before?.rank || after?.leaf !== before?.leaf;
    if (existing && after && remade) return this.reindex();
    const queue = existing ?? (after && this.queues.add(after));
    if (!queue) return;
    this.timers.set(queue, (after?.idleSinceMs ?? Infinity) + queue.config.idleExpiryMs);
    if (existing && after) return;
    if (!after) this.queues.remove(queue);
    for (const partition of this.partitions.values()) {
      if (!after) partition.queueUsages.delete(queue);
      this.reshape(partition);
    }
  }

  /** Makes every entity and index anew from the records, as a new configuration requires. */
  reindex(): void {
    const source = this.configs.get(0);
    const saved = this.indexed.map((table) => [...table.records()]);
    saved[this.indexed.indexOf(this.queueRecords)].sort(([a], [b]) => String(a).length - String(b).length);
    for (const table of this.indexed) table.clear();
    this.generation++;
    if (!source) return;
    this.config = this.#configFor(source);
    this.counted = this.config.dominant ? this.config.resourceTypes.length : 1;
    this.queues = new QueueTree(this.config);
    this.partitions = new Map();
    this.racks = new Map();
    this.hosts = new Map();
    this.tags = new TagIndex();
    this.timers = new Timers();
    this.runnableByUser = new Map();
    this.unfinished = new Set();
    this.ended = new Set();
    this.unacknowledgedEnds = new Set();
    this.withSurplusEnded = new Set();
    this.warned = new Set();
    this.changed = new ChangedEntities();
    this.#sizes = new Map();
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
