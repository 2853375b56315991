/** Oak's router over the routes, and the refusal of a request that none of them takes. */
import type { Middleware, Next, RouterContext } from "@oakserver/oak";
import { Failure, quoted } from "./failure.ts";
import { oak } from "./oak.ts";
import { answer, type Exchange, type Site } from "./pipeline.ts";
import type { Route } from "./route.ts";

type Routed = RouterContext<string, Record<string, string>, Exchange>;
type RouterStage = (context: Routed, next: Next) => unknown;

/** Middleware that answers each request by its route's handler, or with a refusal. */
export function routing(site: Site, routes: readonly Route[]): Middleware<Exchange>[] {
  const router = new oak.Router<Exchange>({ sensitive: true });
  for (const route of routes) router.add(route.method, route.path, answerMatched(site, route));
  const dispatch = router.routes();
  const match: RouterStage = (context, next) => {
    context.routerPath = routerPathOf(context.state.url);
    return context.routerPath === undefined ? next() : dispatch(context, next);
  };
  // Oak's types have the router's members of a context only within a route.
  return [match, answerUnmatched(site, routes), router.allowedMethods()] as Middleware<Exchange>[];
}

/**
 * Oak decodes the path, and then each parameter again, which would turn `%2541` into `A`. So it is given a path in which
 * `%25` is still escaped. Undefined for a malformed escape.
 */
function routerPathOf({ pathname }: URL): string | undefined {
  try {
    return decodeURI(pathname.replaceAll("%25", "%2525"));
  } catch {
    return undefined;
  }
}

function answerMatched(site: Site, route: Route): RouterStage {
  return async ({ state, params }) => {
    state.route = route;
    state.params = params;
    state.response = await answer(site, state, route.handle);
  };
}

/** Anyone may learn that there is no such route. They are told in the words of the API whose prefix they used. */
function answerUnmatched(site: Site, routes: readonly Route[]): RouterStage {
  return async (context, next) => {
    const { state } = context;
    const prefix = `/${state.url.pathname.split("/")[1]}/`;
    const errorResponse = routes.find((route) => route.path.startsWith(prefix))?.errorResponse;
    state.route = { method: "GET", path: "", access: "public", errorResponse };
    state.params = {};
    state.response = await answer(site, state, () => refuse(context, next));
  };
}

/** Words what Oak's `allowedMethods`, which comes next, finds out. */
async function refuse({ state, response, routerPath }: Routed, next: Next): Promise<never> {
  if (routerPath === undefined) {
    throw new Failure("invalid-request", "Cannot read the path: it has a malformed % escape");
  }
  await next();
  const path = quoted(state.url.pathname);
  const allow = response.headers.get("allow");
  if (!allow) throw new Failure("not-found", `Cannot find the route ${path}`);
  state.allow = allow;
  const methods = allow.split(", ").filter((method) => method !== "HEAD").join(" or ");
  throw new Failure("method-not-allowed", `Cannot ${state.request.method.slice(0, 20)} ${path}: use ${methods}`);
}
