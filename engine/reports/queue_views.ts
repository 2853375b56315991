/** The queue tree, without the shadow queues. */
import type { QueueConfig } from "../config/model/types.ts";
import type { Core } from "../core/core.ts";
import { type Demand, demandByQueue } from "./demand.ts";
import { describeQueue, type QueueReport } from "./queue_report.ts";
import type { Queue } from "../view/mod.ts";

interface TreePosition {
  readonly config: QueueConfig;
  readonly parent: QueueConfig | undefined;
  /** Their paths. */
  readonly children: readonly string[];
}

/** A queue in one partition. */
export interface QueueView extends TreePosition {
  readonly report: QueueReport;
}

export interface QueueOverview extends TreePosition {
  /** One for each partition that the queue has to do with. The unlabelled one comes first. */
  readonly reports: readonly QueueReport[];
  readonly demand: Demand;
}

const isShown = ({ config }: Queue): boolean => !config.shadow;

function positionOf({ config, parent, children }: Queue): TreePosition {
  return { config, parent: parent?.config, children: children.filter(isShown).map(({ path }) => path) };
}

export function queueView(core: Core, queue: Queue, label: string): QueueView {
  return { ...positionOf(queue), report: describeQueue(core, queue, label) };
}

export function queueViews(core: Core, label: string): QueueView[] {
  const below = (queue: Queue): QueueView[] =>
    isShown(queue) ? [queueView(core, queue, label), ...queue.children.flatMap(below)] : [];
  return below(core.state.queues.root);
}

export function queueOverviews(core: Core): Map<string, QueueOverview> {
  const { state } = core;
  const demandOf = demandByQueue(state);
  const labels = Array.from(state.labels.values(), ({ name }) => name).sort();
  const concerns = (queue: Queue, label: string): boolean => {
    if (!queue.parent || queue.config.labels.includes(label)) return true;
    const usage = state.partition(label).queueUsages.get(queue);
    return usage !== undefined && (usage.used.some(Boolean) || usage.pending.some(Boolean));
  };
  const overviewOf = (queue: Queue): QueueOverview => ({
    ...positionOf(queue),
    reports: ["", ...labels.filter((label) => concerns(queue, label))].map((each) => describeQueue(core, queue, each)),
    demand: demandOf(queue),
  });
  return new Map([...state.queues.values()].filter(isShown).map((queue) => [queue.path, overviewOf(queue)]));
}
