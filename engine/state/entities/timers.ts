import { Heap, HeapHandle } from "../../values/heap.ts";
import type { Application, Attempt, Container, Hold, Node } from "./entities.ts";
import type { Queue } from "./queues.ts";

/** Whatever can have a deadline. */
export type Timed = Node | Application | Attempt | Container | Hold | Queue;

export class Timer {
  readonly entity: Timed;
  readonly handle: HeapHandle<Timer> = new HeapHandle(this);
  dueMs = 0;
  /** Equal deadlines fire in the order in which they were set. */
  sequence = 0;

  constructor(entity: Timed) {
    this.entity = entity;
  }
}

/** The deadlines that the records imply. Like any index, they are rebuilt from the records and never stored. */
export class Timers {
  readonly #heap = new Heap<Timer>((a, b) => a.dueMs - b.dueMs || a.sequence - b.sequence);
  #sequence = 0;

  get nextMs(): number {
    return this.#heap.top()?.dueMs ?? Infinity;
  }

  /** Infinity clears the deadline. */
  set(entity: Timed, dueMs: number): void {
    if (dueMs === Infinity) {
      if (entity.timer !== undefined) this.#heap.remove(entity.timer.handle);
      entity.timer = undefined;
      return;
    }
    entity.timer ??= new Timer(entity);
    entity.timer.dueMs = dueMs;
    entity.timer.sequence = this.#sequence;
    this.#sequence++;
    this.#heap.set(entity.timer.handle);
  }

  /** The entity's deadline stays until a change to its record moves it. */
  due(nowMs: number): Timed | undefined {
    const top = this.#heap.top();
    return top !== undefined && top.dueMs <= nowMs ? top.entity : undefined;
  }
}
