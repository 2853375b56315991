import { isIP } from "node:net";
import type { ConfigSource } from "../engine/config.ts";
import { type Fields, PLUGIN_FIELDS, requireKnown } from "../engine/host.ts";
import type { Plugins } from "../engine/mod.ts";
import { systemClock } from "../sdk/clock.ts";
import { createHandler } from "./handler.ts";
import { HeapTrimmer } from "./heap_trimmer.ts";
import { listen } from "./http/listen.ts";
import { hostNames } from "./http/origin.ts";
import { QUOTAS } from "./http/throttle.ts";
import { jsonLog, type Log } from "./log.ts";
import { SharedTimers } from "./shared_timers.ts";
import { openKv, openStorage, Store, type StoreLimits } from "./store/mod.ts";
import { isSameConfig } from "./views/config.ts";

/** How to run a server. Plug-ins come from here alone: a configuration can only name them. */
export interface ServerOptions extends Plugins {
  /** 8088 by default; 0 picks a free one. */
  readonly port?: number;
  /** The address to listen on; `127.0.0.1` by default. */
  readonly host?: string;
  /** Names that clients reach it by, besides `localhost` and addresses. `*.example.com` stands for all below it. */
  readonly allowedHosts?: readonly string[];
  /** A database file, `:memory:`, or the URL of a `denokv` server. By default, the database that Deno provides. */
  readonly kv?: string;
  /**
   * Where the bytes of files and logs go: a folder, or `s3://BUCKET/PREFIX` with AWS's variables in the environment. By
   * default they go to the database, with lower limits.
   */
  readonly storage?: string;
  /** The administrator's secret. Without one, token authentication lets nobody in. */
  readonly adminToken?: string;
  /** `simple` trusts `user.name`, as Hadoop does: for loopback or a closed network. `token` by default. */
  readonly auth?: "token" | "simple";
  /** The first configuration of an empty database. By default, one that suits a small pool. */
  readonly config?: ConfigSource;
  /** Requests a second from one user, one user's tasks or one node; 2,000 by default. */
  readonly requestsPerSecond?: number;
  /** How much the store keeps, and for how long. */
  readonly limits?: Partial<StoreLimits>;
  /** By default, lines of JSON on standard error. */
  readonly log?: Log;
}

const OPTIONS: Fields<ServerOptions> = {
  port: true,
  host: true,
  allowedHosts: true,
  kv: true,
  storage: true,
  adminToken: true,
  auth: true,
  config: true,
  requestsPerSecond: true,
  limits: true,
  log: true,
  ...PLUGIN_FIELDS,
};

/** A running server. */
export interface Server extends AsyncDisposable {
  /** Where a client on this machine reaches it. */
  readonly url: string;
  /** Answers the requests under way, ends waiting polls and closes the database, within five seconds. */
  close(): Promise<void>;
}

/**
 * Opens the database and serves the API, Hadoop's REST API and the dashboard.
 *
 * ```ts
 * import { serve } from "@heddle/heddle/server";
 *
 * await using server = await serve({ port: 0, kv: ":memory:", adminToken: crypto.randomUUID() });
 * console.log(server.url);
 * ```
 */
export async function serve(options: ServerOptions = {}): Promise<Server> {
  requireKnown("the server's options", options, OPTIONS);
  const {
    host = "127.0.0.1",
    port = 8088,
    allowedHosts = [],
    kv: kvAddress,
    storage: storageAddress,
    adminToken,
    auth,
    config,
    requestsPerSecond,
    limits,
    log = jsonLog,
    ...plugins
  } = options;
  const hosts = hostNames([...allowedHosts, ...isIP(host) ? [] : [host]]);
  const quotas = requestsPerSecond === undefined ? {} : Object.fromEntries(
    (["user", "tasks", "node"] as const).map((name) => [name, { ...QUOTAS[name], requestsPerSecond }]),
  );
  const timers = new SharedTimers(systemClock);
  const { clock } = timers;
  const cleanUps: (() => void | Promise<void>)[] = [() => timers.close()];
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> =>
    closed ??= (async () => {
      for (const cleanUp of cleanUps.toReversed()) await cleanUp();
    })();
  try {
    const storage = await openStorage(storageAddress);
    const kv = await openKv(kvAddress);
    cleanUps.push(() => kv.close());
    const storeLog = (level: "info" | "warn" | "error", message: string): void => log({ level, message });
    const store = await Store.open({ kv, storage, clock, seed: config, plugins, limits, log: storeLog });
    cleanUps.push(() => store.close());
    const trimmer = new HeapTrimmer(clock);
    store.subscribe(() => trimmer.look());
    if (config && store.peek(({ configuration }) => !isSameConfig(configuration.current, config))) {
      log({
        level: "warn",
        message: "The given configuration is not used: the database has one. Use `heddle config apply`",
      });
    }
    const handler = createHandler({ store, adminToken, auth, hosts, quotas, clock, log });
    cleanUps.push(handler.close);
    const { url, stop } = listen(handler, host, port, { clock, log });
    cleanUps.push(stop);
    return { url, close, [Symbol.asyncDispose]: close };
  } catch (error) {
    await close();
    throw error;
  }
}
