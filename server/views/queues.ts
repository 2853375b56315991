import type { Core } from "../../engine/core/core.ts";
import type { Queue } from "../../engine/state/entities/queues.ts";
import { describeQueue, type QueueReport } from "../../engine/reports/queue_report.ts";
import type { QueueInfo, QueueSummary } from "../../protocol/cluster.ts";

/** The engine's fractions are 32-bit floats, whose last digits are noise. */
const percent = (fraction: number): number => Math.round(fraction * 1e6) / 1e4;
const finite = (limit: number | undefined): number | undefined => Number.isFinite(limit) ? limit : undefined;

function summaryOf({ config, parent }: Queue, report: QueueReport): QueueSummary {
  const { path, state, guaranteed, maximum, used, pending, reserved } = report;
  return {
    path,
    name: config.name,
    parent: parent?.path,
    leaf: config.leaf,
    state,
    guaranteedPercent: percent(report.absoluteCapacity),
    maximumPercent: percent(report.absoluteMaximumCapacity),
    usedPercent: percent(report.absoluteUsedCapacity),
    guaranteed,
    maximum,
    used,
    pending,
    reserved,
    activeApplications: report.activeApplications,
    pendingApplications: report.pendingApplications,
    containers: report.containers,
  };
}

/** In the order of the tree, without the shadow queues. */
export function visibleQueues(core: Core, label: string): QueueSummary[] {
  const below = (queue: Queue): QueueSummary[] =>
    queue.config.shadow ? [] : [summaryOf(queue, describeQueue(core, queue, label)), ...queue.children.flatMap(below)];
  return below(core.state.queues.root);
}

export function queueInfo(core: Core, queue: Queue, label: string): QueueInfo {
  const report = describeQueue(core, queue, label);
  const { config } = queue;
  const { preemption } = core.state.config;
  const preemptable = preemption.enabled && !config.preemptionDisabled;
  return {
    ...summaryOf(queue, report),
    masterUsed: report.masterUsed,
    masterLimit: report.masterLimit ?? report.maximum,
    maxApplications: finite(report.maxApplications),
    maxApplicationsPerUser: finite(report.maxApplicationsPerUser),
    maxParallelApplications: finite(config.maxParallelApps.value),
    userLimitFactor: config.userLimitFactor.value,
    minimumUserLimitPercent: config.minimumUserLimitPercent.value,
    maximumAllocation: core.state.toSize(config.maximumAllocation),
    ordering: config.fair?.policy ?? (config.leaf ? config.ordering : config.childOrdering),
    accessibleLabels: config.accessibleLabels === "*" ? ["*"] : [...config.accessibleLabels].sort(),
    defaultLabel: config.defaultLabel,
    defaultPriority: config.defaultApplicationPriority,
    preemptable,
    intraQueuePreemptable: preemption.enabled && preemption.intraQueue.enabled && !config.intraQueuePreemptionDisabled,
    users: report.users.map((
      { name, used, limit = report.maximum, masterUsed, activeApplications, pendingApplications },
    ) => (
      { user: name, used, limit, masterUsed, activeApplications, pendingApplications }
    )),
  };
}
