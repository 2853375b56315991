import { emptyList } from "../../values/lists.ts";
import { fits, type ReadonlyVector } from "../../values/resources.ts";
import type * as view from "../../view/mod.ts";
import type { Node } from "./entities.ts";
import { NodeTreeFork } from "./node_tree_fork.ts";

/** The score of a node whose containers take `used`. Lower is preferred. */
export type NodeScore = (node: view.Node, used: ReadonlyVector) => number;

/**
 * The usable nodes of a partition, as the leaves of a binary tree. Each branch keeps the best score and the largest
 * free space below it, so that the best node with room is found without looking at the others.
 */
export class NodeTree implements view.NodeTree {
  readonly #counted: number;
  /** A branch's row is its score, then its free space in each counted type. */
  readonly #stride: number;
  readonly #score: NodeScore;
  readonly #smallest: ReadonlyVector;
  readonly #vacant: number[] = [];
  readonly #leaves = emptyList<Node | undefined>();
  #listed: Node[] | undefined = undefined;
  #width = 1;
  #rows: Float64Array;
  readonly #staleSlots: number[] = [];
  #isStale = new Uint8Array(1);
  #best: Node | undefined = undefined;
  #bestScore = 0;

  /** A node without room for `smallest` counts as full. */
  constructor(counted: number, smallest: ReadonlyVector, score: NodeScore) {
    this.#counted = counted;
    this.#stride = counted + 1;
    this.#smallest = smallest;
    this.#score = score;
    this.#rows = this.#emptyRows();
  }

  get size(): number {
    return this.#leaves.length - this.#vacant.length;
  }

  /** Whether any node has room for the smallest container. */
  get hasRoom(): boolean {
    this.#catchUp();
    return this.#rows[this.#stride] !== Infinity;
  }

  nodes(): readonly Node[] {
    this.#listed ??= this.#leaves.filter((node) => node !== undefined);
    return this.#listed;
  }

  add(node: Node): void {
    this.#listed = undefined;
    node.treeSlot = this.#vacant.pop() ?? this.#leaves.length;
    this.#leaves[node.treeSlot] = node;
    if (this.#leaves.length <= this.#width) return this.refresh(node);
    this.#width *= 2;
    this.#rows = this.#emptyRows();
    this.#isStale = new Uint8Array(this.#width);
    this.#staleSlots.length = 0;
    for (const each of this.#leaves) if (each) this.refresh(each);
  }

  remove(node: Node): void {
    this.#listed = undefined;
    this.#leaves[node.treeSlot] = undefined;
    this.#vacant.push(node.treeSlot);
    this.refresh(node);
    node.treeSlot = -1;
  }

  /** Hears of a change of the node's free space. It is taken in at the next search, once however many came. */
  refresh(node: Node): void {
    if (this.#isStale[node.treeSlot]) return;
    this.#isStale[node.treeSlot] = 1;
    this.#staleSlots.push(node.treeSlot);
  }

  fork(): view.ForkedNodeSearch {
    return new NodeTreeFork({
      rows: this.#rows,
      stride: this.#stride,
      width: this.#width,
      leaves: this.#leaves,
      catchUp: () => this.#catchUp(),
      slotOf: (node) => this.#slotOf(node),
      writeLeaf: (into, node, free, used) => this.#writeLeaf(into, 0, node, free, used),
    });
  }

  find(size: ReadonlyVector, accepts?: (node: Node) => boolean): Node | undefined {
    this.#catchUp();
    const lowest = accepts === undefined ? this.#lowestIfItFits(size) : undefined;
    if (lowest !== undefined) return lowest;
    this.#best = undefined;
    this.#bestScore = Infinity;
    this.#search(1, size, accepts);
    return this.#best;
  }

  withRoomFor(size: ReadonlyVector): Node[] {
    const nodes: Node[] = [];
    this.find(size, (node) => {
      nodes.push(node);
      return false;
    });
    return nodes;
  }

  bestOf(candidates: Iterable<view.Node>, size: ReadonlyVector, accepts: (node: Node) => boolean): Node | undefined {
    this.#catchUp();
    this.#best = undefined;
    this.#bestScore = Infinity;
    for (const node of candidates) {
      const slot = this.#slotOf(node);
      if (slot >= 0) this.#search(this.#width + slot, size, accepts);
    }
    return this.#best;
  }

  #catchUp(): void {
    while (this.#staleSlots.length > 0) {
      const slot = this.#staleSlots.pop()!;
      const node = this.#leaves[slot];
      const branch = this.#width + slot;
      this.#isStale[slot] = 0;
      if (node === undefined) this.#writeFull(this.#rows, branch * this.#stride);
      else this.#writeLeaf(this.#rows, branch * this.#stride, node, node.free, node.used);
      this.#propagate(branch);
    }
  }

  /** The node with the lowest score usually has room, and then no other needs looking at. */
  #lowestIfItFits(size: ReadonlyVector): Node | undefined {
    const rows = this.#rows;
    const stride = this.#stride;
    const width = this.#width;
    if (rows[stride] === Infinity) return undefined;
    let branch = 1;
    while (branch < width) {
      branch = rows[(2 * branch + 1) * stride] < rows[2 * branch * stride] ? 2 * branch + 1 : 2 * branch;
    }
    for (let type = 0; type < this.#counted; type++) {
      if (rows[branch * stride + 1 + type] < size[type]) return undefined;
    }
    return this.#leaves[branch - width];
  }

  /** -1 for a node that is not in this tree. */
  #slotOf(node: view.Node): number {
    const { treeSlot } = node as Node;
    return treeSlot >= 0 && this.#leaves[treeSlot] === node ? treeSlot : -1;
  }

