import { HeddleError } from "./errors.ts";

/** How to reach a server. */
export interface ConnectionOptions {
  /** The server's address. Defaults to `HEDDLE_URL`. */
  readonly url?: string;
  /** Who is calling. Defaults to `HEDDLE_TOKEN`. */
  readonly token?: string;
  /** Allows plain HTTP to another machine, which shows the token to the network. Defaults to `HEDDLE_ALLOW_HTTP=1`. */
  readonly allowHttp?: boolean;
  /**
   * How long a call is tried again while the server is away or busy, or a proxy answers in its place. By default a
   * client waits 10 seconds for its first answer and 10 minutes after that; masters and tasks do not give up.
   */
  readonly retryForMs?: number;
  /** Told each time that a call is about to be tried again. */
  readonly onRetry?: (error: HeddleError) => void;
  /** Replaces the global `fetch`, to add a proxy or a certificate, say. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

const OPTIONS: readonly (keyof ConnectionOptions)[] = ["url", "token", "allowHttp", "retryForMs", "onRetry", "fetch"];

/** What every call takes. */
export interface CallOptions {
  /** Ends the call, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

interface Host {
  readonly Deno?: { readonly env: { get(name: string): string | undefined } };
  readonly process?: { readonly env: Record<string, string | undefined> };
}

/** A variable of the environment in Deno and Node. A browser has none, and Deno may not allow a look. */
export function exactVariable(name: string): string | undefined {
  try {
    const host = globalThis as Host;
    // In Deno, the first use of `process` loads much of Node.
    return host.Deno ? host.Deno.env.get(name) : host.process?.env[name];
  } catch {
    return undefined;
  }
}

/** A setting from the environment, where stray spaces mean nothing and an empty one is not set. */
export function variable(name: string): string | undefined {
  return exactVariable(name)?.trim() || undefined;
}

function unusable(cause: string): HeddleError {
  return new HeddleError("bad-connection", `Cannot connect: ${cause}`);
}

/** The first field that is set and not among those known. */
export function unknownField<Fields extends object>(
  fields: Fields,
  known: readonly (keyof Fields)[],
): string | undefined {
  return Object.entries(fields).find(([name, value]) => value !== undefined && !known.some((each) => each === name))
    ?.[0];
}

/** A misspelt `url` or `token` would otherwise give way to the environment's. */
export function requireKnownOptions(options: ConnectionOptions): void {
  const name = unknownField(options, OPTIONS);
  if (name === undefined) return;
  throw unusable(`the option ${JSON.stringify(name)} is not known; use ${OPTIONS.join(", ")}.`);
}

export function isLoopback(hostname: string): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}

/** Whether the network would see what is sent there. */
export function isExposed(address: string): boolean {
  const { protocol, hostname } = new URL(address);
  return protocol === "http:" && !isLoopback(hostname);
}

/** The server's address, without a slash at its end. */
export function serverUrl(options: ConnectionOptions): string {
  const text = options.url ?? variable("HEDDLE_URL");
  if (text === undefined) throw unusable("no server is named. Set HEDDLE_URL, or pass `url`.");
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // The address is not quoted in these messages, as it may hold a secret.
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw unusable("the server's address is not an http or https URL, such as http://127.0.0.1:8088.");
  }
  if (url.username || url.password || url.search || url.hash) {
    throw unusable("the server's address has a user, a query or a fragment. A token goes in HEDDLE_TOKEN.");
  }
  if (isExposed(text) && !(options.allowHttp ?? /^(1|true)$/i.test(variable("HEDDLE_ALLOW_HTTP") ?? ""))) {
    throw unusable(
      `plain HTTP to ${url.host} would show the token to the network. ` +
        "Use https, or set HEDDLE_ALLOW_HTTP=1 on a network that you trust.",
    );
  }
  return url.href.replace(/\/+$/, "");
}

export function authorization(options: ConnectionOptions): Record<string, string> {
  const token = (options.token ?? variable("HEDDLE_TOKEN"))?.trim();
  if (!token) return {};
  if (!/^[\x20-\x7e]+$/.test(token)) throw unusable("the token has a line break or a character outside ASCII.");
  return { authorization: `Bearer ${token}` };
}
