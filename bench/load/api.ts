import type { Api, RouteName } from "../../protocol/api.ts";
import { API_PREFIX, ROUTES } from "../../protocol/routes.ts";
import { connectionsTo, type Send } from "./connections.ts";

/** One caller's way to the native API. Unlike the SDK it never retries, so that a refusal fails the measurement. */
export class Caller {
  readonly url: string;
  readonly #token: string;
  readonly #send: Send;

  constructor(url: string, token: string, send: Send = connectionsTo(url)) {
    this.url = url;
    this.#token = token;
    this.#send = send;
  }

  async call<Name extends RouteName>(name: Name, body?: Api[Name]["body"], id = ""): Promise<Api[Name]["response"]> {
    const { method, path } = ROUTES[name];
    return JSON.parse(await this.text(API_PREFIX + path.replace(/:\w+/, id), method, body && JSON.stringify(body)));
  }

  async text(path: string, method = "GET", body = ""): Promise<string> {
    const { status, text } = await this.#send({ method, path, token: this.#token, body });
    if (status === 200) return text;
    throw new Error(`Cannot ${method} ${path}: ${status} ${text}`);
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
