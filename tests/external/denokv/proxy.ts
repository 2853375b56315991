/** Sends each request to the next of `targets`, dead or alive. */
export function startProxy(targets: string[]) {
  const answered = targets.map(() => 0);
  const closing = new AbortController();
  let turn = 0;
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const target = turn++ % targets.length;
    const { pathname, search } = new URL(request.url);
    try {
      const reply = await fetch(targets[target] + pathname + search, {
        method: request.method,
        headers: request.headers,
        body: request.body && await request.bytes(),
        signal: AbortSignal.any([request.signal, closing.signal]),
      });
      // `fetch` has undone any compression.
      const headers = Array.from(reply.headers).filter(([name]) => !/^content-(encoding|length)$/.test(name));
      const response = new Response(await reply.bytes(), { status: reply.status, headers });
      answered[target]++;
      return response;
    } catch {
      return new Response("Bad gateway", { status: 502 });
    }
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    answered,
    [Symbol.asyncDispose]() {
      closing.abort();
      return server.shutdown();
    },
  };
}
