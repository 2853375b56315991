/** The queues and users behind the view, where their members are described. */
import { ChildCapacities } from "../../config/capacity/child_capacities.ts";
import { childEntitlement, rootEntitlement } from "../../config/entitlements.ts";
import type { Entitlement, QueueConfig } from "../../config/model/types.ts";
import { addToGroup, emptyList, removeFromGroup } from "../../values/lists.ts";
import {
  addTimes,
  dominantShare,
  fits,
  MEMORY,
  type ReadonlyVector,
  type Vector,
  zeros,
} from "../../values/resources.ts";
import { NO_SLOT } from "../../values/slot_list.ts";
import { usageKey } from "../../view/past_use.ts";
import type * as view from "../../view/queues.ts";
import type { Application } from "./entities.ts";
import type { Partition, PoolCapacity } from "./partition.ts";
import type { Deadline } from "./timers.ts";

export class Queue implements view.Queue {
  readonly config: QueueConfig;
  readonly path: string;
  readonly parent: Queue | undefined;
  readonly children: Queue[] = [];
  /** Rises with any change to `children` but an append. */
  childOrderVersion = 0;
  readonly sequence: number;
  readonly draining: boolean;
  detached = false;
  applications = 0;
  blocked = 0;
  runnable = 0;
  admitted = 0;
  containers = 0;
  readonly apps = new Set<Application>();
  readonly starting = new Set<Application>();
  readonly users = new Map<string, QueueUser>();
  activeUsers = 0;
  activeWeight = 0;
  readonly activeChildren = new Map<string, Set<Queue>>();
  activeChildrenVersion = 0;
  readonly fairGroup: string;
  deadline: Deadline | undefined = undefined;
  inDeadline = NO_SLOT;

  constructor(config: QueueConfig, parent: Queue | undefined, draining: boolean, sequence: number) {
    const { fair } = config;
    this.config = config;
    this.path = config.path;
    this.parent = parent;
    this.draining = draining;
    this.sequence = sequence;
    this.fairGroup = fair ? JSON.stringify([fair.weight, fair.minResources, fair.maxResources]) : "";
  }

  addRunnable(delta: number): void {
    const { parent } = this;
    const wasIdle = this.runnable === 0;
    this.runnable += delta;
    const isIdle = this.runnable === 0;
    if (parent === undefined || this.config.fair === undefined || wasIdle === isIdle) return;
    if (isIdle) removeFromGroup(parent.activeChildren, this.fairGroup, this);
    else addToGroup(parent.activeChildren, this.fairGroup, this);
    parent.activeChildrenVersion++;
  }
}

/** What follows from the pool's capacity is worked out when it is read, so a node that joins costs only what is read next. */
export class QueueUsage implements view.QueueUsage {
  readonly queue: Queue;
  readonly partition: Partition;
  readonly parent: QueueUsage | undefined;
  readonly used: Vector;
  readonly held: Vector;
  readonly pending: Vector;
  readonly masterUsed: Vector;
  readonly activeUsed: Vector;
  readonly #pool: PoolCapacity;
  /** The users who use anything here. */
  readonly #charged = new Set<UserUsage>();
  #usageRatio = 0;
  #usageRatioVersion = -1;
  #entitlement: Entitlement | undefined = undefined;
  #guaranteedShare = 0;
  #capped = false;
  #entitlementVersion = -1;
  #children: ChildCapacities | undefined = undefined;
  #childOrderVersion = -1;

  constructor(queue: Queue, partition: Partition, parent: QueueUsage | undefined) {
    const types = partition.total.length;
    this.queue = queue;
    this.partition = partition;
    this.#pool = partition.pool;
    this.parent = parent;
    this.used = zeros(types);
    this.held = zeros(types);
    this.pending = zeros(types);
    this.masterUsed = zeros(types);
    this.activeUsed = zeros(types);
  }

