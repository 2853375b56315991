import { emptyList, type KeyedStore } from "./lists.ts";

const PAGE = 64;
const EMPTY = emptyList<undefined>();
while (EMPTY.length < PAGE) EMPTY.push(undefined);

interface Page<V> {
  readonly values: (V | undefined)[];
  count: number;
}

/**
 * A map for ids that come from a counter. Neighbouring ids share a page, so a run of new containers writes to memory
 * that is already in the cache, where a hash table would touch a new place for each.
 */
export class IdMap<V> implements KeyedStore<number, V> {
  size = 0;
  readonly #pages = new Map<number, Page<V>>();
  #lastNumber = -1;
  #last: Page<V> | undefined = undefined;

  get(id: number): V | undefined {
    return this.#pageOf(id)?.values[id % PAGE];
  }

  set(id: number, value: V): void {
    const page = this.#pageOf(id) ?? this.#addPage();
    if (page.values[id % PAGE] === undefined) {
      page.count++;
      this.size++;
    }
    page.values[id % PAGE] = value;
  }

  delete(id: number): void {
    const page = this.#pageOf(id);
    if (page?.values[id % PAGE] === undefined) return;
    page.values[id % PAGE] = undefined;
    this.size--;
    page.count--;
    if (page.count > 0) return;
    this.#pages.delete(this.#lastNumber);
    this.#last = undefined;
  }

  clear(): void {
    this.#pages.clear();
    this.#last = undefined;
    this.size = 0;
  }

  *values(): IterableIterator<V> {
    for (const { values } of this.#pages.values()) for (const value of values) if (value !== undefined) yield value;
  }

  #pageOf(id: number): Page<V> | undefined {
    const number = Math.floor(id / PAGE);
    if (number !== this.#lastNumber) {
      this.#lastNumber = number;
      this.#last = this.#pages.get(number);
    }
    return this.#last;
  }

  /** The page that `#pageOf` has just missed. */
  #addPage(): Page<V> {
    this.#last = { values: EMPTY.slice(), count: 0 };
    this.#pages.set(this.#lastNumber, this.#last);
    return this.#last;
  }
}
