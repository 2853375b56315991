import type { Core } from "../../../../engine/core/core.ts";
import { formatContainerId } from "../../../../engine/values/ids.ts";
import { addTimes, zeros } from "../../../../engine/values/resources.ts";
import type { Container, Hold } from "../../../../engine/state/entities/entities.ts";
import { grantedSince, recentGrants } from "./recent_grants.ts";
import { Resources } from "./resources.ts";

const NONE = "N/A";

/** The newest of the things that have a time. */
function latest<T>(items: Iterable<T>, timeOf: (item: T) => number | undefined): { at: number; items: T[] } {
  let found = { at: 0, items: [] as T[] };
  for (const item of items) {
    const at = timeOf(item);
    if (at === undefined || at < found.at) continue;
    if (at > found.at) found = { at, items: [] };
    found.items.push(item);
  }
  return found;
}

/** The scheduler's last deeds, as far as the containers and holds in memory show them. */
export function schedulerHealth({ state }: Core): object {
  const resources = Resources.of(state.config);
  const [newest] = recentGrants(state);
  const granted = newest ? grantedSince(state, newest.record.grantedMs) : [];
  const over = [...state.applications.values()].flatMap(({ ended }) => ended.size > 0 ? [...ended] : []);
  const ended = latest(over, ({ record }) => record.endedAt);
  const victims = latest(state.victims.values(), ({ killedAt }) => killedAt);
  const held = latest(state.holds.values(), ({ record }) => record.sinceMs);
  const deed = (operation: string, node = NONE, queue = NONE, container?: Parameters<typeof formatContainerId>[1]) => (
    { operation, nodeId: node, containerId: container ? formatContainerId(state.clusterId, container) : NONE, queue }
  );
  const lastOf = (operation: string, [last]: readonly (Container | undefined)[]): object =>
    deed(operation, last?.record.node, last?.app.record.queue, last?.record);
  const details = (operation: string, items: readonly (Container | Hold)[]): object => {
    const sum = zeros(resources.types.length);
    for (const { ask } of items) addTimes(sum, ask.size, 1);
    return { operation, count: items.length, resources: resources.info(sum) };
  };
  const [victim, hold] = [victims.items.at(0), held.items.at(0)];
  return {
    lastrun: state.wallMs,
    operationsInfo: [
      lastOf("last-allocation", granted),
      lastOf("last-release", ended.items),
      deed("last-preemption", victim?.node, victim?.queue, victim && { ...victim, id: victim.container }),
      deed("last-reservation", hold?.record.node, hold?.ask.app.record.queue),
    ],
    lastRunDetails: [
      details("releases", ended.items),
      details("allocations", granted),
      details("reservations", held.items),
    ],
  };
}
