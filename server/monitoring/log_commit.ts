import type { ChangeSet } from "../../engine/records/changes.ts";
import type { NodeRecord } from "../../engine/records/records.ts";
import type { AuditEntry } from "../../protocol/tokens.ts";
import { isAuditKind } from "../auth/audit.ts";
import type { Log } from "../log.ts";

/** Logs what an operator would want to hear of: audited deeds, and nodes in trouble. */
export function logCommit(changes: ChangeSet, log: Log): void {
  for (const { kind, key, before, after } of changes) {
    if (kind === "node") {
      const node = after as NodeRecord | undefined;
      if (
        node && node.state !== (before as NodeRecord | undefined)?.state && ["LOST", "UNHEALTHY"].includes(node.state)
      ) {
        log({
          level: "warn",
          message: "A node is out of use",
          node: key,
          state: node.state,
          report: node.healthReport,
        });
      }
    } else if (after && isAuditKind(kind)) {
      const { actor, token, action, target, detail } = after as AuditEntry;
      log({ level: "info", message: "Audit", actor, tokenId: token, action, target, detail });
    }
  }
}
