import { GPU_TYPE } from "../values/resources.ts";
import { CAPACITY_PREFIX, CLUSTER } from "./properties/cluster.ts";
import { CAPACITY, PREEMPTION } from "./properties/scheduler.ts";
import type { ConfigSource } from "./model/types.ts";

/** What a new server starts from when it is given no configuration. */
export const SMALL_POOL: ConfigSource = {
  properties: {
    [`${CAPACITY_PREFIX}root.queues`]: "default",
    [`${CAPACITY_PREFIX}root.default.capacity`]: "100",
    [`${CAPACITY_PREFIX}root.default.maximum-capacity`]: "100",
    [CAPACITY.userLimitFactor.name]: "-1",
    [CAPACITY.amPercent.name]: "0.5",
    [CAPACITY.calculator.name]: "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
    [CLUSTER.resourceTypes.name]: GPU_TYPE,
    [CLUSTER.minimumMb.name]: "32",
    [CLUSTER.maximumMb.name]: "16777216",
    [CLUSTER.maximumVcores.name]: "4096",
    [CLUSTER.maximumPriority.name]: "100",
    [CLUSTER.nodeExpiry.name]: "45000",
    [CLUSTER.masterExpiry.name]: "60000",
    [CLUSTER.headOfLineBlocking.name]: "false",
    [PREEMPTION.enabled.name]: "true",
    [PREEMPTION.interval.name]: "1000",
    [PREEMPTION.wait.name]: "5000",
    [PREEMPTION.perRound.name]: "1",
    [PREEMPTION.naturalTermination.name]: "1",
  },
};

/** Whether a configuration began as `SMALL_POOL`, judged by its still having more than half of those settings. */
export function hasPoolDefaults({ properties }: ConfigSource): boolean {
  const settings = Object.entries(SMALL_POOL.properties);
  return settings.filter(([name, value]) => properties[name] === value).length > settings.length / 2;
}
