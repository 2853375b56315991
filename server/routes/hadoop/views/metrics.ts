import {
  type ApplicationState,
  hadoopState,
  type HostedEngine,
  isPresent,
  MEMORY,
  VCORES,
} from "../../../../engine/host.ts";
import type { Services } from "../../../services.ts";
import { ARCHIVE_INDEX } from "../../../store/mod.ts";
import { resourcesOf } from "./resources.ts";

/** The applications in memory and in the archive. */
export function countByState(engine: HostedEngine): (state: ApplicationState) => number {
  const counts: Partial<Record<ApplicationState, number>> = {};
  const count = (state: ApplicationState): void => void (counts[state] = (counts[state] ?? 0) + 1);
  for (const record of engine.applications.list()) count(hadoopState(record));
  for (const { state } of engine.table(ARCHIVE_INDEX).values()) count(state);
  return (state) => counts[state] ?? 0;
}

/** Like Hadoop's, the plain fields are of the unlabelled nodes. What waits is counted whatever its label. */
export function clusterMetrics(engine: HostedEngine, { usageOf }: Services): object {
  const resources = resourcesOf(engine.config);
  const { total, used, reserved, nodes, runningContainers } = engine.pool.report();
  const nodeRecords = engine.nodes.list();
  const utilized = { memoryMb: 0, vcores: 0 };
  for (const { id, state } of nodeRecords) {
    const usage = isPresent(state) ? usageOf.get(id) : undefined;
    utilized.memoryMb += usage?.memoryMb ?? 0;
    utilized.vcores += usage?.vcores ?? 0;
  }
  const unlabelled = engine.pool.partition("");
  const available = unlabelled.total.map((amount, type) => Math.max(0, amount - unlabelled.used[type]));
  const { wanted, pendingContainers, reservedContainers } = engine.pool.demand();
  const applications = countByState(engine);
  const wholePercent = (part: number, whole: number): number => whole > 0 ? Math.floor(100 * part / whole) : 0;
  return {
    appsSubmitted: engine.applications.size + engine.table(ARCHIVE_INDEX).size,
    appsCompleted: applications("FINISHED"),
    appsPending: applications("ACCEPTED"),
    appsRunning: applications("RUNNING"),
    appsFailed: applications("FAILED"),
    appsKilled: applications("KILLED"),
    reservedMB: unlabelled.reserved[MEMORY],
    availableMB: available[MEMORY],
    allocatedMB: unlabelled.used[MEMORY],
    pendingMB: wanted[MEMORY],
    reservedVirtualCores: unlabelled.reserved[VCORES],
    availableVirtualCores: available[VCORES],
    allocatedVirtualCores: unlabelled.used[VCORES],
    pendingVirtualCores: wanted[VCORES],
    containersAllocated: runningContainers,
    containersReserved: reservedContainers,
    containersPending: pendingContainers,
    totalMB: unlabelled.total[MEMORY],
    utilizedMB: Math.round(utilized.memoryMb),
    totalVirtualCores: unlabelled.total[VCORES],
    utilizedVirtualCores: Math.round(utilized.vcores),
    utilizedMBPercent: wholePercent(utilized.memoryMb, total[MEMORY]),
    utilizedVirtualCoresPercent: wholePercent(utilized.vcores, total[VCORES]),
    // Hadoop's value for "not measured".
    rmSchedulerBusyPercent: -1,
    totalNodes: nodeRecords.length,
    lostNodes: nodes.LOST ?? 0,
    unhealthyNodes: nodes.UNHEALTHY ?? 0,
    decommissioningNodes: nodes.DECOMMISSIONING ?? 0,
    decommissionedNodes: nodes.DECOMMISSIONED ?? 0,
    rebootedNodes: nodes.REBOOTED ?? 0,
    activeNodes: nodes.RUNNING ?? 0,
    shutdownNodes: nodes.SHUTDOWN ?? 0,
    containerAssignedPerSecond: engine.pool.grantsSince(engine.nowMs - 1000),
    totalUsedResourcesAcrossPartition: resources.info(used),
    totalClusterResourcesAcrossPartition: resources.info(total),
    totalReservedResourcesAcrossPartition: resources.info(reserved),
    totalAllocatedContainersAcrossPartition: runningContainers,
    crossPartitionMetricsAvailable: true,
    // A reply is made between batches, when no event waits.
    rmEventQueueSize: 0,
    schedulerEventQueueSize: 0,
  };
}
