import type { QueueRecord } from "../records/records.ts";
import type { Queue } from "./entities/queues.ts";
import type { State } from "./state.ts";

/** Keeps the tree in step with the records of the queues that the configuration does not list. */
export function indexQueue(state: State, before: QueueRecord | undefined, after: QueueRecord | undefined): void {
  const existing = state.queues.get((before ?? after)!.path);
  // A record may stand for a moment beside a configuration that lists the same queue.
  if (existing?.parent?.config.children.includes(existing.config)) return;
  if (existing === undefined) return after && add(state, after);
  if (after === undefined) return remove(state, existing);
  // One change set may remove a queue and make it again.
  const remade = after.origin !== before?.origin || after.rank !== before.rank || after.leaf !== before.leaf;
  if (remade) state.reindex();
  else schedule(state, existing, after);
}

/** A last child can only lower its siblings' entitlements, so nothing that a limit blocks needs another look. */
function add(state: State, record: QueueRecord): void {
  const queue = state.queues.add(record);
  if (queue === undefined) return;
  schedule(state, queue, record);
  state.capacity.version++;
  if (queue.parent!.children.at(-1) !== queue) state.changed.noteCapacity();
}

function remove(state: State, queue: Queue): void {
  state.timers.set(queue, Infinity);
  state.queues.remove(queue);
  for (const partition of state.partitions.values()) partition.queueUsages.delete(queue);
  state.capacity.version++;
  state.changed.noteCapacity();
}

function schedule(state: State, queue: Queue, { idleSinceMs = Infinity }: QueueRecord): void {
  state.timers.set(queue, idleSinceMs + queue.config.idleExpiryMs);
}
