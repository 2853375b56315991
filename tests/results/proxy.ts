/** A proxy as people put in front of a server: it refuses a body over 1 MiB, and `meddle` can spoil any exchange. */
export function startProxy(target: string, meddle = (_request, _body, forward) => forward()) {
  const requests = [];
  async function handle(request) {
    const body = await request.bytes();
    const { pathname, search } = new URL(request.url);
    requests.push({ method: request.method, path: pathname, search, bytes: body.length });
    if (body.length > 2 ** 20) return new Response("<h1>Request Entity Too Large</h1>", { status: 413 });
    const forward = async (sent = body) => {
      const headers = new Headers(request.headers);
      headers.delete("host");
      // A hang-up is not passed on: an abort that crosses the reply can leave its body open on Deno 2.5.
      const init = { method: request.method, headers, body: sent.length > 0 ? sent : undefined };
      const reply = await fetch(target + pathname + search, init);
      return new Response(await reply.bytes(), reply);
    };
    return await meddle(requests.at(-1), body, forward);
  }
  const onError = () => new Response("<h1>Bad Gateway</h1>", { status: 502 });
  const underWay = new Set();
  const closing = new AbortController();
  const options = { hostname: "127.0.0.1", port: 0, signal: closing.signal, onListen() {}, onError };
  const server = Deno.serve(options, (request) => {
    const reply = handle(request).finally(() => underWay.delete(reply));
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
