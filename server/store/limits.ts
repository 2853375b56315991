/** How much the store keeps, and for how long. */
export interface StoreLimits {
  /** The largest file or output. */
  readonly fileBytes: number;
  /** All files and outputs of one owner. */
  readonly ownerFileBytes: number;
  /** All files and outputs. */
  readonly totalFileBytes: number;
  /** How long an upload is kept although no application names it. */
  readonly uploadLifetimeMs: number;
  /** How much of each application's output is kept; the oldest goes first. */
  readonly logBytes: number;
  /** How long an ended application stays in memory before it moves to the archive. */
  readonly lingerMs: number;
  /** How many may do so at once. */
  readonly lingeringApplications: number;
  /** How many applications the archive keeps. */
  readonly archivedApplications: number;
  /** How long it keeps them. */
  readonly archiveLifetimeMs: number;
  /** The logs and outputs of all archived applications; the oldest go first. */
  readonly archivedBlobBytes: number;
  /** How far the log grows, at least, before a snapshot is taken. */
  readonly snapshotAfterBytes: number;
  /** How many requests may wait for their batch. */
  readonly waitingRequests: number;
}

const MIB = 2 ** 20;
const HOUR_MS = 3_600_000;

export const DEFAULT_LIMITS: StoreLimits = {
  fileBytes: 64 * MIB,
  ownerFileBytes: 2048 * MIB,
  totalFileBytes: 8192 * MIB,
  uploadLifetimeMs: HOUR_MS,
  logBytes: 64 * MIB,
  lingerMs: 60_000,
  lingeringApplications: 1_000,
  archivedApplications: 10_000,
  archiveLifetimeMs: 30 * 24 * HOUR_MS,
  archivedBlobBytes: 1024 * MIB,
  snapshotAfterBytes: MIB,
  waitingRequests: 50_000,
};
