/** A real denokv on loopback, with its file in a pool's folder. */
import { type Pool, until } from "./pool.ts";

export const KV_ACCESS = { DENO_KV_ACCESS_TOKEN: "test-kv-access-token" };

export function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

function denokvPath(): string {
  const cache = Deno.env.get("XDG_CACHE_HOME") ?? `${Deno.env.get("HOME")}/.cache`;
  return Deno.env.get("DENOKV") ?? `${cache}/heddle/denokv/bin/denokv`;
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
