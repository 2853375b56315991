import type { Waker } from "../../limits/limit.ts";
import { Heap, HeapHandle } from "../../values/heap.ts";
import { addToGroup, removeFromGroup } from "../../values/lists.ts";

interface Alarm<Waiter> {
  readonly waiter: Waiter;
  readonly atMs: number;
}

interface Registration<Waiter> {
  readonly wakers: readonly (Waker | string)[];
  readonly alarm: HeapHandle<Alarm<Waiter>> | undefined;
}

const NOBODY: readonly never[] = [];

/** Who waits for what. Something that is blocked costs nothing until one of its wakers fires, or its time comes. */
export class WaitIndex<Waiter> {
  readonly #registrations = new Map<Waiter, Registration<Waiter>>();
  readonly #byWaker = new Map<Waker | string, Set<Waiter>>();
  readonly #alarms = new Heap<Alarm<Waiter>>((a, b) => a.atMs - b.atMs);

  get size(): number {
    return this.#registrations.size;
  }

  get nextAlarmMs(): number {
    return this.#alarms.top()?.atMs ?? Infinity;
  }

  /** Replaces what the waiter waited for before. */
  set(waiter: Waiter, wakers: readonly (Waker | string)[]): void {
    const before = this.#registrations.get(waiter)?.wakers;
    if (before?.length === wakers.length && before.every((waker, index) => waker === wakers[index])) return;
    this.delete(waiter);
    let atMs = Infinity;
    for (const waker of wakers) {
      if (typeof waker === "number") atMs = Math.min(atMs, waker);
      else addToGroup(this.#byWaker, waker, waiter);
    }
    const alarm = atMs < Infinity ? new HeapHandle({ waiter, atMs }) : undefined;
    if (alarm) this.#alarms.set(alarm);
    this.#registrations.set(waiter, { wakers, alarm });
  }

  delete(waiter: Waiter): void {
    const registration = this.#registrations.get(waiter);
    if (registration === undefined) return;
    for (const waker of registration.wakers) removeFromGroup(this.#byWaker, waker, waiter);
    if (registration.alarm) this.#alarms.remove(registration.alarm);
    this.#registrations.delete(waiter);
  }

  all(): Waiter[] {
    return [...this.#registrations.keys()];
  }

  waitingFor(waker: object | string): readonly Waiter[] {
    const waiters = this.#byWaker.get(waker);
    return waiters === undefined ? NOBODY : [...waiters];
  }

  /** One whose time has come. It stays due until it is deleted or set again. */
  due(nowMs: number): Waiter | undefined {
    return this.nextAlarmMs <= nowMs ? this.#alarms.top()!.waiter : undefined;
  }
}
