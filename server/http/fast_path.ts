/**
 * Agents' syncs and masters' heartbeats are nearly all of a busy server's requests. They pass the same stages as any
 * other, but skip Oak's context and router, which gives 5 to 14% more containers a second.
 */
import { API_PREFIX, ROUTES } from "../../protocol/routes.ts";
import { type Context, type Exchange, handlerOf, type Stage } from "./pipeline.ts";
import type { Route } from "./route.ts";

const BUSIEST = [ROUTES.sync, ROUTES.heartbeat];

type Run = (context: Context) => Promise<unknown>;

/** Undefined for a request that is left to Oak. */
type FastPath = (state: Exchange) => Promise<Response> | undefined;

export function fastPath(routes: readonly Route[], stages: readonly Stage[]): FastPath {
  const shortcuts = routes.filter(isBusiest).map((route) => ({
    route,
    // A parameter that needs decoding does not match.
    pattern: new RegExp(`^${route.path.replace(/:(\w+)/g, "(?<$1>[\\w.-]+)")}$`),
    run: chain(stages, handlerOf(route)),
  }));
  return (state) => {
    for (const { route, pattern, run } of shortcuts) {
      const params = state.request.method === route.method && pattern.exec(state.url.pathname)?.groups;
      if (!params) continue;
      state.route = route;
      state.params = params;
      return run({ state }).then(() => state.response);
    }
  };
}

function isBusiest(route: Route): boolean {
  return BUSIEST.some(({ method, path }) => route.method === method && route.path === API_PREFIX + path);
}

/** Oak's `composeMiddleware` would put an async function around each stage. */
function chain(stages: readonly Stage[], last: Run): Run {
  return stages.reduceRight<Run>((rest, stage) => (context) => stage(context, () => rest(context)), last);
}
