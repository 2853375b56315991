import { type Change, defineTable, type HostedEngine, isChangeOf } from "../../engine/host.ts";
import type { AuditEntry } from "../../protocol/tokens.ts";
import type { Caller } from "./caller.ts";

/** What administrators change is kept apart from what any user can do, so that a user cannot push it out. */
const AUDIT_ENTRIES_KEPT = 5000;
const DETAIL_LENGTH = 500;

/** Each trail is a ring, keyed by the place in it. */
const TRAILS = {
  audit: defineTable<number, AuditEntry>("audit"),
  userAudit: defineTable<number, AuditEntry>("userAudit"),
};
type Trail = keyof typeof TRAILS;

/** How many entries each trail has ever had. */
const AUDIT_COUNTS = defineTable<0, Readonly<Record<Trail, number>>>("auditCount");

/** Adds to the audit trail, in the same commit as the deed. `action` reads like `application.kill`. */
export function recordAudit(engine: HostedEngine, caller: Caller, action: string, target: string, detail = ""): void {
  const trail: Trail = caller.kind === "admin" || caller.kind === "join" ? "audit" : "userAudit";
  const counters = engine.table(AUDIT_COUNTS);
  const counts = counters.get(0) ?? { audit: 0, userAudit: 0 };
  counters.put(0, { ...counts, [trail]: counts[trail] + 1 });
  engine.table(TRAILS[trail]).put(counts[trail] % AUDIT_ENTRIES_KEPT, {
    id: counts.audit + counts.userAudit + 1,
    at: engine.wallMs,
    actor: caller.name,
    ...(caller.tokenId && { token: caller.tokenId }),
    action,
    target,
    detail: detail.slice(0, DETAIL_LENGTH),
  });
}

/** The entry that a change adds to either trail, if it does. */
export function auditEntryIn(change: Change): AuditEntry | undefined {
  return isChangeOf(change, TRAILS.audit) || isChangeOf(change, TRAILS.userAudit) ? change.after : undefined;
}

/** Newest first. */
export function auditEntries(engine: HostedEngine): AuditEntry[] {
  return Object.values(TRAILS).flatMap((trail) => [...engine.table(trail).values()]).sort((a, b) => b.id - a.id);
}