  get entitlement(): Entitlement {
    if (this.#entitlementVersion !== this.#pool.version) this.#entitle();
    return this.#entitlement!;
  }

  get guaranteedShare(): number {
    if (this.#entitlementVersion !== this.#pool.version) this.#entitle();
    return this.#guaranteedShare;
  }

  get capped(): boolean {
    if (this.#entitlementVersion !== this.#pool.version) this.#entitle();
    return this.#capped;
  }

  get usageRatio(): number {
    if (this.#usageRatioVersion !== this.#pool.version) this.#sumUsageRatios();
    return this.#usageRatio;
  }

  /** Adds to the use of one of this leaf's users, and keeps `usageRatio` in step. */
  chargeUser(userUsage: UserUsage, size: ReadonlyVector, times: number): void {
    if (userUsage.used[MEMORY] === 0) this.#charged.add(userUsage);
    addTimes(userUsage.used, size, times);
    if (userUsage.used[MEMORY] === 0) this.#charged.delete(userUsage);
    const { usageRatio } = userUsage;
    this.#usageRatio += usageRatio - userUsage.summedRatio;
    userUsage.summedRatio = usageRatio;
  }

  #sumUsageRatios(): void {
    this.#usageRatioVersion = this.#pool.version;
    this.#usageRatio = 0;
    for (const userUsage of this.#charged) {
      userUsage.summedRatio = userUsage.usageRatio;
      this.#usageRatio += userUsage.summedRatio;
    }
  }

  #entitle(): void {
    const { parent, queue, partition: { label, total, smallest, pool: { config, counted, version } } } = this;
    const entitlement = parent === undefined
      ? rootEntitlement(config, queue, label, total)
      : childEntitlement(config, queue, parent.#childCapacities(), parent.entitlement, total);
    this.#entitlement = entitlement;
    this.#entitlementVersion = version;
    this.#capped = !fits(total, entitlement.maximum, counted);
    this.#guaranteedShare = Math.max(dominantShare(entitlement.guaranteed, total, counted), smallest);
  }

  #childCapacities(): ChildCapacities {
    const { queue, partition } = this;
    if (this.#children === undefined || this.#childOrderVersion !== queue.childOrderVersion) {
      this.#children = new ChildCapacities(queue, partition.label, partition.total.length);
      this.#childOrderVersion = queue.childOrderVersion;
    }
    this.#children.countAppended();
    return this.#children;
  }
}

export class User implements view.User {
  readonly name: string;
  readonly used: Vector;
  runnable = 0;
  /** How many leaves have this user. */
  queues = 0;

  constructor(name: string, types: number) {
    this.name = name;
    this.used = zeros(types);
  }
}

export class QueueUser implements view.QueueUser {
  readonly name: string;
  readonly user: User;
  readonly queue: Queue;
  readonly weight: number;
  userUsages: readonly UserUsage[] = emptyList();
  applications = 0;
  runnable = 0;
  admitted = 0;
  demand = 0;
  /** Live containers and holds. */
  charges = 0;

  constructor(user: User, queue: Queue) {
    this.name = user.name;
    this.user = user;
    this.queue = queue;
    this.weight = queue.config.userWeights.get(user.name) ?? 1;
  }
}

export class UserUsage implements view.UserUsage {
  readonly queueUser: QueueUser;
  readonly queueUsage: QueueUsage;
  readonly used: Vector;
  readonly held: Vector;
  readonly masterUsed: Vector;
  /** Its part of the leaf's `usageRatio`. */
  summedRatio = 0;
  listedAsChanged = false;
  listedAsReleased = false;
  #key: string | undefined = undefined;

  constructor(queueUser: QueueUser, queueUsage: QueueUsage) {
    this.queueUser = queueUser;
    this.queueUsage = queueUsage;
    this.used = zeros(queueUsage.used.length);
    this.held = zeros(queueUsage.used.length);
    this.masterUsed = zeros(queueUsage.used.length);
  }

  get key(): string {
    this.#key ??= usageKey(this.queueUsage.queue.path, this.queueUser.name, this.queueUsage.partition.label);
    return this.#key;
  }

  get usageRatio(): number {
    const { total, pool } = this.queueUsage.partition;
    return dominantShare(this.used, total, pool.counted);
  }
}
