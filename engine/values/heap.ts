/**
 * An item's place in a heap, with its sort keys; lower comes first. The keys are plain numbers on one class, so that
 * every heap in the engine shares one inlined comparison.
 */
export class Place<T> {
  slot = -1;
  first = 0;
  second = 0;
  third = 0;
  fourth = 0;
  fifth = 0;
  readonly item: T;

  constructor(item: T) {
    this.item = item;
  }

  copyKeys(from: Place<unknown>): void {
    this.first = from.first;
    this.second = from.second;
    this.third = from.third;
    this.fourth = from.fourth;
    this.fifth = from.fifth;
  }
}

export function precedes(a: Place<unknown>, b: Place<unknown>): boolean {
  if (a.first !== b.first) return a.first < b.first;
  if (a.second !== b.second) return a.second < b.second;
  if (a.third !== b.third) return a.third < b.third;
  if (a.fourth !== b.fourth) return a.fourth < b.fourth;
  return a.fifth < b.fifth;
}

/** A binary heap whose items know their slots, so that any of them moves or leaves in logarithmic time. */
export class Heap<T> {
  readonly places: Place<T>[] = [];

  get size(): number {
    return this.places.length;
  }

  top(): Place<T> | undefined {
    return this.places.length === 0 ? undefined : this.places[0];
  }

  /** Adds the place, or moves it after its keys have changed. */
  set(place: Place<T>): void {
    if (place.slot < 0) place.slot = this.places.push(place) - 1;
    this.#settle(place);
  }

  remove(place: Place<T>): void {
    if (place.slot < 0) return;
    const last = this.places.pop()!;
    if (last !== place) {
      last.slot = place.slot;
      this.#settle(last);
    }
    place.slot = -1;
  }

  #settle(place: Place<T>): void {
    const { places } = this;
    let slot = place.slot;
    while (slot > 0) {
      const above = (slot - 1) >> 1;
      if (!precedes(place, places[above])) break;
      (places[slot] = places[above]).slot = slot;
      slot = above;
    }
    if (slot === place.slot) {
      for (let below = 2 * slot + 1; below < places.length; below = 2 * slot + 1) {
        if (below + 1 < places.length && precedes(places[below + 1], places[below])) below++;
        if (!precedes(places[below], place)) break;
        (places[slot] = places[below]).slot = slot;
        slot = below;
      }
    }
    (places[slot] = place).slot = slot;
  }
}
