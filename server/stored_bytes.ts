/** Applications live in memory, so one user's commands, environments and asks may take only so much of it. */
import type { Core } from "../engine/core/core.ts";
import type { Launch } from "../engine/values/inputs.ts";
import { LIMITS } from "../protocol/limits.ts";
import { Failure } from "./http/failure.ts";

/** What a record takes beyond what its request said. */
export const RECORD_BYTES = 300;

/** By user: the last count plus all that was added since. Only when that passes the limit is it counted again. */
const estimates = new WeakMap<Core, Map<string, number>>();

function count({ state }: Core, user: string): number {
  const launchBytes = new Map<Launch, number>();
  let bytes = 0;
  for (const app of state.applications.values()) {
    if (app.record.user !== user) continue;
    bytes += JSON.stringify(app.record).length;
    for (const ask of app.allAsks) bytes += JSON.stringify(ask.record).length;
    for (const { record: { launch } } of [...app.containers, ...app.ended]) {
      if (!launch) continue;
      if (!launchBytes.has(launch)) launchBytes.set(launch, JSON.stringify(launch).length);
      bytes += launchBytes.get(launch)!;
    }
  }
  return bytes;
}

export function requireRoom(core: Core, user: string, moreBytes: number): void {
  if (moreBytes === 0) return;
  const byUser = estimates.get(core) ?? new Map<string, number>();
  estimates.set(core, byUser);
  let bytes = byUser.get(user) ?? Infinity;
  if (bytes + moreBytes > LIMITS.storedBytesPerUser) bytes = count(core, user);
  if (bytes + moreBytes > LIMITS.storedBytesPerUser) {
    const cause = `the commands and asks of ${user}'s applications would pass ${LIMITS.storedBytesPerUser} bytes`;
    throw new Failure("limit-exceeded", `Cannot take more: ${cause}. Send large data as files`);
  }
  if (byUser.size > 100_000) byUser.clear();
  byUser.set(user, bytes + moreBytes);
}
