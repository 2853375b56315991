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

function moveTimer(entity: Timed, slot: number): void {
  entity.inDeadline = slot;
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
    if (entity.deadline?.dueMs === dueMs) return;
    if (entity.deadline !== undefined) this.#clear(entity, entity.deadline);
    if (dueMs === Infinity) return;
    const deadline = this.#byTime.get(dueMs) ?? this.#add(dueMs);
    entity.deadline = deadline;
    entity.inDeadline = deadline.entities.include(entity, NO_SLOT, true);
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

  #clear(entity: Timed, deadline: Deadline): void {
    entity.deadline = undefined;
    entity.inDeadline = deadline.entities.include(entity, entity.inDeadline, false);
    if (deadline.entities.size > 0) return;
    this.#byTime.delete(deadline.dueMs);
    this.#heap.remove(deadline.handle);
  }
}
