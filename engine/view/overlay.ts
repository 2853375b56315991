import type { ClusterConfig } from "../config/model/types.ts";
import { getOrCreate } from "../values/lists.ts";
import { addTimes, type ReadonlyVector, scaled, type Vector } from "../values/resources.ts";
import type { Ask, Container, Hold, Node } from "./entities.ts";
import type { ForkedNodeSearch, NodeSearch, Partition, QueueUsage, UserUsage } from "./queues.ts";
import type { PlacementView } from "./state.ts";
import { TagCounter } from "./tags.ts";

/**
 * The one way for a planner to ask "what if". It shows the view below it with containers added or removed, and changes
 * nothing. Placement takes an overlay wherever it takes the state, and overlays stack. It keeps only differences, so
 * its amounts follow later commits; a search from `searchIn` does not.
 */
export class Overlay implements PlacementView {
  readonly nowMs: number;
  readonly config: ClusterConfig;
  readonly counted: number;
  readonly nodes: PlacementView["nodes"];
  readonly racks: PlacementView["racks"];
  readonly hosts: PlacementView["hosts"];
  readonly tags: TagCounter;
  readonly #base: PlacementView;
  /** Containers and holds that have been added. On a node, `#running` is the containers' part. */
  readonly #taken = new Map<Node, Vector>();
  readonly #running = new Map<Node, Vector>();
  readonly #charged = new Map<QueueUsage | UserUsage, Vector>();
  readonly #searches = new Map<Partition, ForkedNodeSearch>();

  constructor(base: PlacementView) {
    this.#base = base;
    this.nowMs = base.nowMs;
    this.config = base.config;
    this.counted = base.counted;
    this.nodes = base.nodes;
    this.racks = base.racks;
    this.hosts = base.hosts;
    this.tags = new TagCounter(base.tags);
  }

  /** Supposes a new container of the ask on the node. It is charged to no queue. */
  place(ask: Ask, node: Node): void {
    this.#run(ask, node, 1);
  }

  /** Supposes that a live container has ended; with -1, takes that back. */
  end({ ask, node, userUsage }: Container, sign: 1 | -1 = 1): void {
    this.#run(ask, node, -sign);
    this.#charge(userUsage!, ask.size, -sign);
  }

  /** Supposes that a hold has been given up; with -1, takes that back. */
  release({ ask, node, userUsage, record }: Hold, sign: 1 | -1 = 1): void {
    this.#take(node, ask.size, -sign * record.count);
    this.#charge(userUsage, ask.size, -sign * record.count);
  }

  /** Whether anything has been supposed of the node's space. */
  touches(node: Node): boolean {
    return this.#taken.has(node);
  }

  partition(label: string): Partition {
    return this.#base.partition(label);
  }

  searchIn(partition: Partition): NodeSearch {
    if (this.#taken.size === 0) return this.#base.searchIn(partition);
    return getOrCreate(this.#searches, partition, () => this.#fork(partition));
  }

  freeOn(node: Node): ReadonlyVector {
    return adjusted(this.#base.freeOn(node), this.#taken.get(node), -1);
  }

  usedOn(node: Node): ReadonlyVector {
    return adjusted(this.#base.usedOn(node), this.#running.get(node), 1);
  }

  useOf(owner: QueueUsage | UserUsage): ReadonlyVector {
    return adjusted(this.#base.useOf(owner), this.#charged.get(owner), 1);
  }

  #fork(partition: Partition): ForkedNodeSearch {
    const search = partition.tree.fork();
    for (const node of this.#touchedAtAnyLevel()) {
      if (node.partition === partition) search.suppose(node, this.freeOn(node), this.usedOn(node));
    }
    return search;
  }

  *#touchedAtAnyLevel(): Iterable<Node> {
    if (this.#base instanceof Overlay) yield* this.#base.#touchedAtAnyLevel();
    yield* this.#taken.keys();
  }

  #run(ask: Ask, node: Node, times: number): void {
    this.tags.add(ask, node, times);
    addInto(this.#running, node, ask.size, times);
    this.#take(node, ask.size, times);
  }

  #take(node: Node, size: ReadonlyVector, times: number): void {
    addInto(this.#taken, node, size, times);
    this.#searches.get(node.partition)?.suppose(node, this.freeOn(node), this.usedOn(node));
  }

  #charge(userUsage: UserUsage, size: ReadonlyVector, times: number): void {
    addInto(this.#charged, userUsage, size, times);
    for (let usage: QueueUsage | undefined = userUsage.queueUsage; usage; usage = usage.parent) {
      addInto(this.#charged, usage, size, times);
    }
  }
}

function addInto<Key>(sums: Map<Key, Vector>, key: Key, size: ReadonlyVector, times: number): void {
  const sum = sums.get(key);
  if (sum) addTimes(sum, size, times);
  else sums.set(key, scaled(size, times));
}

function adjusted(amount: ReadonlyVector, change: ReadonlyVector | undefined, sign: number): ReadonlyVector {
  return change === undefined ? amount : amount.map((value, type) => value + sign * change[type]);
}
