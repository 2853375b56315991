/** Deno sends even loopback through `http_proxy`, which would hand the proxy our token. Node and browsers do not. */
import { isLoopback, variable } from "./connection.ts";

export type Fetch = (input: string | Request, init?: RequestInit) => Promise<Response>;

interface HttpClient {
  close(): void;
}

/** The SDK is also compiled without Deno's types. */
interface DenoApi {
  createHttpClient(options: { proxy?: { url: string } }): HttpClient;
  readonly permissions: { querySync(permission: { name: "env"; variable: string }): { state: string } };
  readonly env: {
    get(name: string): string | undefined;
    set(name: string, value: string): void;
    delete(name: string): void;
  };
}

const deno = (globalThis as { Deno?: DenoApi }).Deno;

const PROXY_VARIABLES = ["http_proxy", "https_proxy", "all_proxy"].flatMap((name) => [name, name.toUpperCase()]);

const isGranted = (name: string): boolean =>
  deno?.permissions.querySync({ name: "env", variable: name }).state === "granted";

/** Deno obeys these variables even where the program may not read them. */
function mayBeProxiedLoopback(url: URL): boolean {
  if (!deno || !isLoopback(url.hostname)) return false;
  return PROXY_VARIABLES.some((name) => !isGranted(name) || variable(name) !== undefined);
}

/**
 * Runs `open`, in which Deno makes an HTTP client for `url` and reads its proxy settings. `NO_PROXY` is put back before
 * any other code runs, so no child inherits it. This is for where Deno has no other switch.
 */
export function withoutLoopbackProxy<T>(url: URL, open: () => T): T {
  if (!deno || !mayBeProxiedLoopback(url) || !isGranted("NO_PROXY")) return open();
  const before = deno.env.get("NO_PROXY");
  deno.env.set("NO_PROXY", url.hostname.replace(/[[\]]/g, ""));
  try {
    return open();
  } finally {
    if (before === undefined) deno.env.delete("NO_PROXY");
    else deno.env.set("NO_PROXY", before);
  }
}

function directClient(api: DenoApi, url: URL): HttpClient {
  // A client's own proxy wins over the environment's, and any HTTP/1.1 server takes a request in the form for a proxy.
  if (url.protocol === "http:") return api.createHttpClient({ proxy: { url: url.origin } });
  return withoutLoopbackProxy(url, () => api.createHttpClient({}));
}

/** A `fetch` for requests to the origin of `address`, which reaches loopback directly. It needs no closing. */
export function fetchFor(address: string | URL): Fetch {
  const url = new URL(address);
  if (!deno || !mayBeProxiedLoopback(url)) return (input, init) => fetch(input, init);
  let client: HttpClient | undefined;
  let underWay = 0;
  return async (input, init) => {
    client ??= directClient(deno, url);
    underWay++;
    try {
      return await fetch(input, { ...init, client } as RequestInit);
    } finally {
      underWay--;
      if (underWay === 0) {
        // Bodies that are still arriving are not cut by this.
        client?.close();
        client = undefined;
      }
    }
  };
}
