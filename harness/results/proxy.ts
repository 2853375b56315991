export interface SeenRequest {
  method: string;
  path: string;
  search: string;
  bytes: number;
}

export interface Proxy extends AsyncDisposable {
  url: string;
  requests: SeenRequest[];
}

type Body = Uint8Array<ArrayBuffer>;
type Meddle = (request: SeenRequest, body: Body, forward: (body?: Body) => Promise<Response>) => Promise<Response>;

/** A proxy as people put in front of a server: it refuses a body over 1 MiB, and `meddle` can spoil any exchange. */
export function startProxy(target: string, meddle: Meddle = (_request, _body, forward) => forward()): Proxy {
  const requests: SeenRequest[] = [];
  async function handle(request: Request): Promise<Response> {
    const body = await request.bytes();
    const { pathname, search } = new URL(request.url);
    const seen = { method: request.method, path: pathname, search, bytes: body.length };
    requests.push(seen);
    if (body.length > 2 ** 20) return new Response("<h1>Request Entity Too Large</h1>", { status: 413 });
    const forward = async (sent = body) => {
      const headers = new Headers(request.headers);
      headers.delete("host");
      // A hang-up is not passed on: an abort that crosses the reply can leave its body open on Deno 2.5.
      const init = { method: request.method, headers, body: sent.length > 0 ? sent : undefined };
      const reply = await fetch(target + pathname + search, init);
      return new Response(await reply.bytes(), reply);
    };
    return await meddle(seen, body, forward);
  }
  const onError = () => new Response("<h1>Bad Gateway</h1>", { status: 502 });
  const underWay = new Set<Promise<Response>>();
  const closing = new AbortController();
  const options = { hostname: "127.0.0.1", port: 0, signal: closing.signal, onListen() {}, onError };
  const server = Deno.serve(options, (request) => {
    const reply: Promise<Response> = handle(request).finally(() => underWay.delete(reply));
    underWay.add(reply);
    return reply;
  });
  async function stop() {
    // A graceful shutdown would wait minutes for a connection that a client opened and never used.
    closing.abort();
    await server.finished;
    await Promise.allSettled(underWay);
  }
  return { url: `http://127.0.0.1:${server.addr.port}`, requests, [Symbol.asyncDispose]: stop };
}
