import type { Api, RouteName } from "../../protocol/api.ts";
import { API_PREFIX, ROUTES } from "../../protocol/routes.ts";

type Send = (url: string, request: RequestInit) => Promise<Response>;

/** One caller's way to the native API. Unlike the SDK it never retries, so that a refusal fails the measurement. */
export class Caller {
  readonly url: string;
  readonly #headers: Record<string, string>;
  readonly #send: Send;

  constructor(url: string, token: string, send: Send = fetch) {
    this.url = url;
    this.#send = send;
    this.#headers = { "authorization": `Bearer ${token}`, "content-type": "application/json" };
  }

  async call<Name extends RouteName>(name: Name, body?: Api[Name]["body"], id = ""): Promise<Api[Name]["response"]> {
    const { method, path } = ROUTES[name];
    const reply = await this.fetch(API_PREFIX + path.replace(/:\w+/, id), method, body && JSON.stringify(body));
    return await reply.json();
  }

  async fetch(path: string, method = "GET", body?: string): Promise<Response> {
    const reply = await this.#send(this.url + path, { method, body, headers: this.#headers });
    if (reply.ok) return reply;
    throw new Error(`Cannot ${method} ${path}: ${reply.status} ${await reply.text()}`);
  }

  withToken({ token }: { token: string }): Caller {
    return new Caller(this.url, token, this.#send);
  }
}

/** Runs `work` for 0 to `count` - 1, a hundred at a time. */
export async function forEachOf(count: number, work: (n: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  await Promise.all(Array.from({ length: 100 }, async () => {
    while (next < count) await work(next++);
  }));
}
