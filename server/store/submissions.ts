import { createHash } from "node:crypto";
import type { Core } from "../../engine/core.ts";

interface SubmissionRecord {
  readonly key: string;
  readonly app: number;
  readonly submittedMs: number;
}

const KIND = "submission";
/** However little the archive keeps, a key lasts this long, unless there are more than `SPARE_KEYS` such keys. */
const LEAST_LIFETIME_MS = 3_600_000;
const SPARE_KEYS = 2_000;

/** Calls `submit` unless this user has used `key` before, and returns the application's id either way. */
export function submitOnce(core: Core, user: string, key: string | undefined, submit: () => number): number {
  if (key === undefined) return submit();
  const digest = createHash("sha256").update(JSON.stringify([user, key])).digest("base64url").slice(0, 22);
  const table = core.table<SubmissionRecord>(KIND);
  const earlier = table.get(digest);
  if (earlier) return earlier.app;
  const app = submit();
  table.put(digest, { key: digest, app, submittedMs: core.state.nowMs });
  return app;
}

/** Deletes the keys of applications that nobody remembers. */
export function expireSubmissionKeys(core: Core, isKept: (app: number) => boolean): void {
  const table = core.table<SubmissionRecord>(KIND);
  const spare = Array.from(table.values()).filter(({ app }) => !isKept(app)).sort((a, b) => b.app - a.app);
  for (const [rank, { key, submittedMs }] of spare.entries()) {
    if (rank >= SPARE_KEYS || core.state.nowMs - submittedMs >= LEAST_LIFETIME_MS) table.delete(key);
  }
}
