import {
  type Change,
  type ChangeSet,
  formatApplicationId,
  formatContainerId,
  isChangeOf,
  isLive,
  KINDS,
} from "../../engine/host.ts";
import type { ClusterEvent } from "../../protocol/cluster.ts";

const APPLICATION_FIELDS = ["state", "queue", "priority", "progress", "finalStatus"] as const;
const NODE_FIELDS = ["state", "label", "attributes", "size", "healthReport"] as const;

function differs<T>(before: T | undefined, after: T, fields: readonly (keyof T)[]): boolean {
  return !before ||
    fields.some((field) =>
      before[field] !== after[field] && JSON.stringify(before[field]) !== JSON.stringify(after[field])
    );
}

function eventOf(change: Change, cluster: number): ClusterEvent | undefined {
  if (isChangeOf(change, KINDS.node)) {
    const { key, before, after } = change;
    if (!after || differs(before, after, NODE_FIELDS)) {
      return { type: "node", node: key, state: after?.state ?? "REMOVED" };
    }
  } else if (isChangeOf(change, KINDS.application)) {
    if (!change.after || !differs(change.before, change.after, APPLICATION_FIELDS)) return undefined;
    const { id, name, user, queue, state, finalStatus, progress } = change.after;
    const application = formatApplicationId(cluster, id);
    return { type: "application", application, name, user, queue, state, finalStatus, progress };
  } else if (isChangeOf(change, KINDS.victim)) {
    const { before, after: victim } = change;
    if (before || !victim) return undefined;
    const container = formatContainerId(cluster, { ...victim, id: victim.container });
    return { type: "preemption", container, forApplication: formatApplicationId(cluster, victim.forApp) };
  } else if (isChangeOf(change, KINDS.config) && change.after) {
    return { type: "config", version: change.after.version };
  }
}

/** The events of one commit. They depend on its records alone, so every instance numbers them alike. */
export function eventsOf(changes: ChangeSet, cluster: number): ClusterEvent[] {
  const events: ClusterEvent[] = [];
  const containers = new Map<number, { granted: number; ended: number }>();
  for (const change of changes) {
    if (!isChangeOf(change, KINDS.container)) {
      const event = eventOf(change, cluster);
      if (event) events.push(event);
      continue;
    }
    const { before, after } = change;
    if (!after) continue;
    const ended = !isLive(after.state) && (!before || isLive(before.state));
    if (before && !ended) continue;
    const counts = containers.get(after.app) ?? { granted: 0, ended: 0 };
    containers.set(after.app, counts);
    if (!before) counts.granted++;
    if (ended) counts.ended++;
  }
  for (const [app, counts] of containers) {
    events.push({ type: "containers", application: formatApplicationId(cluster, app), ...counts });
  }
  return events;
}
