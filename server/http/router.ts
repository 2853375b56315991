/** Oak finds a request's route. Replies are Deno's own `Response`s, which `Deno.serve` takes at twice the rate of Oak's. */
import { Failure, quoted } from "./failure.ts";
import { oak } from "./oak.ts";
import type { Route } from "./route.ts";

export interface Match {
  readonly route: Route;
  readonly params: Readonly<Record<string, string>>;
}

export type Matcher = (request: Request, url: URL) => Match | Promise<Match>;

/** Oak tries each route in turn, and agents and masters call the same paths again and again. */
const MATCHES_REMEMBERED = 20_000;
const LONGEST_REMEMBERED = 200;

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

  const remembered = new Map<string, Match>();

  async function search(request: Request, url: URL, key: string): Promise<Match> {
    if (!isDecodable(url.pathname)) {
      return refusing(routes, url, new Failure("invalid-request", "Cannot read the path: it has a malformed % escape"));
    }
    await app.handle(request as unknown as Parameters<typeof app.handle>[0]);
    const route = found.get(request);
    if (!route) return refusing(routes, url, unmatched(routes, request.method, url.pathname));
    const match = { route, params: paramsOf(route, url) };
    if (remembered.size >= MATCHES_REMEMBERED) remembered.clear();
    // The whole address counts, since a piece of a string keeps all of it in memory.
    if (url.href.length <= LONGEST_REMEMBERED) remembered.set(key, match);
    return match;
  }

  return (request, url) => {
    const key = `${request.method} ${url.pathname}`;
    return remembered.get(key) ?? search(request, url, key);
  };
}

/** Oak decodes parameters twice, so they are read from the path again. */
function paramsOf(route: Route, url: URL): Record<string, string> {
  const params: Record<string, string> = {};
  const segments = url.pathname.split("/");
  route.path.split("/").forEach((part, index) => {
    if (part.startsWith(":")) params[part.slice(1)] = decodeURIComponent(segments[index] ?? "");
  });
  return params;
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

function refusing(routes: readonly Route[], url: URL, failure: Failure): Match {
  const family = `/${url.pathname.split("/")[1]}/`;
  const { errorResponse } = routes.find((route) => route.path.startsWith(family)) ?? {};
  const handle = (): Promise<never> => Promise.reject(failure);
  return { route: { method: "GET", path: "", access: "public", errorResponse, handle }, params: {} };
}
