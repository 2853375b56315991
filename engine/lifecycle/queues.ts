import type { State } from "../state/state.ts";
import type { Queue } from "../view/mod.ts";

const isEmpty = (queue: Queue): boolean =>
  queue.applications === 0 && queue.containers === 0 && queue.children.length === 0;

/** Removes a draining queue once it is empty, and starts the idle time of a created one. */
export function tidyQueue(state: State, queue: Queue): void {
  const record = state.queueRecords.get(queue.path);
  if (!record || queue.detached || !isEmpty(queue)) return;
  if (record.origin === "draining") removeQueue(state, queue);
  else if (record.idleSinceMs === undefined) {
    state.queueRecords.put(queue.path, { ...record, idleSinceMs: state.nowMs });
  }
}

export function wakeQueue(state: State, queue: Queue): void {
  const record = state.queueRecords.get(queue.path);
  if (record?.idleSinceMs === undefined) return;
  const { idleSinceMs: _, ...busy } = record;
  state.queueRecords.put(queue.path, busy);
}

export function expireQueue(state: State, queue: Queue): void {
  if (isEmpty(queue)) removeQueue(state, queue);
  else wakeQueue(state, queue);
}

function removeQueue(state: State, queue: Queue): void {
  state.queueRecords.delete(queue.path);
  tidyQueue(state, queue.parent!);
}
