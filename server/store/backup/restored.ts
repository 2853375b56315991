/** A restored store has lost whatever happened after its backup, while agents and clients still remember it. */
import { shutdownNode } from "../../../engine/commands/nodes.ts";
import type { Core } from "../../../engine/core/core.ts";
import { isPresent } from "../../../engine/records/states.ts";
import type { Entry } from "../../../engine/records/changes.ts";

const KIND = "restored";
/** Ids given out after the backup must not be given out again. */
const SKIPPED_APPLICATIONS = 1_000_000;
const SKIPPED_IDS = 1_000_000_000;

/** The record that a backup adds to the state. */
export const RESTORED: Entry = [KIND, 0, {}];

/** In the first batch on a restored store, has every agent register again and drop the containers that it runs. */
export function resumeAfterRestore(core: Core): void {
  const marks = core.table(KIND);
  if (marks.size === 0) return;
  marks.delete(0);
  const { state } = core;
  const cluster = state.clusters.get(0)!;
  const nextApplication = cluster.nextApplication + SKIPPED_APPLICATIONS;
  state.clusters.put(0, { ...cluster, nextApplication, nextId: cluster.nextId + SKIPPED_IDS });
  for (const { record } of Array.from(state.nodes.values())) {
    if (isPresent(record.state)) shutdownNode(state, record.id);
  }
}
