import { type ChangeSet, isChangeOf, KINDS } from "../../engine/host.ts";
import { auditEntryIn } from "../auth/audit.ts";
import type { Log } from "../log.ts";

/** Logs what an operator would want to hear of: audited deeds, and nodes in trouble. */
export function logCommit(changes: ChangeSet, log: Log): void {
  for (const change of changes) {
    if (isChangeOf(change, KINDS.node)) {
      const { key: node, before, after } = change;
      if (!after || after.state === before?.state || !["LOST", "UNHEALTHY"].includes(after.state)) continue;
      log({ level: "warn", message: "A node is out of use", node, state: after.state, report: after.healthReport });
      continue;
    }
    const entry = auditEntryIn(change);
    if (!entry) continue;
    const { actor, token, action, target, detail } = entry;
    log({ level: "info", message: "Audit", actor, tokenId: token, action, target, detail });
  }
}
