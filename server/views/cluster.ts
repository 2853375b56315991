import type { Core } from "../../engine/core/core.ts";
import { addTimes, zeros } from "../../engine/values/resources.ts";
import type { ApplicationState, NodeState } from "../../engine/records/records.ts";
import type { ClusterInfo } from "../../protocol/cluster.ts";
import { VERSION } from "../../protocol/version.ts";

export function clusterInfo({ state }: Core): ClusterInfo {
  const { scheduler, resourceTypes } = state.config;
  const [total, used] = [zeros(resourceTypes.length), zeros(resourceTypes.length)];
  const nodes: Partial<Record<NodeState, number>> = {};
  const applications: Partial<Record<ApplicationState, number>> = {};
  let pendingContainers = 0;
  for (const partition of state.partitions.values()) addTimes(total, partition.total, 1);
  for (const node of state.nodes.values()) {
    nodes[node.record.state] = (nodes[node.record.state] ?? 0) + 1;
    addTimes(used, node.used, 1);
  }
  for (const { record, pending } of state.applications.values()) {
    applications[record.state] = (applications[record.state] ?? 0) + 1;
    pendingContainers += pending;
  }
  return {
    id: state.clusterId,
    version: VERSION,
    scheduler,
    configVersion: state.configRecord.version,
    resourceTypes: resourceTypes.map(({ name, units }) => ({ name, units })),
    total: state.toSize(total),
    used: state.toSize(used),
    nodes,
    applications,
    runningContainers: state.queues.root.containers,
    pendingContainers,
  };
}
