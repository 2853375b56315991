import { containerTokens } from "../../protocol/container_token.ts";
import type { Api, RouteName } from "../../protocol/api.ts";
import type { ConnectionOptions } from "../../sdk/connection.ts";
import { HeddleError } from "../../sdk/errors.ts";
import type { CallInput } from "../../sdk/request.ts";
import { randomId, type Runtime } from "../../sdk/runtime.ts";
import { Transport } from "../../sdk/transport.ts";
import type { Credentials, Journal } from "./host.ts";

export function isRefusal(error: unknown, ...codes: HeddleError["code"][]): error is HeddleError {
  return error instanceof HeddleError && codes.includes(error.code);
}

/** Calls the server as one node. A call is tried until it is answered, or the link is closed. */
export class ServerLink {
  readonly url: string;
  readonly runtime: Runtime;
  readonly lineage: NonNullable<Credentials["lineage"]>;
  readonly #node: string;
  readonly #journal: Journal;
  /** Its token is the one to join with. */
  readonly #connection: ConnectionOptions;
  readonly #calls = new Set<AbortController>();
  #transport: Transport;
  #token: string | undefined;
  #signer: ((serial: number) => string) | undefined;
  #closed = false;

  constructor(node: string, connection: ConnectionOptions, journal: Journal) {
    const saved = journal.credentials();
    this.#node = node;
    this.#journal = journal;
    this.#connection = { retryForMs: Infinity, ...connection };
    this.#token = saved?.node === node ? saved.token : undefined;
    this.#transport = new Transport({ ...this.#connection, token: this.#token ?? "" });
    this.url = this.#transport.url;
    this.runtime = this.#transport.runtime;
    const { id, starts } = saved?.lineage ?? { id: randomId(this.runtime), starts: 0 };
    this.lineage = { id, starts: starts + 1 };
    try {
      if (saved) journal.putCredentials({ ...saved, lineage: this.lineage });
    } catch {
      // An agent must start on a full disk, to clear it. The next start then has this one's number, which is allowed.
    }
  }

  get enrolled(): boolean {
    return this.#token !== undefined;
  }

  /** Gets a token of the node's own. The key is saved first, so a crash cannot waste a join token. */
  async enrol(): Promise<void> {
    const [node, lineage] = [this.#node, this.lineage];
    const saved = this.#journal.credentials();
    const key = saved?.node === node && !saved.token ? saved.key : randomId(this.runtime);
    // A token that one server refuses may still be good for another: the address could be mistyped.
    if (!this.enrolled) this.#journal.putCredentials({ node, key, lineage });
    const joining = new Transport(this.#connection);
    const { token } = await this.#closable((signal) => joining.call("enrol", { body: { node, key }, signal }));
    this.#journal.putCredentials({ node, key, token, lineage });
    this.#token = token;
    this.#signer = undefined;
    this.#transport = new Transport({ ...this.#connection, token });
  }

  /** `id` defaults to the node's. */
  call<Name extends Exclude<RouteName, "events">>(
    name: Name,
    input: CallInput<Name> = {},
  ): Promise<Api[Name]["response"]> {
    return this.#closable((signal) => this.#transport.call(name, { id: this.#node, ...input, signal }), input.signal);
  }

  tokenFor(serial: number): string {
    this.#signer ??= containerTokens(this.#token!);
    return this.#signer(serial);
  }

  close(): void {
    this.#closed = true;
    for (const call of this.#calls) call.abort();
  }

  async #closable<T>(call: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const ending = new AbortController();
    const end = (): void => ending.abort();
    if (this.#closed || signal?.aborted) end();
    signal?.addEventListener("abort", end);
    this.#calls.add(ending);
    try {
      return await call(ending.signal);
    } finally {
      this.#calls.delete(ending);
      signal?.removeEventListener("abort", end);
    }
  }
}
