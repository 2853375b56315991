/** Oak finds a request's route. Replies are Deno's own `Response`s, which `Deno.serve` takes at twice the rate of Oak's. */
import { Failure, quoted } from "./failure.ts";
import { oak } from "./oak.ts";
import type { Route } from "./route.ts";

export type Matcher = (request: Request, url: URL) => Promise<Route>;

/** Where no route matches, it gives one that refuses, in the words of the route whose path is nearest. */
export function createMatcher(routes: readonly Route[]): Matcher {
  const found = new WeakMap<object, Route>();
  const router = new oak.Router({ sensitive: true });
  for (const route of routes) {
    router.add(route.method, route.path, (context) => void found.set(context.request.source!, route));
  }
  const app = new oak.Application({ contextState: "empty", logErrors: false });
  app.use((context, next) => {
    context.respond = false;
    return next();
  });
  app.use(router.routes());

  return async (request, url) => {
    if (!isDecodable(url.pathname)) {
      return refusing(routes, url, new Failure("invalid-request", "Cannot read the path: it has a malformed % escape"));
    }
    await app.handle(request as unknown as Parameters<typeof app.handle>[0]);
    return found.get(request) ?? refusing(routes, url, unmatched(routes, request.method, url.pathname));
  };
}

function isDecodable(path: string): boolean {
  try {
    decodeURIComponent(path);
    return true;
  } catch {
    return false;
  }
}

function unmatched(routes: readonly Route[], method: string, path: string): Failure {
  const segments = path.replace(/(.)\/$/, "$1").split("/");
  const allowed = routes.filter((route) => {
    const parts = route.path.split("/");
    return parts.length === segments.length &&
      parts.every((part, index) => part.startsWith(":") ? segments[index] !== "" : part === segments[index]);
  }).map((route) => route.method);
  return allowed.length === 0
    ? new Failure("not-found", `Cannot find the route ${quoted(path)}`)
    : new Failure("method-not-allowed", `Cannot ${method.slice(0, 20)} ${quoted(path)}: use ${allowed.join(" or ")}`);
}

function refusing(routes: readonly Route[], url: URL, failure: Failure): Route {
  const family = `/${url.pathname.split("/")[1]}/`;
  const { errorResponse } = routes.find((route) => route.path.startsWith(family)) ?? {};
  return { method: "GET", path: "", access: "public", errorResponse, handle: () => Promise.reject(failure) };
}
