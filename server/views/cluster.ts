import type { HostedEngine } from "../../engine/host.ts";
import type { ClusterInfo } from "../../protocol/cluster.ts";
import { VERSION } from "../../protocol/version.ts";

export function clusterInfo(engine: HostedEngine): ClusterInfo {
  const { scheduler, resourceTypes } = engine.config;
  const { total, used, nodes, applications, runningContainers, pendingContainers } = engine.pool.report();
  return {
    id: engine.clusterId,
    version: VERSION,
    scheduler,
    configVersion: engine.configuration.current.version,
    resourceTypes: resourceTypes.map(({ name, units }) => ({ name, units })),
    total: engine.pool.toSize(total),
    used: engine.pool.toSize(used),
    nodes,
    applications,
    runningContainers,
    pendingContainers,
  };
}
