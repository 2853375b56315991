/** An item's membership of a list. Keep it to remove the item later. */
export class Link<T> {
  readonly item: T;
  previous: Link<T> | undefined;
  /** It stays set after removal, so that an iteration which stands here can go on. */
  next: Link<T> | undefined = undefined;
  removed = false;

  constructor(item: T, previous: Link<T> | undefined) {
    this.item = item;
    this.previous = previous;
  }
}

/**
 * Items in the order of their arrival. Each container passes through five such lists, and with a `Set` for each, hashing
 * took a tenth of the engine's time. Items may be removed during an iteration.
 */
export class LinkedList<T> {
  size = 0;
  #head: Link<T> | undefined = undefined;
  #tail: Link<T> | undefined = undefined;

  /** Adds or removes the item as needed. `link` is what the last call for this item returned. */
  include(item: T, link: Link<T> | undefined, included: boolean): Link<T> | undefined {
    if (included) return link ?? this.#append(item);
    if (link !== undefined) this.#remove(link);
    return undefined;
  }

  [Symbol.iterator](): Iterator<T> {
    return new Cursor(this.#head);
  }

  #append(item: T): Link<T> {
    const link = new Link(item, this.#tail);
    if (this.#tail === undefined) this.#head = link;
    else this.#tail.next = link;
    this.#tail = link;
    this.size++;
    return link;
  }

  #remove(link: Link<T>): void {
    const { previous, next } = link;
    if (previous === undefined) this.#head = next;
    else previous.next = next;
    if (next === undefined) this.#tail = previous;
    else next.previous = previous;
    link.removed = true;
    this.size--;
  }
}

/** Several times faster than a generator. */
class Cursor<T> implements Iterator<T> {
  #link: Link<T> | undefined;

  constructor(head: Link<T> | undefined) {
    this.#link = head;
  }

  next(): IteratorResult<T> {
    let link = this.#link;
    while (link?.removed) link = link.next;
    this.#link = link?.next;
    return link === undefined ? { done: true, value: undefined } : { done: false, value: link.item };
  }
}
