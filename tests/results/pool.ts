/** A real server and agent on one back end. The agent and the clients reach the server through a proxy. */
import { createHash } from "node:crypto";
import { noise } from "../store/pool.ts";
import { Pool } from "../support/pool.ts";
import { startProxy } from "./proxy.ts";

export class ResultsPool extends Pool {
  /** Called with each request at the proxy, before it is passed on. */
  onRequest = (_request) => {};
  proxy;
  #port = "0";

  constructor(readonly backEnd) {
    super();
  }

  override get env() {
    return { ...super.env, ...this.backEnd.env };
  }

  /** What `backup` and `restore` need to find the store. */
  get storeArgs() {
    return ["--data", `${this.folder}/server`, ...this.backEnd.serverArgs];
  }

  async serve(args = []) {
    this.server = this.start(["serve", "--port", this.#port, ...this.storeArgs, ...args], {
      HEDDLE_ADMIN_TOKEN: this.token,
    });
    const [url, port] = await this.server.printed(/http:\/\/[\w.]+:(\d+)(?=\D)/);
    this.#port = port;
    this.proxy ??= startProxy(url, async (request, _, forward) => (await this.onRequest(request), forward()));
    this.url = this.proxy.url;
  }

  override async [Symbol.asyncDispose]() {
    await super[Symbol.asyncDispose]();
    await this.proxy?.[Symbol.asyncDispose]();
  }
}

export async function startResultsPool(backEnd) {
  const pool = new ResultsPool(backEnd);
  try {
    await pool.serve();
    await pool.startAgent({ name: "node" });
    return pool;
  } catch (error) {
    await pool[Symbol.asyncDispose]();
    throw error;
  }
}

/** Writes bytes that never repeat, and returns their SHA-256. */
export async function writeNoise(path, sizeBytes) {
  const hash = createHash("sha256");
  function* blocks() {
    for (let at = 0; at < sizeBytes; at += 2 ** 22) {
      const block = noise(Math.min(2 ** 22, sizeBytes - at), 1 + at / 2 ** 22);
      hash.update(block);
      yield block;
    }
  }
  await Deno.writeFile(path, ReadableStream.from(blocks()));
  return hash.digest("hex");
}

export async function sha256Of(path) {
  const hash = createHash("sha256");
  for await (const bytes of (await Deno.open(path)).readable) hash.update(bytes);
  return hash.digest("hex");
}