  #writeLeaf(rows: Float64Array, row: number, node: view.Node, free: ReadonlyVector, used: ReadonlyVector): void {
    if (!fits(this.#smallest, free, this.#counted)) return this.#writeFull(rows, row);
    rows[row] = this.#score(node, used);
    for (let type = 0; type < this.#counted; type++) rows[row + 1 + type] = free[type] < 0 ? 0 : free[type];
  }

  #writeFull(rows: Float64Array, row: number): void {
    rows[row] = Infinity;
    for (let column = 1; column < this.#stride; column++) rows[row + column] = 0;
  }

  #search(branch: number, size: ReadonlyVector, accepts: ((node: Node) => boolean) | undefined): void {
    const rows = this.#rows;
    const stride = this.#stride;
    const counted = this.#counted;
    const width = this.#width;
    for (;;) {
      const row = branch * stride;
      if (rows[row] >= this.#bestScore) return;
      for (let type = 0; type < counted; type++) if (rows[row + 1 + type] < size[type]) return;
      if (branch >= width) break;
      const better = rows[2 * row + stride] < rows[2 * row] ? 2 * branch + 1 : 2 * branch;
      this.#search(better, size, accepts);
      branch = better ^ 1;
    }
    const node = this.#leaves[branch - width]!;
    if (accepts !== undefined && !accepts(node)) return;
    this.#best = node;
    this.#bestScore = rows[branch * stride];
  }

  #propagate(leaf: number): void {
    const rows = this.#rows;
    const stride = this.#stride;
    for (let branch = leaf >> 1; branch >= 1; branch >>= 1) {
      const row = branch * stride;
      const left = 2 * row;
      const right = left + stride;
      const score = rows[left] < rows[right] ? rows[left] : rows[right];
      let changed = rows[row] !== score;
      rows[row] = score;
      for (let column = 1; column < stride; column++) {
        const free = rows[left + column] > rows[right + column] ? rows[left + column] : rows[right + column];
        if (rows[row + column] !== free) changed = true;
        rows[row + column] = free;
      }
      if (!changed) return;
    }
  }

  #emptyRows(): Float64Array {
    const rows = new Float64Array(2 * this.#width * this.#stride);
    for (let row = 0; row < rows.length; row += this.#stride) rows[row] = Infinity;
    return rows;
  }
}
