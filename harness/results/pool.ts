/** A real server and agent on one back end. The agent and the clients reach the server through a proxy. */
import { Pool } from "../pool.ts";
import type { BackEnd } from "./back_ends.ts";
import { type Proxy, type SeenRequest, startProxy } from "./proxy.ts";

export class ResultsPool extends Pool {
  /** Called with each request at the proxy, before it is passed on. */
  onRequest: (request: SeenRequest) => void | Promise<void> = () => {};
  proxy: Proxy | undefined;
  #port = "0";

  constructor(readonly backEnd: BackEnd) {
    super();
  }

  override get env(): Record<string, string> {
    return { ...super.env, ...this.backEnd.env };
  }

  /** What `backup` and `restore` need to find the store. */
  get storeArgs(): string[] {
    return ["--data", `${this.folder}/server`, ...this.backEnd.serverArgs];
  }

  async serve(args: string[] = []): Promise<void> {
    this.server = this.start(["serve", "--port", this.#port, ...this.storeArgs, ...args], {
      HEDDLE_ADMIN_TOKEN: this.token,
    });
    const [url, port] = await this.server.printed(/http:\/\/[\w.]+:(\d+)(?=\D)/);
    this.#port = port;
    this.proxy ??= startProxy(url, async (request, _, forward) => {
      await this.onRequest(request);
      return forward();
    });
    this.url = this.proxy.url;
  }

  override async [Symbol.asyncDispose]() {
    await super[Symbol.asyncDispose]();
    await this.proxy?.[Symbol.asyncDispose]();
  }
}

export async function startResultsPool(backEnd: BackEnd): Promise<ResultsPool> {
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
