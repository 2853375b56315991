import { Heap, Place } from "../../values/heap.ts";
import type { Timed } from "./entities.ts";

/** The deadlines that the records imply. Like any index, they are rebuilt from the records and never stored. */
export class Timers {
  readonly #heap = new Heap<Timed>();
  #sequence = 0;

  get nextMs(): number {
    return this.#heap.top()?.first ?? Infinity;
  }

  /** Infinity clears the deadline. */
  set(entity: Timed, dueMs: number): void {
    if (dueMs === Infinity) {
      if (entity.timer !== undefined) this.#heap.remove(entity.timer);
      entity.timer = undefined;
      return;
    }
    const place = entity.timer ??= new Place(entity);
    place.first = dueMs;
    place.second = this.#sequence++;
    this.#heap.set(place);
  }

  /** The entity's deadline stays until a change to its record moves it. */
  due(nowMs: number): Timed | undefined {
    const top = this.#heap.top();
    return top !== undefined && top.first <= nowMs ? top.item : undefined;
  }
}
