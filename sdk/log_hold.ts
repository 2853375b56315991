import { LIMITS } from "../protocol/limits.ts";
import { randomId } from "./runtime.ts";
import type { Transport } from "./transport.ts";

const RENEW_MS = LIMITS.logHoldMs / 3;

/** Keeps the server from dropping what a follower has yet to read, however long its reader dawdles. */
export class LogHold {
  readonly #transport: Transport;
  readonly #application: string;
  readonly #follower: string;
  readonly #ended = new AbortController();
  #renewing: Promise<void> | undefined;
  #cursor = "0";
  #nearLimit = false;

  constructor(transport: Transport, application: string) {
    this.#transport = transport;
    this.#application = application;
    this.#follower = randomId(transport.runtime);
  }

  /** From now on, renews the hold in the background. Without a hold a gap is still reported, so failures pass. */
  start(): void {
    this.#renewing ??= this.#renew().catch(() => {});
  }

  /** Near the limit a task may be waiting for this, so it is told at once. */
  async advance(cursor: string, nearLimit: boolean, signal?: AbortSignal): Promise<void> {
    this.#cursor = cursor;
    this.#nearLimit = nearLimit;
    if (nearLimit) await this.#send({ cursor, signal });
  }

  async end(): Promise<void> {
    this.#ended.abort();
    await this.#renewing;
    if (this.#nearLimit) await this.#send({ retryForMs: 0 }).catch(() => {});
  }

  async #renew(): Promise<void> {
    const { signal } = this.#ended;
    while (!await this.#send({ cursor: this.#cursor, signal })) {
      await this.#transport.runtime.clock.sleep(RENEW_MS, signal);
    }
  }

  /** Resolves to whether the application has ended. */
  async #send(
    { cursor, ...options }: { cursor?: string; signal?: AbortSignal; retryForMs?: number },
  ): Promise<boolean> {
    const body = { follower: this.#follower, cursor };
    return (await this.#transport.call("holdLogs", { id: this.#application, body, ...options })).complete;
  }
}
