import { createHash } from "node:crypto";
import { defineTable, type HostedEngine, Refusal } from "../../../engine/host.ts";
import { ARCHIVE_INDEX } from "./archive.ts";

interface SubmissionRecord {
  readonly key: string;
  readonly app: number;
  readonly submittedMs: number;
}

/** Keyed by a digest of the user and the key that came with the submission. */
const SUBMISSIONS = defineTable<string, SubmissionRecord>("submission");

/** A key whose application has left the archive still lasts this long, among the newest `MAX_ORPHAN_KEYS`. */
const MIN_LIFETIME_MS = 3_600_000;
const MAX_ORPHAN_KEYS = 2_000;

/** Each has an index row in memory, and none is dropped within its results' lifetime. */
const MAX_WITH_RESULTS = 200_000;

/** Refusing a job is kinder than running it and losing what it prints. */
function requireRoomForResults(engine: HostedEngine): void {
  const index = engine.table(ARCHIVE_INDEX);
  if (index.size < MAX_WITH_RESULTS) return;
  if (Array.from(index.values()).filter(({ blobBytes }) => blobBytes > 0).length < MAX_WITH_RESULTS) return;
  const cause = `the pool keeps the results of ${MAX_WITH_RESULTS} already; purge some, or lower --keep-results`;
  throw new Refusal("limit-exceeded", `Cannot take another application: ${cause}`);
}

/** Calls `submit` unless this user has used `key` before, and returns the application's id either way. */
export function submitOnce(engine: HostedEngine, user: string, key: string | undefined, submit: () => number): number {
  const admit = (): number => {
    requireRoomForResults(engine);
    return submit();
  };
  if (key === undefined) return admit();
  const digest = createHash("sha256").update(JSON.stringify([user, key])).digest("base64url").slice(0, 22);
  const table = engine.table(SUBMISSIONS);
  const earlier = table.get(digest);
  if (earlier) return earlier.app;
  const app = admit();
  table.put(digest, { key: digest, app, submittedMs: engine.nowMs });
  return app;
}

/** Deletes the keys of applications that are neither in memory nor in the archive. */
export function expireSubmissionKeys(engine: HostedEngine, isKept: (app: number) => boolean): void {
  const table = engine.table(SUBMISSIONS);
  const orphans = Array.from(table.values()).filter(({ app }) => !isKept(app)).sort((a, b) => b.app - a.app);
  for (const [rank, { key, submittedMs }] of orphans.entries()) {
    if (rank >= MAX_ORPHAN_KEYS || engine.nowMs - submittedMs >= MIN_LIFETIME_MS) table.delete(key);
  }
}
