/**
 * Agents' syncs and masters' heartbeats are nearly all of a busy server's requests. They pass the same checks as any
 * other, but skip the cost of Oak's context and router.
 */
import { API_PREFIX, ROUTES } from "../../protocol/routes.ts";
import { answer, type Exchange, type Site } from "./pipeline.ts";
import type { Route } from "./route.ts";

const BUSIEST = [ROUTES.sync, ROUTES.heartbeat];

/** Undefined for a request that is left to Oak. */
type FastPath = (exchange: Exchange) => Promise<Response> | undefined;

export function fastPath(site: Site, routes: readonly Route[]): FastPath {
  const shortcuts = routes.filter(isBusiest).map((route) => ({
    route,
    // A parameter that needs decoding does not match.
    pattern: new RegExp(`^${route.path.replace(/:(\w+)/g, "(?<$1>[\\w.-]+)")}$`),
  }));
  return (exchange) => {
    const { request: { method }, url: { pathname } } = exchange;
    for (const { route, pattern } of shortcuts) {
      const params = method === route.method && pattern.exec(pathname)?.groups;
      if (!params) continue;
      exchange.route = route;
      // The match's own object is a hash table, and several times as large.
      exchange.params = { ...params };
      return answer(site, exchange, route.handle);
    }
  };
}

function isBusiest(route: Route): boolean {
  return BUSIEST.some(({ method, path }) => route.method === method && route.path === API_PREFIX + path);
}
