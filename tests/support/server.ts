/** A real server in the test's process, on a free loopback port and an in-memory database. */
import { SMALL_POOL } from "../../engine/config/defaults.ts";
import { API_PREFIX, ROUTES } from "../../protocol/routes.ts";
import { createHandler } from "../../server/handler.ts";
import { listen } from "../../server/http/listen.ts";
import { openKv, Store } from "../../server/store/mod.ts";

export const ADMIN_TOKEN = "test-admin-token-0123456789";

/** A refusal by the server. */
export class CallError extends Error {
  constructor(status, error) {
    super(error.message);
    Object.assign(this, error, { status });
  }
}

/** A request for a route of `ROUTES`. A `token` of null sends none. */
export function requestFor(url, name, { params = {}, query = {}, body, token = ADMIN_TOKEN, headers, signal } = {}) {
  const { method, path } = ROUTES[name];
  const target = new URL(url + API_PREFIX + path.replace(/:(\w+)/g, (_, key) => encodeURIComponent(params[key])));
  for (const [key, value] of Object.entries(query)) if (value !== undefined) target.searchParams.set(key, value);
  const raw = body === undefined || typeof body === "string" || body instanceof Uint8Array ||
    body instanceof ReadableStream;
  return new Request(target, {
    method,
    headers: { ...token && { authorization: `Bearer ${token}` }, ...headers },
    body: raw ? body : JSON.stringify(body),
    signal,
  });
}

/** `request` gives the Response; `call` gives its JSON or text, or throws a CallError. */
export function callsTo(url, send = fetch) {
  const request = (name, options) => send(requestFor(url, name, options));
  async function call(name, options) {
    const response = await request(name, options);
    const json = response.headers.get("content-type")?.startsWith("application/json");
    const reply = json ? await response.json() : await response.text();
    if (!response.ok) throw new CallError(response.status, reply.error);
    return reply;
  }
  return { request, call, tokenFor: async (scope) => (await call("createToken", { body: scope })).token };
}

/**
 * Options: `config` (properties, on top of the small pool's), `source` (a whole ConfigSource instead), `auth`, `clock`,
 * `plugins`, `limits` and `storage` (the store's), `quotas`, `hosts`, `adminToken`, `port`, and `kv` (an open Kv that the test owns,
 * to restart on or to share). A fault that the server logs fails the test at `close`, unless `faults` is emptied.
 */
export async function startTestServer(options = {}) {
  const { config, source, clock, plugins, limits, port = 0, adminToken = ADMIN_TOKEN } = options;
  const kv = options.kv ?? await openKv(":memory:");
  const seed = source ?? { ...SMALL_POOL, properties: { ...SMALL_POOL.properties, ...config } };
  const logs = [];
  const faults = [];
  const log = (entry) => {
    logs.push(entry);
    if (entry.message === "A request failed") faults.push(entry);
  };
  const store = await Store.open({
    kv,
    storage: options.storage,
    seed,
    clock,
    plugins,
    limits,
    log: (level, message) => log({ level, message }),
  });
  const handler = createHandler({ ...options, store, adminToken, log });
  const { url, stop } = listen(handler, "127.0.0.1", port);
  let closed;
  const close = () =>
    closed ??= (async () => {
      await stop();
      await store.close();
      if (!options.kv) kv.close();
      if (faults.length > 0) throw new Error(`The server failed on ${faults[0].route}: ${faults[0].cause}`);
    })();
  return { url, adminToken, store, handler, logs, faults, ...callsTo(url), close, [Symbol.asyncDispose]: close };
}
