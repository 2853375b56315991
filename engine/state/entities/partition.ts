import type { ClusterConfig } from "../../config/model/types.ts";
import { emptyList } from "../../values/lists.ts";
import { addTimes, dominantShare, type ReadonlyVector, type Vector, zeros } from "../../values/resources.ts";
import type * as view from "../../view/queues.ts";
import type { Ask, Booking } from "./entities.ts";
import type { NodeTree } from "./node_tree.ts";
import { type Queue, QueueUsage } from "./queues.ts";

/** What all entitlements are worked out from. */
export class PoolCapacity {
  readonly config: ClusterConfig;
  readonly counted: number;
  /** All partitions together. */
  readonly total: Vector;
  /** Rises when a total or the queue tree changes. Whatever was derived at an earlier one is worked out again when read. */
  version = 0;

  constructor(config: ClusterConfig, counted: number) {
    this.config = config;
    this.counted = counted;
    this.total = zeros(config.resourceTypes.length);
  }
}

export class Partition implements view.Partition {
  readonly label: string;
  readonly pool: PoolCapacity;
  readonly total: Vector;
  readonly tree: NodeTree;
  readonly nodeSizes = new Map<ReadonlyVector, number>();
  /** Made on first use. */
  readonly queueUsages = new Map<view.Queue, QueueUsage>();
  readonly holders = new Map<ReadonlyVector, Set<Ask>>();
  readonly bookings = emptyList<Booking>();
  timedContainers = 0;
  smallest = 0;

  constructor(label: string, pool: PoolCapacity, tree: NodeTree) {
    this.label = label;
    this.pool = pool;
    this.total = zeros(pool.total.length);
    this.tree = tree;
  }

  resize(amount: ReadonlyVector, sign: number): void {
    const { pool } = this;
    addTimes(this.total, amount, sign);
    addTimes(pool.total, amount, sign);
    pool.version++;
    this.smallest = dominantShare(pool.config.minimumAllocation, this.total, pool.counted);
  }

  usageOf(queue: view.Queue): QueueUsage {
    const known = this.queueUsages.get(queue);
    if (known) return known;
    const queueUsage = new QueueUsage(queue as Queue, this, queue.parent && this.usageOf(queue.parent));
    this.queueUsages.set(queue, queueUsage);
    return queueUsage;
  }
}
