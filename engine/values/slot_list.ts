import { emptyList } from "./lists.ts";

/** The slot of an item that is not in the list. */
export const NO_SLOT = -1;

/** A list that empties keeps this many slots for the next items. */
const SLOTS_KEPT = 64;

/** Shared until the first item comes, which for most lists is never. */
const NO_SLOTS = emptyList<undefined>();

/**
 * Items in the order of their arrival, each of which remembers its own slot. Every container passes through five such
 * lists, where a `Set` would hash it and a linked list would burden the garbage collector. An iteration may remove
 * items, but must add none.
 */
export class SlotList<T extends object> {
  size = 0;
  /** With gaps where items have left. All are from `#start` up to `#end`. */
  #slots: (T | undefined)[] = NO_SLOTS;
  #start = 0;
  #end = 0;
  readonly #moved: (item: T, slot: number) => void;

  /** `moved` tells an item of its new slot, when the gaps are closed. */
  constructor(moved: (item: T, slot: number) => void) {
    this.#moved = moved;
  }

  /** Adds or removes the item as needed, and returns its slot. */
  include(item: T, slot: number, included: boolean): number {
    if (included) return slot === NO_SLOT ? this.#append(item) : slot;
    if (slot !== NO_SLOT) this.#remove(slot);
    return NO_SLOT;
  }

  /** The oldest. */
  get first(): T | undefined {
    return this.size === 0 ? undefined : this.#slots[this.#start];
  }

  [Symbol.iterator](): Iterator<T> {
    return new Cursor(this.#slots, this.#start, this.#end);
  }

  #append(item: T): number {
    if (this.#end === this.#slots.length && this.#end > 2 * this.size) this.#closeGaps();
    const slot = this.#end;
    if (this.#slots === NO_SLOTS) this.#slots = [item];
    else if (slot === this.#slots.length) this.#slots.push(item);
    else this.#slots[slot] = item;
    this.#end++;
    this.size++;
    return slot;
  }

  #remove(slot: number): void {
    this.#slots[slot] = undefined;
    this.size--;
    if (this.size === 0) return this.#restart();
    while (this.#slots[this.#start] === undefined) this.#start++;
  }

  #restart(): void {
    if (this.#slots.length > SLOTS_KEPT) this.#slots = NO_SLOTS;
    this.#start = 0;
    this.#end = 0;
  }

  #closeGaps(): void {
    const slots = this.#slots;
    let end = 0;
    for (let slot = this.#start; slot < this.#end; slot++) {
      const item = slots[slot];
      if (item === undefined) continue;
      slots[slot] = undefined;
      slots[end] = item;
      this.#moved(item, end);
      end++;
    }
    this.#start = 0;
    this.#end = end;
  }
}

/** Several times faster than a generator. */
class Cursor<T> implements Iterator<T> {
  readonly #slots: readonly (T | undefined)[];
  readonly #end: number;
  #slot: number;

  constructor(slots: readonly (T | undefined)[], start: number, end: number) {
    this.#slots = slots;
    this.#end = end;
    this.#slot = start;
  }

  next(): IteratorResult<T> {
    while (this.#slot < this.#end) {
      const value = this.#slots[this.#slot];
      this.#slot++;
      if (value !== undefined) return { done: false, value };
    }
    return { done: true, value: undefined };
  }
}
