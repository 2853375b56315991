/** What stands around the servers: one denokv behind them, and a round-robin proxy in front. */
import type { Pool } from "../../support/pool.ts";
import { until } from "../../support/pool.ts";

export const KV_ACCESS = { DENO_KV_ACCESS_TOKEN: "test-kv-access-token" };

export function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

function denokvPath(): string {
  const cache = Deno.env.get("XDG_CACHE_HOME") ?? `${Deno.env.get("HOME")}/.cache`;
  return Deno.env.get("DENOKV") ?? `${cache}/heddle/denokv/bin/denokv`;
}

/** The program and first arguments that run the Deno of Deno Deploy. */
export function oldDeno(): string[] {
  return (Deno.env.get("DENO_OLD") ?? "npx -y deno@2.5.0").trim().split(/\s+/);
}

/** `start` may be called again after a kill: the address and the file stay. */
export function denokvOf(pool: Pool) {
  const port = freePort();
  const args = ["--sqlite-path", `${pool.folder}/kv.sqlite`, "serve", "--addr", `127.0.0.1:${port}`];
  async function start() {
    const child = pool.spawn(denokvPath(), args, KV_ACCESS);
    const listening = () => Deno.connect({ hostname: "127.0.0.1", port }).then((c) => (c.close(), true), () => false);
    await until("denokv to listen", listening);
    return child;
  }
  return { url: `http://127.0.0.1:${port}`, start };
}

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
