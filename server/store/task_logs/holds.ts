/** How far an application's followers have read, so that its log drops nothing from under them. */
import { Refusal } from "../../../engine/host.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import { StoreUnavailable } from "../errors.ts";
import { decodeIfIntact, encode } from "../kv/format.ts";
import type { ResultContext } from "../result_context.ts";
import { holdsKey } from "./records.ts";

interface Hold {
  readonly follower: string;
  readonly cursor: number;
  /** On the service clock, so that a follower is not dropped for the server's absence. */
  readonly untilMs: number;
}

const MAX_HOLDS = 100;
const MAX_TRIES = 10;

async function readHolds(context: ResultContext, app: number): Promise<{ holds: Hold[]; versionstamp: string | null }> {
  const [item] = await context.database.get(holdsKey(app));
  const holds = (item && decodeIfIntact<Hold[]>(item)) ?? [];
  return {
    holds: holds.filter(({ untilMs }) => untilMs > context.serviceMs()),
    versionstamp: item?.versionstamp ?? null,
  };
}

/** Infinity where nobody follows. */
export async function slowestCursor(context: ResultContext, app: number): Promise<number> {
  return Math.min(...(await readHolds(context, app)).holds.map(({ cursor }) => cursor));
}

/** Without a cursor, ends the hold. A late copy of an earlier call does not move it back. */
export async function putHold(context: ResultContext, app: number, follower: string, cursor?: number): Promise<void> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const { holds, versionstamp } = await readHolds(context, app);
    const own = holds.find((hold) => hold.follower === follower);
    const kept = holds.filter((hold) => hold !== own);
    if (cursor !== undefined) {
      kept.push({
        follower,
        cursor: Math.max(cursor, own?.cursor ?? 0),
        untilMs: context.serviceMs() + LIMITS.logHoldMs,
      });
    }
    if (kept.length > MAX_HOLDS) {
      throw new Refusal("limit-exceeded", `Cannot hold the log: it has ${MAX_HOLDS} followers already`);
    }
    if (await context.database.swap(holdsKey(app), versionstamp, encode(kept)) !== null) return;
  }
  throw new StoreUnavailable("Cannot hold the log: other followers keep writing their holds");
}
