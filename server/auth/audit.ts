import type { Core } from "../../engine/core/core.ts";
import type { AuditEntry } from "../../protocol/tokens.ts";
import type { Caller } from "./caller.ts";

/** What administrators change is kept apart from what any user can do, so that a user cannot push it out. */
const AUDIT_ENTRIES_KEPT = 5000;
const DETAIL_LENGTH = 500;

type Trail = "audit" | "userAudit";
const TRAILS: readonly Trail[] = ["audit", "userAudit"];
type Counts = { readonly [trail in Trail]: number };

/** Adds to the audit trail, in the same commit as the deed. `action` reads like `application.kill`. */
export function recordAudit(core: Core, caller: Caller, action: string, target: string, detail = ""): void {
  const trail: Trail = caller.kind === "admin" || caller.kind === "join" ? "audit" : "userAudit";
  const counters = core.table<Counts>("auditCount");
  const counts = counters.get(0) ?? { audit: 0, userAudit: 0 };
  counters.put(0, { ...counts, [trail]: counts[trail] + 1 });
  core.table<AuditEntry>(trail).put(counts[trail] % AUDIT_ENTRIES_KEPT, {
    id: counts.audit + counts.userAudit + 1,
    at: core.state.wallMs,
    actor: caller.name,
    ...(caller.tokenId && { token: caller.tokenId }),
    action,
    target,
    detail: detail.slice(0, DETAIL_LENGTH),
  });
}

export function isAuditKind(kind: string): boolean {
  return TRAILS.includes(kind as Trail);
}

/** Newest first. */
export function auditEntries(core: Core): AuditEntry[] {
  return TRAILS.flatMap((trail) => [...core.table<AuditEntry>(trail).values()]).sort((a, b) => b.id - a.id);
}
