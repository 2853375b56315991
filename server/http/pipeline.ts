/** What every request goes through: the host check, the caller's quota, the access rule, and then its route. */
import type { Core } from "../../engine/core/core.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { VERSION_HEADER } from "../../protocol/reply_header.ts";
import { VERSION } from "../../protocol/version.ts";
import { authorize } from "../auth/access.ts";
import { authenticate } from "../auth/authenticate.ts";
import type { Caller } from "../auth/caller.ts";
import { cookieFor, credentialOf } from "../auth/credential.ts";
import type { Services } from "../services.ts";
import { Body, bodyAwaitedSinceMs } from "./body.ts";
import { GuardedCall, type Incoming } from "./call.ts";
import { Failure, nativeErrorResponse, toFailure } from "./failure.ts";
import { checkHostAndOrigin } from "./origin.ts";
import type { Match } from "./router.ts";
import type { QuotaName, Throttle } from "./throttle.ts";

export interface Site {
  readonly services: Services;
  readonly throttle: Throttle;
  readonly hosts: readonly string[];
}

const SECURITY_HEADERS = Object.entries({
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
});

export async function answer(site: Site, match: Match, request: Request, url: URL, address: string): Promise<Response> {
  const { services } = site;
  const { route, params } = match;
  const body = new Body(request, route.bodyBytes ?? LIMITS.bodyBytes, services.clock);
  let response: Response;
  let cookie: string | undefined;
  try {
    checkHostAndOrigin(url, request.headers.get("origin"), site.hosts);
    const credential = credentialOf(request, services.auth);
    if (credential.type === "name" && credential.setsCookie) cookie = cookieFor(credential.user);
    response = await serve(site, { request, url, route, params, credential, body }, address);
  } catch (error) {
    const failure = toFailure(error);
    if (failure.code === "internal") {
      const cause = error instanceof Error ? error.stack : String(error);
      services.log({ level: "error", message: "A request failed", method: route.method, route: route.path, cause });
    }
    await body.drain();
    response = (route.errorResponse ?? nativeErrorResponse)(failure);
    if (failure.status === 429 || failure.status === 503) response.headers.set("retry-after", "1");
  }
  if (request.method === "HEAD") {
    await response.body?.cancel();
    response = new Response(null, response);
  }
  const { headers } = response;
  for (const [name, value] of SECURITY_HEADERS) if (!headers.has(name)) headers.set(name, value);
  headers.set(VERSION_HEADER, VERSION);
  if (bodyAwaitedSinceMs(request) < Infinity) headers.set("connection", "close");
  if (cookie) headers.append("set-cookie", cookie);
  services.counters.countReply(route, response.status);
  return response;
}

async function serve(site: Site, incoming: Incoming, address: string): Promise<Response> {
  const { services, throttle } = site;
  const [quota, name] = incoming.route.access === "public"
    ? ["public", address] as const
    : recognize(services, incoming) ?? await vet(site, incoming, address);
  const ticket = throttle.admit(quota, name);
  const call = new GuardedCall(incoming, services, ticket);
  try {
    const response = await incoming.route.handle(call);
    if (!call.checked) await call.read(() => {});
    return response;
  } catch (error) {
    const overLimit = error instanceof Failure && error.code === "rate-limited";
    if (!call.checked && !overLimit && toFailure(error).code !== "unavailable") await call.read(() => {});
    throw error;
  } finally {
    ticket.release();
  }
}

type Payer = readonly [quota: QuotaName, name: string];

/** A user's tasks have a quota of their own, so that the user can still kill those that flood the server. */
function payerOf(core: Core, caller: Caller, { credential }: Incoming): Payer {
  if (caller.app !== undefined) return ["tasks", core.state.applications.get(caller.app)!.record.user];
  if (caller.kind === "node") return ["node", caller.name];
  const admin = caller.kind === "admin" && credential.type !== "name";
  return admin ? ["admin", caller.name] : ["user", `${caller.kind} ${caller.name}`];
}

/** Whose quota a request goes on, judged without asking the store. It decides nothing else. */
function recognize(services: Services, incoming: Incoming): Payer | undefined {
  return services.store.peek((core) => {
    try {
      return payerOf(core, authenticate(core, incoming.credential, services), incoming);
    } catch {
      return undefined;
    }
  });
}

/** A token that this instance does not know is checked before any of the body is kept, on its address's quota. */
async function vet({ services, throttle }: Site, incoming: Incoming, address: string): Promise<Payer> {
  const ticket = throttle.admit("stranger", address);
  try {
    return await services.store.read((core) => {
      const caller = authenticate(core, incoming.credential, services);
      authorize(core, caller, incoming.route.access, incoming.params);
      return payerOf(core, caller, incoming);
    });
  } finally {
    ticket.release();
  }
}
