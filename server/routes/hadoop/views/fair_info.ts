import type { ClusterConfig } from "../../../../engine/config/model/types.ts";
import { addTimes, type ReadonlyVector, toVector } from "../../../../engine/values/resources.ts";
import { limit, nonEmpty } from "../json.ts";
import { GAP } from "../slices.ts";
import type { QueueFacts } from "./queue_facts.ts";
import { Resources } from "./resources.ts";

const POLICIES = { fair: "fair", fifo: "FIFO", drf: "DRF" } as const;

export interface FairFacts {
  readonly total: ReadonlyVector;
  readonly shares: ReadonlyMap<string, { readonly instantaneous: ReadonlyVector; readonly steady: ReadonlyVector }>;
}

export function fairQueueInfo(
  cluster: ClusterConfig,
  { config, children, reports: [report], demand }: QueueFacts,
  { total, shares }: FairFacts,
): object {
  const resources = Resources.of(cluster);
  const { leaf, path } = config;
  const demanded = toVector(report.used, resources.types);
  addTimes(demanded, demand.wanted, 1);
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
