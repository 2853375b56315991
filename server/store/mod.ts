/** The state that all instances share, in Deno KV. docs/storage.md describes it. */
export { type Archive, type ArchivedRecord, archiveIndex } from "./archive.ts";
export { type EndedApplication, endedApplication, type EndedSummary } from "./ended_application.ts";
export { type Logger, StoreDamaged, StoreUnavailable } from "./errors.ts";
export type { Commit, CommitListener } from "./feed.ts";
export type { StoredFile } from "./file_quota.ts";
export { fileId, type FileOptions, type Files } from "./files.ts";
export { type Item, type Key, type Kv, openKv, type Operation, type Range } from "./kv.ts";
export { DEFAULT_LIMITS, type StoreLimits } from "./limits.ts";
export type { LogPiece } from "./log_segment.ts";
export type { LogReadOptions, Logs, LogStretch } from "./logs.ts";
export type { Poll, StoreOptions, StoreStatus } from "./options.ts";
export type { Topic } from "./parked_polls.ts";
export { Store } from "./store.ts";
export { submitOnce } from "./submissions.ts";
