/** Applications live in memory, so one user's commands, environments and asks may take only so much of it. */
import type { HostedEngine } from "../engine/host.ts";
import { LIMITS } from "../protocol/limits.ts";
import { Failure } from "./http/failure.ts";

/** What a record takes beyond what its request said. */
export const RECORD_BYTES = 300;

/** By user: the last count plus all that was added since. Only when that passes the limit is it counted again. */
const estimates = new WeakMap<HostedEngine, Map<string, number>>();

export function requireRoom(engine: HostedEngine, user: string, moreBytes: number): void {
  if (moreBytes === 0) return;
  const byUser = estimates.get(engine) ?? new Map<string, number>();
  estimates.set(engine, byUser);
  let bytes = byUser.get(user) ?? Infinity;
  if (bytes + moreBytes > LIMITS.storedBytesPerUser) bytes = engine.applications.storedBytes(user);
  if (bytes + moreBytes > LIMITS.storedBytesPerUser) {
    const cause = `the commands and asks of ${user}'s applications would pass ${LIMITS.storedBytesPerUser} bytes`;
    throw new Failure("limit-exceeded", `Cannot take more: ${cause}. Send large data as files`);
  }
  if (byUser.size > 100_000) byUser.clear();
  byUser.set(user, bytes + moreBytes);
}
