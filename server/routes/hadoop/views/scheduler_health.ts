import {
  formatContainerId,
  type HostedEngine,
  type LatestOperations,
  type Operation,
} from "../../../../engine/host.ts";
import { resourcesOf } from "./resources.ts";

const NONE = "N/A";

/** The capacity scheduler's `health`. */
export function schedulerHealth(engine: HostedEngine): object {
  const resources = resourcesOf(engine.config);
  const { allocations, releases, reservations, preemption } = engine.pool.recentOperations();
  const info = (operation: string, last: Operation | undefined): object => ({
    operation,
    nodeId: last?.node ?? NONE,
    containerId: last?.container ? formatContainerId(engine.clusterId, last.container) : NONE,
    queue: last?.queue ?? NONE,
  });
  const details = (operation: string, latest: LatestOperations): object => (
    { operation, count: latest.count, resources: resources.info(latest.resources) }
  );
  return {
    lastrun: engine.wallMs,
    operationsInfo: [
      info("last-allocation", allocations.example),
      info("last-release", releases.example),
      info("last-preemption", preemption),
      info("last-reservation", reservations.example),
    ],
    lastRunDetails: [
      details("releases", releases),
      details("allocations", allocations),
      details("reservations", reservations),
    ],
  };
}
