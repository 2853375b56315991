/** The Oak application, as a function from request to response. */
import { fastPath } from "./fast_path.ts";
import { oak } from "./oak.ts";
import type { Exchange, Site } from "./pipeline.ts";
import type { Route } from "./route.ts";
import { routing } from "./router.ts";

type Answer = (request: Request, address?: string) => Promise<Response>;

export function createApplication(site: Site, routes: readonly Route[]): Answer {
  const answerFast = fastPath(site, routes);
  const answer = throughOak(site, routes);
  return (request, address = "") => {
    const url = URL.parse(request.url);
    if (!url) return Promise.resolve(new Response("Cannot read the request's host or path", { status: 400 }));
    const state = { request, url, address } as Exchange;
    return answerFast(state) ?? answer(state);
  };
}

/** Oak's npm build would reply with undici's `Response`, which `Deno.serve` refuses. So ours travels in the state. */
function throughOak(site: Site, routes: readonly Route[]): (state: Exchange) => Promise<Response> {
  const underWay = new WeakMap<object, { readonly state: Exchange; done?: Promise<unknown> }>();
  const app = new oak.Application<Exchange>({ contextState: "empty", logErrors: false });
  app.use((context, next) => {
    const entry = underWay.get(context.request.source!)!;
    context.respond = false;
    context.state = entry.state;
    entry.done = next();
    return entry.done;
  });
  for (const middleware of routing(site, routes)) app.use(middleware);

  return async (state) => {
    underWay.set(state.request, { state });
    await app.handle(state.request as unknown as Parameters<typeof app.handle>[0]);
    // Oak swallows what its middleware throws.
    await underWay.get(state.request)!.done;
    return state.response!;
  };
}
