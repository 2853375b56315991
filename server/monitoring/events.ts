import { formatApplicationId, formatContainerId } from "../../engine/values/ids.ts";
import { isLive } from "../../engine/records/states.ts";
import type { ChangeSet } from "../../engine/records/changes.ts";
import type {
  ApplicationRecord,
  ConfigRecord,
  ContainerRecord,
  NodeRecord,
  VictimRecord,
} from "../../engine/records/records.ts";
import type { ClusterEvent } from "../../protocol/cluster.ts";

const APPLICATION_FIELDS = ["state", "queue", "priority", "progress", "finalStatus"] as const;
const NODE_FIELDS = ["state", "label", "attributes", "size", "healthReport"] as const;

function differs<T>(before: object | undefined, after: T, fields: readonly (keyof T)[]): boolean {
  return !before || fields.some((field) => {
    const old = (before as T)[field];
    return old !== after[field] && JSON.stringify(old) !== JSON.stringify(after[field]);
  });
}

/** The events of one commit. They depend on its records alone, so every instance numbers them alike. */
export function eventsOf(changes: ChangeSet, cluster: number): ClusterEvent[] {
  const events: ClusterEvent[] = [];
  const containers = new Map<number, { granted: number; ended: number }>();
  for (const { kind, key, before, after } of changes) {
    if (kind === "node") {
      const node = after as NodeRecord | undefined;
      if (node && !differs(before, node, NODE_FIELDS)) continue;
      events.push({ type: "node", node: key as string, state: node?.state ?? "REMOVED" });
    } else if (after === undefined) continue;
    else if (kind === "container") {
      const { app, state } = after as ContainerRecord;
      const ended = !isLive(state) && (!before || isLive((before as ContainerRecord).state));
      if (before && !ended) continue;
      const counts = containers.get(app) ?? { granted: 0, ended: 0 };
      containers.set(app, counts);
      if (!before) counts.granted++;
      if (ended) counts.ended++;
    } else if (kind === "application" && differs(before, after as ApplicationRecord, APPLICATION_FIELDS)) {
      const { id, name, user, queue, state, finalStatus, progress } = after as ApplicationRecord;
      const application = formatApplicationId(cluster, id);
      events.push({ type: "application", application, name, user, queue, state, finalStatus, progress });
    } else if (kind === "victim" && !before) {
      const victim = after as VictimRecord;
      const container = formatContainerId(cluster, { ...victim, id: victim.container });
      events.push({ type: "preemption", container, forApplication: formatApplicationId(cluster, victim.forApp) });
    } else if (kind === "config") events.push({ type: "config", version: (after as ConfigRecord).version });
  }
  for (const [app, counts] of containers) {
    events.push({ type: "containers", application: formatApplicationId(cluster, app), ...counts });
  }
  return events;
}
