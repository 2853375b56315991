/** What every request goes through: the host check, the caller's quota and the access rule. */
import type { HostedEngine } from "../../engine/host.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { VERSION_HEADER } from "../../protocol/reply_header.ts";
import { VERSION } from "../../protocol/version.ts";
import { authorize } from "../auth/access.ts";
import { authenticate } from "../auth/authenticate.ts";
import type { Caller } from "../auth/caller.ts";
import { cookieFor, type Credential, credentialOf } from "../auth/credential.ts";
import type { Services } from "../services.ts";
import { Body, bodyAwaitedSinceMs } from "./body.ts";
import { GuardedCall, type Incoming } from "./call.ts";
import { nativeErrorResponse, toFailure } from "./failure.ts";
import { checkHostAndOrigin } from "./origin.ts";
import type { Call, RouteRules } from "./route.ts";
import type { QuotaName, Throttle, Ticket } from "./throttle.ts";

export interface Site {
  readonly services: Services;
  readonly throttle: Throttle;
  readonly hosts: readonly string[];
}

/** A request and the route that it has matched. It is Oak's `context.state`. */
export interface Exchange {
  readonly request: Request;
  readonly url: URL;
  /** The client's. */
  readonly address: string;
  route: RouteRules;
  params: Readonly<Record<string, string>>;
  /** For a 405: the methods that the path has. */
  allow?: string;
  /** How the reply gets out of Oak. */
  response?: Response;
}

export type Handle = (call: Call) => Response | Promise<Response>;

const SECURITY_HEADERS = Object.entries({
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
});

/** One function and not a chain of middleware, since each waiting poll keeps a frame of every one in memory. */
export async function answer(site: Site, exchange: Exchange, handle: Handle): Promise<Response> {
  const { services, throttle } = site;
  const { request, url, address, route, params } = exchange;
  const body = new Body(request, route.bodyBytes ?? LIMITS.bodyBytes, services.clock);
  let credential: Credential | undefined;
  let ticket: Ticket | undefined;
  let call: GuardedCall | undefined;
  let response: Response;
  try {
    checkHostAndOrigin(url, request.headers.get("origin"), site.hosts);
    credential = credentialOf(request, services.auth);
    const incoming = { request, url, route, params, credential, body };
    const [quota, name] = route.access === "public"
      ? ["public", address] as const
      : recognize(services, incoming) ?? await vet(site, incoming, address);
    ticket = throttle.admit(quota, name);
    call = new GuardedCall(incoming, services, ticket);
    response = await handle(call);
    // A handler's visit to the store applies the access rule. If it answered without one, this makes one.
    if (!call.checked) await call.read(() => {});
    ticket.release();
  } catch (thrown) {
    const error = call ? await refusalOr(thrown, call) : thrown;
    ticket?.release();
    await body.drain();
    response = failureReply(services, exchange, error);
  }
  if (request.method === "HEAD") {
    await response.body?.cancel();
    response = new Response(null, response);
  }
  addHeaders(response, exchange, credential);
  services.counters.countReply(route, response.status);
  return response;
}

/** A caller who may not use the route is told that, and nothing of what else went wrong. */
async function refusalOr(error: unknown, call: GuardedCall): Promise<unknown> {
  const { code } = toFailure(error);
  if (call.checked || code === "rate-limited" || code === "unavailable") return error;
  return await call.read(() => error).catch((refusal) => refusal);
}

function failureReply({ log }: Services, { request, route, allow }: Exchange, error: unknown): Response {
  const failure = toFailure(error);
  if (failure.code === "internal") {
    const cause = error instanceof Error ? error.stack : String(error);
    log({ level: "error", message: "A request failed", method: route.method, route: route.path, cause });
  }
  const response = (route.errorResponse ?? nativeErrorResponse)(failure, request);
  if (allow) response.headers.set("allow", allow);
  if (failure.status === 429 || failure.status === 503) response.headers.set("retry-after", "1");
  return response;
}

function addHeaders({ headers }: Response, { request, url }: Exchange, credential: Credential | undefined): void {
  for (const [name, value] of SECURITY_HEADERS) if (!headers.has(name)) headers.set(name, value);
  headers.set(VERSION_HEADER, VERSION);
  if (bodyAwaitedSinceMs(request) < Infinity) headers.set("connection", "close");
  if (credential && url.search.includes("user.name=")) headers.append("set-cookie", cookieFor(credential));
}

type Payer = readonly [quota: QuotaName, name: string];

/** A user's tasks have a quota of their own, so that the user can still kill those that flood the server. */
function payerOf(engine: HostedEngine, caller: Caller, { credential }: Incoming): Payer {
  if (caller.app !== undefined) return ["tasks", engine.applications.get(caller.app)!.user];
  if (caller.kind === "node") return ["node", caller.name];
  const admin = caller.kind === "admin" && credential.type !== "name";
  return admin ? ["admin", caller.name] : ["user", `${caller.kind} ${caller.name}`];
}

/** Whose quota a request goes on, judged without asking the store. It decides nothing else. */
function recognize(services: Services, incoming: Incoming): Payer | undefined {
  return services.store.peek((engine) => {
    try {
      return payerOf(engine, authenticate(engine, incoming.credential, services), incoming);
    } catch {
      return undefined;
    }
  });
}

/** A token that this instance does not know is checked before any of the body is kept, on its address's quota. */
async function vet({ services, throttle }: Site, incoming: Incoming, address: string): Promise<Payer> {
  const ticket = throttle.admit("stranger", address);
  try {
    return await services.store.read((engine) => {
      const caller = authenticate(engine, incoming.credential, services);
      authorize(engine, caller, incoming.route.access, incoming.params);
      return payerOf(engine, caller, incoming);
    });
  } finally {
    ticket.release();
  }
}
