import type { Core } from "../../engine/core.ts";
import type { ChangeSet } from "../../engine/state/changes.ts";
import type { NodeRecord } from "../../engine/state/records.ts";
import type { AuditEntry } from "../../protocol/tokens.ts";
import { isAuditKind } from "../auth/audit.ts";
import type { Log } from "../log.ts";

/** Logs what an operator would want to hear of: audited deeds, nodes in trouble, and faults of plug-ins. */
export function logCommit(changes: ChangeSet, core: Core, log: Log): void {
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
  for (const cause of core.takePluginFaults()) log({ level: "error", message: "A plug-in failed", cause });
}
