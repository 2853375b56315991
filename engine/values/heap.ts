import { emptyList } from "./lists.ts";

/** An item's membership of a heap. Keep it to move or remove the item later. */
export class HeapHandle<T> {
  /** Its index in the heap, or -1 while it is in none. */
  slot = -1;
  readonly item: T;

  constructor(item: T) {
    this.item = item;
  }

  get inHeap(): boolean {
    return this.slot >= 0;
  }
}

/** Negative if `a` comes before `b`, as for `Array.sort`. */
export type Comparator<T> = (a: T, b: T) => number;

/** Shared until the first item comes. Most heaps never hold a second, and a push would make room for seventeen. */
const NO_HANDLES = emptyList<never>();

/** A binary heap in which any item moves or leaves in logarithmic time. */
export class Heap<T> {
  #handles: HeapHandle<T>[] = NO_HANDLES;
  /** Copies of what `#handles` says, which in a large pool is seldom in the processor's cache. */
  #size = 0;
  #top: T | undefined = undefined;
  readonly #compare: Comparator<T>;

  constructor(compare: Comparator<T>) {
    this.#compare = compare;
  }

  get size(): number {
    return this.#size;
  }

  top(): T | undefined {
    return this.#top;
  }

  /** The top first, and the others in no useful order. */
  items(): T[] {
    return this.#handles.map(({ item }) => item);
  }

  /** Tries the top first. */
  find(accepts: (item: T) => boolean): T | undefined {
    return this.#handles.find(({ item }) => accepts(item))?.item;
  }

  /** Adds the item, or moves it after its keys have changed. */
  set(handle: HeapHandle<T>): void {
    if (handle.slot < 0) {
      handle.slot = this.#size;
      this.#size++;
      if (this.#handles === NO_HANDLES) this.#handles = [handle];
      else this.#handles.push(handle);
    }
    if (this.#size > 1) this.#restoreOrder(handle);
    else this.#top = handle.item;
  }

  /** Removes the top, if there is one. */
  pop(): void {
    if (this.#size > 0) this.remove(this.#handles[0]);
  }

  remove(handle: HeapHandle<T>): void {
    if (handle.slot < 0) return;
    const last = this.#handles.pop()!;
    this.#size--;
    if (this.#size === 0) this.#top = undefined;
    if (last !== handle) {
      last.slot = handle.slot;
      this.#restoreOrder(last);
    }
    handle.slot = -1;
  }

  #restoreOrder(handle: HeapHandle<T>): void {
    const raised = this.#siftUp(handle);
    this.#put(handle, raised < handle.slot ? raised : this.#siftDown(handle));
  }

  /** Moves later parents down, and returns the slot that this leaves for the item. */
  #siftUp({ item, slot }: HeapHandle<T>): number {
    while (slot > 0) {
      const parent = (slot - 1) >> 1;
      if (!(this.#compare(item, this.#handles[parent].item) < 0)) break;
      this.#put(this.#handles[parent], slot);
      slot = parent;
    }
    return slot;
  }

  /** Moves earlier children up, and returns the slot that this leaves for the item. */
  #siftDown({ item, slot }: HeapHandle<T>): number {
    const handles = this.#handles;
    for (let child = 2 * slot + 1; child < handles.length; child = 2 * slot + 1) {
      if (child + 1 < handles.length && this.#compare(handles[child + 1].item, handles[child].item) < 0) child++;
      if (!(this.#compare(handles[child].item, item) < 0)) break;
      this.#put(handles[child], slot);
      slot = child;
    }
    return slot;
  }

  #put(handle: HeapHandle<T>, slot: number): void {
    this.#handles[slot] = handle;
    handle.slot = slot;
    if (slot === 0) this.#top = handle.item;
  }
}
