import type { ReadonlyVector } from "../../values/resources.ts";
import type { ForkedNodeSearch, Node } from "../../view/mod.ts";

/** The insides of a `NodeTree`. Branch 1 is the root, and the leaves start at `width`. */
interface Source {
  readonly rows: Float64Array;
  readonly stride: number;
  readonly width: number;
  readonly leaves: readonly (Node | undefined)[];
  /** Brings `rows` up to date with the nodes. */
  catchUp(): void;
  slotOf(node: Node): number;
  writeLeaf(into: Float64Array, node: Node, free: ReadonlyVector, used: ReadonlyVector): void;
}

interface Best {
  node: Node | undefined;
  score: number;
}

/** A node tree with some leaves changed. It copies only their paths to the root, and finds what the tree itself would. */
export class NodeTreeFork implements ForkedNodeSearch {
  readonly #source: Source;
  readonly #copied = new Map<number, Float64Array>();

  constructor(source: Source) {
    this.#source = source;
  }

  suppose(node: Node, free: ReadonlyVector, used: ReadonlyVector): void {
    const source = this.#source;
    const slot = source.slotOf(node);
    if (slot < 0) return;
    source.catchUp();
    source.writeLeaf(this.#rowToWrite(source.width + slot), node, free, used);
    for (let branch = (source.width + slot) >> 1; branch >= 1; branch >>= 1) {
      const row = this.#rowToWrite(branch);
      for (let column = 0; column < source.stride; column++) {
        const left = this.#read(2 * branch, column);
        const right = this.#read(2 * branch + 1, column);
        row[column] = column === 0 ? Math.min(left, right) : Math.max(left, right);
      }
    }
  }

  find(size: ReadonlyVector, accepts?: (node: Node) => boolean): Node | undefined {
    const best: Best = { node: undefined, score: Infinity };
    this.#source.catchUp();
    this.#search(1, size, accepts, best);
    return best.node;
  }

  bestOf(candidates: Iterable<Node>, size: ReadonlyVector, accepts: (node: Node) => boolean): Node | undefined {
    const best: Best = { node: undefined, score: Infinity };
    this.#source.catchUp();
    for (const node of candidates) {
      const slot = this.#source.slotOf(node);
      if (slot >= 0) this.#search(this.#source.width + slot, size, accepts, best);
    }
    return best.node;
  }

  #search(branch: number, size: ReadonlyVector, accepts: ((node: Node) => boolean) | undefined, best: Best): void {
    const { stride, width, leaves } = this.#source;
    const score = this.#read(branch, 0);
    if (score >= best.score) return;
    for (let column = 1; column < stride; column++) if (this.#read(branch, column) < size[column - 1]) return;
    if (branch < width) {
      const better = this.#read(2 * branch + 1, 0) < this.#read(2 * branch, 0) ? 2 * branch + 1 : 2 * branch;
      this.#search(better, size, accepts, best);
      this.#search(better ^ 1, size, accepts, best);
    } else if (accepts === undefined || accepts(leaves[branch - width]!)) {
      best.node = leaves[branch - width];
      best.score = score;
    }
  }

  #read(branch: number, column: number): number {
    return this.#copied.get(branch)?.[column] ?? this.#source.rows[branch * this.#source.stride + column];
  }

  #rowToWrite(branch: number): Float64Array {
    const row = this.#copied.get(branch) ?? new Float64Array(this.#source.stride);
    this.#copied.set(branch, row);
    return row;
  }
}
