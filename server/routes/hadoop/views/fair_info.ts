import type { ClusterConfig } from "../../../../engine/config.ts";
import { type FairShare, type QueueOverview, type ReadonlyVector, toVector } from "../../../../engine/host.ts";
import { limit, nonEmpty } from "../json.ts";
import { GAP } from "../slices.ts";
import { resourcesOf } from "./resources.ts";

const POLICIES = { fair: "fair", fifo: "FIFO", drf: "DRF" } as const;

export interface FairFacts {
  readonly total: ReadonlyVector;
  readonly shares: ReadonlyMap<string, FairShare>;
}

export function fairQueueInfo(
  cluster: ClusterConfig,
  { config, children, reports: [report], demand }: QueueOverview,
  { total, shares }: FairFacts,
): object {
  const resources = resourcesOf(cluster);
  const { leaf, path } = config;
  const demanded = toVector(report.used, resources.types).map((amount, type) => amount + demand.wanted[type]);
  const maximum = toVector(report.maximum, resources.types);
  return {
    type: leaf ? "fairSchedulerLeafQueueInfo" : undefined,
    maxApps: limit(config.maxParallelApps.value),
    minResources: resources.info(report.guaranteed),
    maxResources: resources.info(maximum),
    usedResources: resources.info(report.used),
    amUsedResources: resources.info(leaf ? report.masterUsed : undefined),
    amMaxResources: resources.info(report.masterLimit),
    demandResources: resources.info(demanded.map((amount, type) => Math.min(amount, maximum[type]))),
    steadyFairResources: resources.info(shares.get(path)?.steady),
    fairResources: resources.info(shares.get(path)?.instantaneous),
    clusterResources: resources.info(total),
    reservedResources: resources.info(report.reserved),
    maxContainerAllocation: resources.info(config.maximumAllocation),
    pendingContainers: demand.pendingContainers,
    allocatedContainers: report.containers,
    reservedContainers: demand.reservedContainers,
    queueName: path,
    schedulingPolicy: POLICIES[config.fair?.policy ?? "fair"],
    // Hadoop shows the queue's own switch, which is on unless preemption is on and the queue opts out.
    preemptable: !cluster.preemption.enabled || !config.preemptionDisabled,
    childQueues: nonEmpty(children) && { queue: GAP },
    ...(leaf && {
      numPendingApps: report.pendingApplications,
      numActiveApps: report.activeApplications,
    }),
  };
}
