import type { Entitlement } from "../../config/model/types.ts";
import { fits, type ReadonlyVector, type Vector, zeros } from "../../values/resources.ts";
import type { Ask } from "./entities.ts";
import type { NodeTree } from "./node_tree.ts";
import { type Queue, QueueUsage } from "./queues.ts";

/** The nodes that carry one label; "" is those that carry none. */
export class Partition {
  readonly label: string;
  /** Its usable nodes, and whatever still runs on the others. */
  readonly total: Vector;
  readonly tree: NodeTree;
  /** How many usable nodes it has of each size. */
  readonly nodeSizes = new Map<ReadonlyVector, number>();
  readonly queueUsages = new Map<Queue, QueueUsage>();
  /** Asks that hold space here, by size. */
  readonly holders = new Map<ReadonlyVector, Set<Ask>>();
  /** The one gang that may hold space here: with two, each could wait for what the other holds. */
  gangHolder: Ask | undefined = undefined;
  readonly nothing: Entitlement;
  /** The minimum allocation as a dominant share of `total`. */
  smallest = 0;
  /** Whether the shares' entitlements are out of date. */
  stale = true;

  constructor(label: string, types: number, tree: NodeTree) {
    const none = zeros(types);
    this.label = label;
    this.total = zeros(types);
    this.tree = tree;
    this.nothing = {
      capacity: 0,
      maximumCapacity: 0,
      absoluteCapacity: 0,
      absoluteMaximumCapacity: 0,
      guaranteed: none,
      maximum: none,
    };
  }

  usageOf(queue: Queue): QueueUsage {
    let queueUsage = this.queueUsages.get(queue);
    if (queueUsage === undefined) {
      queueUsage = new QueueUsage(queue, this, queue.parent && this.usageOf(queue.parent));
      this.queueUsages.set(queue, queueUsage);
    }
    return queueUsage;
  }

  /** How many containers of `size` its usable nodes would take if they were empty. */
  slotsFor(size: ReadonlyVector, counted: number): number {
    let slots = 0;
    for (const [capacity, nodes] of this.nodeSizes) slots += nodes * timesFitting(size, capacity, counted);
    return slots;
  }
}

export function timesFitting(size: ReadonlyVector, room: ReadonlyVector, counted: number): number {
  if (!fits(size, room, counted)) return 0;
  let times = Number.MAX_SAFE_INTEGER;
  for (let type = 0; type < counted; type++) {
    if (size[type] > 0) times = Math.min(times, Math.floor(room[type] / size[type]));
  }
  return times;
}
