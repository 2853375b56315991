import type { Place } from "../../values/heap.ts";
import type { Entitlement, LiveQueue, QueueConfig } from "../../config/model/types.ts";
import { type Vector, zeros } from "../../values/resources.ts";
import type { Application, Timed } from "./entities.ts";
import type { Partition } from "./partition.ts";

/** A queue of the live tree. Its application counts include those of the queues below it. */
export class Queue implements LiveQueue {
  readonly config: QueueConfig;
  readonly path: string;
  readonly parent: Queue | undefined;
  readonly children: Queue[] = [];
  /** Dropped from the configuration, and kept until its last application ends. */
  readonly draining: boolean;
  /** No longer in the tree: only applications that have ended refer to it. */
  detached = false;
  /** Applications that have not ended; those past the running limits; those being scheduled. */
  applications = 0;
  runnable = 0;
  admitted = 0;
  containers = 0;
  /** In a leaf: its applications that have not ended, and their users. */
  readonly apps = new Set<Application>();
  readonly users = new Map<string, QueueUser>();
  /** Users with demand, and the sum of their weights. */
  activeUsers = 0;
  activeWeight = 0;
  timer: Place<Timed> | undefined = undefined;

  constructor(config: QueueConfig, parent: Queue | undefined, draining: boolean) {
    this.config = config;
    this.path = config.path;
    this.parent = parent;
    this.draining = draining;
  }
}

/** A queue in one partition. */
export class QueueUsage {
  readonly queue: Queue;
  readonly partition: Partition;
  readonly parent: QueueUsage | undefined;
  /** Containers and holds together, as Hadoop counts use; `held` is the holds' part. */
  readonly used: Vector;
  readonly held: Vector;
  /** Demand of admitted applications, held or not. */
  readonly pending: Vector;
  readonly masterUsed: Vector;
  /** In a leaf: what its users with demand use, and the sum of all its users' dominant shares of the partition. */
  readonly activeUsed: Vector;
  usageRatio = 0;
  /** Current only after `state.refreshEntitlements()`. */
  entitlement: Entitlement;
  /** Its guarantee as a dominant share of the partition, but at least the smallest container's. */
  guaranteedShare = 0;
  /** Whether its maximum is below the whole partition. */
  capped = false;

  constructor(queue: Queue, partition: Partition, parent: QueueUsage | undefined) {
    const types = partition.total.length;
    this.queue = queue;
    this.partition = partition;
    this.parent = parent;
    this.used = zeros(types);
    this.held = zeros(types);
    this.pending = zeros(types);
    this.masterUsed = zeros(types);
    this.activeUsed = zeros(types);
    this.entitlement = partition.nothing;
  }
}

/** A user in one leaf queue. */
export class QueueUser {
  readonly name: string;
  readonly queue: Queue;
  readonly weight: number;
  readonly userUsages: UserUsage[] = [];
  applications = 0;
  runnable = 0;
  admitted = 0;
  /** Containers asked for by admitted applications. */
  demand = 0;
  /** Live containers and holds. */
  charges = 0;

  constructor(name: string, queue: Queue) {
    this.name = name;
    this.queue = queue;
    this.weight = queue.config.userWeights.get(name) ?? 1;
  }
}

/** A user in one leaf queue and one partition: what containers, holds and demand are charged to. */
export class UserUsage {
  readonly user: QueueUser;
  readonly queueUsage: QueueUsage;
  readonly used: Vector;
  readonly masterUsed: Vector;
  usageRatio = 0;
  dirty = false;
  /** Whether its use has fallen since the planner last looked. */
  eased = false;

  constructor(user: QueueUser, queueUsage: QueueUsage) {
    this.user = user;
    this.queueUsage = queueUsage;
    this.used = zeros(queueUsage.used.length);
    this.masterUsed = zeros(queueUsage.used.length);
  }
}
