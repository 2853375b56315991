import { Heap, HeapHandle } from "../../values/heap.ts";
import { NO_SLOT, SlotList } from "../../values/slot_list.ts";
import type { Application, Attempt, Container, Hold, Node } from "./entities.ts";
import type { Queue } from "./queues.ts";

/** Whatever can have a deadline. */
export type Timed = Node | Application | Attempt | Container | Hold | Queue;

/** The entities whose deadlines fall at one time, in the order in which they were set. */
export class Deadline {
  readonly dueMs: number;
  readonly entities = new SlotList(moveTimer);
  readonly handle: HeapHandle<Deadline> = new HeapHandle(this);

  constructor(dueMs: number) {
    this.dueMs = dueMs;
  }
}

export interface Timer {
  readonly deadline: Deadline;
  slot: number;
}

function moveTimer({ timer }: Timed, slot: number): void {
  timer!.slot = slot;
}

/**
 * The deadlines that the records imply. Like any index, they are rebuilt from the records and never stored. All the
 * containers of one step are due to launch by the same time, so they share one place in the heap.
 */
export class Timers {
  readonly #heap = new Heap<Deadline>((a, b) => a.dueMs < b.dueMs ? -1 : 1);
  readonly #byTime = new Map<number, Deadline>();

  get nextMs(): number {
    return this.#heap.top()?.dueMs ?? Infinity;
  }

  /** Infinity clears the deadline. */
  set(entity: Timed, dueMs: number): void {
    if (entity.timer?.deadline.dueMs === dueMs) return;
    if (entity.timer !== undefined) this.#clear(entity, entity.timer);
    if (dueMs === Infinity) return;
    const deadline = this.#byTime.get(dueMs) ?? this.#add(dueMs);
    entity.timer = { deadline, slot: deadline.entities.include(entity, NO_SLOT, true) };
  }

  /** The entity's deadline stays until a change to its record moves it. */
  due(nowMs: number): Timed | undefined {
    return this.nextMs > nowMs ? undefined : this.#heap.top()!.entities.first;
  }

  #add(dueMs: number): Deadline {
    const deadline = new Deadline(dueMs);
    this.#byTime.set(dueMs, deadline);
    this.#heap.set(deadline.handle);
    return deadline;
  }

  #clear(entity: Timed, { deadline, slot }: Timer): void {
    entity.timer = undefined;
    deadline.entities.include(entity, slot, false);
    if (deadline.entities.size > 0) return;
    this.#byTime.delete(deadline.dueMs);
    this.#heap.remove(deadline.handle);
  }
}
