/** The limits that hold under every scheduler. */
import { mayUseLabel } from "../commands/sizes.ts";
import { type ReadonlyVector, scaled, zeros } from "../values/resources.ts";
import type { Application, Ask } from "../state/entities/entities.ts";
import type { Queue, QueueUsage } from "../state/entities/queues.ts";
import type { State } from "../state/state.ts";
import { type Reason, shortage } from "./reasons.ts";

/** What the ask's next grant takes: one container, or the whole gang. */
export function needOf(ask: Ask): ReadonlyVector {
  return ask.record.gang ? scaled(ask.size, ask.pending) : ask.size;
}

export function runningLimit(state: State, app: Application): Reason | undefined {
  for (let queue: Queue | undefined = app.queue; queue; queue = queue.parent) {
    const limit = queue.config.maxParallelApps;
    if (queue.runnable >= limit.value) return { code: "running-limit", queue, limit, used: queue.runnable };
  }
  const limit = state.config.userMaxParallelApps(app.record.user);
  const used = state.runnableByUser.get(app.record.user) ?? 0;
  return used >= limit.value ? { code: "running-limit", limit, used } : undefined;
}

/** The lowest queue, from `leaf` up, whose maximum leaves no room for `need`. */
export function queueMaximum(
  state: State,
  leaf: QueueUsage,
  need: ReadonlyVector,
  countHolds: boolean,
): Reason | undefined {
  for (let queueUsage: QueueUsage | undefined = leaf; queueUsage; queueUsage = queueUsage.parent) {
    if (!queueUsage.capped) continue;
    const { used, held, entitlement: { maximum } } = queueUsage;
    for (let type = 0; type < state.counted; type++) {
      const taken = countHolds ? used[type] : used[type] - held[type];
      if (need[type] > 0 && taken + need[type] > maximum[type]) {
        return { code: "queue-maximum", queueUsage, type, limit: maximum[type], used: taken, needed: need[type] };
      }
    }
  }
  return undefined;
}

/** Why the ask could not be granted even in an empty pool. Such an ask must hold nobody up. */
export function impossibility(state: State, ask: Ask, leaf: QueueUsage): Reason | undefined {
  const { partition, queue } = leaf;
  const { label } = partition;
  const borrowing = label !== ask.record.label;
  if (!borrowing && !mayUseLabel(queue, label)) return { code: "label-access", queue, label };
  if (partition.tree.size === 0) return { code: "no-usable-node", label };
  const needed = ask.record.gang ? ask.pending : 1;
  const slots = partition.slotsFor(ask.size, state.counted);
  if (slots < needed) return { code: "too-large", label, slots, needed };
  for (let queueUsage: QueueUsage | undefined = leaf; queueUsage && !borrowing; queueUsage = queueUsage.parent) {
    if (!queueUsage.capped) continue;
    const short = shortage(zeros(state.counted), needOf(ask), queueUsage.entitlement.maximum, state.counted);
    if (short) return { code: "queue-maximum", queueUsage, ...short, used: queueUsage.used[short.type] };
  }
  return undefined;
}
