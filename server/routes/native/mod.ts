import { z } from "zod";
import type { RouteName } from "../../../protocol/api.ts";
import { API_PREFIX, ROUTES } from "../../../protocol/routes.ts";
import { INPUTS } from "../../../protocol/schemas/inputs.ts";
import type { Schema } from "../../../protocol/schemas/parts.ts";
import type { Call, Route } from "../../http/route.ts";
import { parse } from "../../http/validate.ts";
import { accountHandlers } from "./accounts.ts";
import { agentHandlers } from "./agents.ts";
import { applicationHandlers } from "./applications.ts";
import { listApplications } from "./application_list.ts";
import { clusterHandlers } from "./cluster.ts";
import { configHandlers } from "./config.ts";
import { enrol } from "./enrol.ts";
import { events } from "./events.ts";
import { fileHandlers } from "./files.ts";
import type { NativeHandlers } from "./handler.ts";
import { logHandlers } from "./logs.ts";
import { masterHandlers } from "./masters.ts";
import { nodeHandlers } from "./nodes.ts";
import { signInHandlers } from "./sign_in.ts";
import { taskHandlers } from "./tasks.ts";
import { tokenHandlers } from "./tokens.ts";
import { uploadHandlers } from "./uploads.ts";
import { usageReport } from "./usage.ts";

const handlers: NativeHandlers = {
  ...accountHandlers,
  ...agentHandlers,
  ...applicationHandlers,
  ...clusterHandlers,
  ...configHandlers,
  ...fileHandlers,
  ...logHandlers,
  ...masterHandlers,
  ...nodeHandlers,
  ...signInHandlers,
  ...taskHandlers,
  ...tokenHandlers,
  ...uploadHandlers,
  enrol,
  events,
  listApplications,
  usageReport,
};

/** A repeated name gives a list: generated clients send `states=A&states=B` for `states=A,B`. */
function queryOf({ searchParams }: URL): Record<string, string | string[]> {
  // `user.name` says who calls, and is no part of what is asked.
  const asked = [...searchParams].filter(([name, value]) => value !== "" && name !== "user.name");
  const given = Map.groupBy(asked, ([name]) => name);
  return Object.fromEntries(
    Array.from(given, ([name, same]) => [name, same.length === 1 ? same[0][1] : same.map(([, value]) => value)]),
  );
}

const NO_QUERY = z.strictObject({});

/** Apart from its caller, so that a waiting poll does not keep the JSON that it came as. */
function responseTo(call: Call, reply: Promise<unknown>): Promise<Response> {
  return reply.then((value) => value instanceof Response ? value : call.charged(() => Response.json(value)));
}

function nativeRoute(name: RouteName): Route {
  const { method, path, access } = ROUTES[name];
  const { query, body, bodyBytes } = INPUTS[name] ?? {};
  const handler = handlers[name] as (call: Call, input: { query: unknown; body: unknown }) => Promise<unknown>;
  let compiled: Schema<unknown> | undefined;
  function respond(call: Call, json: unknown): Promise<Response> {
    // Probes of a load balancer may add names of their own.
    if (!query && call.url.search !== "" && access !== "public") parse(NO_QUERY, queryOf(call.url));
    const input = call.metered(() => ({
      query: query && parse(query, queryOf(call.url)),
      body: typeof body === "object" ? parse(compiled ??= z.compile(body), json) : undefined,
    }));
    return responseTo(call, handler(call, input));
  }
  const handle = (call: Call): Promise<Response> =>
    typeof body === "object" ? call.json().then((json) => respond(call, json)) : respond(call, undefined);
  return { method, path: API_PREFIX + path, access, bodyBytes, handle };
}

export const nativeRoutes: readonly Route[] = (Object.keys(ROUTES) as RouteName[]).map(nativeRoute);
