/** The queue tree, copied out of the engine so that it can be written afterwards. */
import type { QueueConfig } from "../../../../engine/config/model/types.ts";
import type { Core } from "../../../../engine/core/core.ts";
import type { Queue } from "../../../../engine/state/entities/queues.ts";
import { describeQueue, type QueueReport } from "../../../../engine/reports/queue_report.ts";
import { type Demand, demandByQueue } from "./demand.ts";

export interface QueueFacts {
  readonly config: QueueConfig;
  readonly parent: QueueConfig | undefined;
  /** Paths, without the shadow queue. */
  readonly children: readonly string[];
  /** One for each partition that the queue has to do with. The unlabelled one comes first. */
  readonly reports: readonly QueueReport[];
  readonly demand: Demand;
}

/** By path. */
export function queueFacts(core: Core): Map<string, QueueFacts> {
  const { state } = core;
  const demandOf = demandByQueue(state);
  const labels = Array.from(state.labels.values(), ({ name }) => name).sort();
  const concerns = (queue: Queue, label: string): boolean => {
    const queueUsage = state.partition(label).queueUsages.get(queue);
    return !queue.parent || queue.config.labels.includes(label) || !!queueUsage?.used.some(Boolean) ||
      !!queueUsage?.pending.some(Boolean);
  };
  const isShown = ({ config }: Queue): boolean => !config.shadow;
  const factsOf = (queue: Queue): QueueFacts => ({
    config: queue.config,
    parent: queue.parent?.config,
    children: queue.children.filter(isShown).map(({ path }) => path),
    reports: ["", ...labels.filter((label) => concerns(queue, label))].map((each) => describeQueue(core, queue, each)),
    demand: demandOf(queue),
  });
  return new Map([...state.queues.values()].filter(isShown).map((queue) => [queue.path, factsOf(queue)]));
}
