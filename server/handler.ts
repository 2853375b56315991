/** One instance of the server, as a function from request to response. It opens no port and reads no environment. */
import { randomBytes } from "node:crypto";
import { isChangeOf, KINDS } from "../engine/host.ts";
import { hashOfToken } from "../protocol/container_token.ts";
import { type Clock, systemClock } from "../sdk/clock.ts";
import { createApplication } from "./http/application.ts";
import { hostNames } from "./http/origin.ts";
import { QUOTAS, type Quotas, Throttle } from "./http/throttle.ts";
import { jsonLog, type Log } from "./log.ts";
import { Counters } from "./monitoring/counters.ts";
import { logCommit } from "./monitoring/log_commit.ts";
import { allRoutes } from "./routes/mod.ts";
import type { Services } from "./services.ts";
import type { Store } from "./store/mod.ts";
import { SyncPace } from "./sync_pace.ts";
import { Trials } from "./trials.ts";

export interface HandlerOptions {
  /** The caller opens it, and closes it after the handler. */
  readonly store: Store;
  readonly adminToken?: string;
  readonly auth?: "token" | "simple";
  /** Names that the server goes by, besides `localhost` and addresses. */
  readonly hosts?: readonly string[];
  readonly quotas?: Partial<Quotas>;
  readonly syncsPerSecond?: number;
  readonly clock?: Clock;
  readonly randomBytes?: (length: number) => Uint8Array;
  readonly log?: Log;
}

export interface Handler {
  /** `address` is the client's; callers without a known token share their address's quota. */
  fetch(request: Request, address?: string): Promise<Response>;
  /** Ends waiting polls and streams. Requests are still answered. */
  close(): void;
}

export function createHandler(options: HandlerOptions): Handler {
  const { store, adminToken, clock = systemClock } = options;
  const closing = new AbortController();
  const services: Services = {
    store,
    clock,
    randomBytes: options.randomBytes ?? randomBytes,
    log: options.log ?? jsonLog,
    auth: options.auth ?? "token",
    adminHash: adminToken ? hashOfToken(adminToken) : undefined,
    startedAt: clock.wallMs(),
    closing: closing.signal,
    usageOf: new Map(),
    outputCounts: new Map(),
    counters: new Counters(),
    trials: new Trials(),
    syncPace: new SyncPace(clock, options.syncsPerSecond),
  };
  const throttle = new Throttle(clock, { ...QUOTAS, ...options.quotas });
  const answer = createApplication({ services, throttle, hosts: hostNames(options.hosts ?? []) }, allRoutes);
  const unsubscribe = store.subscribe(({ changes }, engine) => {
    services.counters.countChanges(changes, engine);
    logCommit(changes, services.log);
    for (const change of changes) {
      if (change.after) continue;
      if (isChangeOf(change, KINDS.node)) services.usageOf.delete(change.key);
      else if (isChangeOf(change, KINDS.application)) services.outputCounts.delete(change.key);
    }
  });
  return {
    fetch: answer,
    close(): void {
      closing.abort();
      unsubscribe();
      services.syncPace.close();
      store.releasePolls();
    },
  };
}
