import type { Core } from "../../../../engine/core/core.ts";
import { isPresent } from "../../../../engine/records/states.ts";
import { addTimes, MEMORY, VCORES, zeros } from "../../../../engine/values/resources.ts";
import type { ApplicationState, NodeState } from "../../../../engine/records/records.ts";
import { hadoopState } from "../../../../engine/reports/application_facts.ts";
import type { Services } from "../../../services.ts";
import { archiveIndex } from "../../../store/mod.ts";
import { demandByQueue } from "./demand.ts";
import { grantedSince } from "./recent_grants.ts";
import { Resources } from "./resources.ts";

/** The applications in memory and in the archive. */
export function countByState(core: Core): (state: ApplicationState) => number {
  const counts: Partial<Record<ApplicationState, number>> = {};
  const count = (state: ApplicationState): void => void (counts[state] = (counts[state] ?? 0) + 1);
  for (const { record } of core.state.applications.values()) count(hadoopState(record));
  for (const { state } of archiveIndex(core).values()) count(state);
  return (state) => counts[state] ?? 0;
}

/** Like Hadoop's, the plain fields are of the unlabelled nodes. What waits is counted whatever its label. */
export function clusterMetrics(core: Core, { usageOf }: Services): object {
  const { state } = core;
  const { root } = state.queues;
  const resources = Resources.of(state.config);
  const [total, used, held] = [0, 0, 0].map(() => zeros(resources.types.length));
  for (const partition of state.partitions.values()) {
    const queueUsage = partition.usageOf(root);
    addTimes(total, partition.total, 1);
    addTimes(used, queueUsage.used, 1);
    addTimes(used, queueUsage.held, -1);
    addTimes(held, queueUsage.held, 1);
  }
  const nodes: Partial<Record<NodeState, number>> = {};
  const utilized = { memoryMb: 0, vcores: 0 };
  for (const { record } of state.nodes.values()) {
    nodes[record.state] = (nodes[record.state] ?? 0) + 1;
    const usage = isPresent(record.state) ? usageOf.get(record.id) : undefined;
    utilized.memoryMb += usage?.memoryMb ?? 0;
    utilized.vcores += usage?.vcores ?? 0;
  }
  const queueUsage = state.partition("").usageOf(root);
  const allocated = queueUsage.used.map((amount, type) => amount - queueUsage.held[type]);
  const available = queueUsage.partition.total.map((amount, type) => Math.max(0, amount - allocated[type]));
  const { wanted, pendingContainers, reservedContainers } = demandByQueue(state)(root);
  const applications = countByState(core);
  const wholePercent = (part: number, whole: number): number => whole > 0 ? Math.floor(100 * part / whole) : 0;
  return {
    appsSubmitted: state.applications.size + archiveIndex(core).size,
    appsCompleted: applications("FINISHED"),
    appsPending: applications("ACCEPTED"),
    appsRunning: applications("RUNNING"),
    appsFailed: applications("FAILED"),
    appsKilled: applications("KILLED"),
    reservedMB: queueUsage.held[MEMORY],
    availableMB: available[MEMORY],
    allocatedMB: allocated[MEMORY],
    pendingMB: wanted[MEMORY],
    reservedVirtualCores: queueUsage.held[VCORES],
    availableVirtualCores: available[VCORES],
    allocatedVirtualCores: allocated[VCORES],
    pendingVirtualCores: wanted[VCORES],
    containersAllocated: root.containers,
    containersReserved: reservedContainers,
    containersPending: pendingContainers,
    totalMB: queueUsage.partition.total[MEMORY],
    utilizedMB: Math.round(utilized.memoryMb),
    totalVirtualCores: queueUsage.partition.total[VCORES],
    utilizedVirtualCores: Math.round(utilized.vcores),
    utilizedMBPercent: wholePercent(utilized.memoryMb, total[MEMORY]),
    utilizedVirtualCoresPercent: wholePercent(utilized.vcores, total[VCORES]),
    // Hadoop's value for "not measured".
    rmSchedulerBusyPercent: -1,
    totalNodes: state.nodes.size,
    lostNodes: nodes.LOST ?? 0,
    unhealthyNodes: nodes.UNHEALTHY ?? 0,
    decommissioningNodes: nodes.DECOMMISSIONING ?? 0,
    decommissionedNodes: nodes.DECOMMISSIONED ?? 0,
    rebootedNodes: nodes.REBOOTED ?? 0,
    activeNodes: nodes.RUNNING ?? 0,
    shutdownNodes: nodes.SHUTDOWN ?? 0,
    containerAssignedPerSecond: grantedSince(state, state.nowMs - 1000).length,
    totalUsedResourcesAcrossPartition: resources.info(used),
    totalClusterResourcesAcrossPartition: resources.info(total),
    totalReservedResourcesAcrossPartition: resources.info(held),
    totalAllocatedContainersAcrossPartition: root.containers,
    crossPartitionMetricsAvailable: true,
    // A reply is made between batches, when no event waits.
    rmEventQueueSize: 0,
    schedulerEventQueueSize: 0,
  };
}
