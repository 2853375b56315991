import { addToList } from "./lists.ts";
import type { ReadonlyVector } from "./resources.ts";

/** Distinct vectors beyond this are forgotten, which costs only some sharing. */
const MOST_KEPT = 100_000;

/** Makes equal vectors of one length the same array, so that they can key a map. */
export class VectorPool {
  readonly #byHash = new Map<number, ReadonlyVector[]>();
  #size = 0;

  intern(vector: ReadonlyVector): ReadonlyVector {
    let hash = 0;
    for (let type = 0; type < vector.length; type++) hash = (Math.imul(hash, 0x9e3779b1) + vector[type]) | 0;
    for (const known of this.#byHash.get(hash) ?? []) if (areEqual(known, vector)) return known;
    if (this.#size === MOST_KEPT) {
      this.#byHash.clear();
      this.#size = 0;
    }
    addToList(this.#byHash, hash, vector);
    this.#size++;
    return vector;
  }
}

function areEqual(a: ReadonlyVector, b: ReadonlyVector): boolean {
  for (let type = 0; type < a.length; type++) if (a[type] !== b[type]) return false;
  return true;
}
