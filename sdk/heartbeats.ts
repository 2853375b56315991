import type { Size } from "../engine/mod.ts";
import type { HeartbeatRequest, HeartbeatResponse, MasterSession, RefusedPart } from "../protocol/masters.ts";
import { Condition } from "./condition.ts";
import { HeddleError } from "./errors.ts";
import { type Batch, Outbox } from "./outbox.ts";
import { POLL_MS, type Transport } from "./transport.ts";

export interface HeartbeatListener {
  /** A reply, which confirms `batch`. Replies come one at a time, each newer than the last. */
  replied(batch: Batch, reply: Pick<HeartbeatResponse, "news" | "refused">): void;
}

const SHORTEST_GRACE_MS = 2000;

/**
 * A master's side of the conversation. What it has to say goes at once, one heartbeat at a time, so that whatever
 * gathers meanwhile makes the next batch. With nothing to say, it parks a poll. The reply of a poll that was overtaken is
 * ignored, which costs nothing, as news is delivered until acknowledged, and keeps stale news out.
 */
export class Heartbeats {
  readonly outbox = new Outbox();
  readonly #transport: Transport;
  readonly #application: string;
  readonly #session: MasterSession;
  readonly #waitMs: number;
  readonly #closing = new AbortController();
  readonly #replies = new Condition();
  /** In every heartbeat, so that the next one mends what a late copy of an old one has undone. */
  #standing: Pick<HeartbeatRequest, "progress" | "blacklist"> = {};
  #mustSpeak = false;
  #interrupt = (): void => {};
  #overtaken?: AbortController;
  #batchLimit = Infinity;
  #sent = 0;
  #latest?: { readonly number: number; readonly headroom: Size };

  constructor(transport: Transport, application: string, session: MasterSession, expiryMs: number) {
    this.#transport = transport;
    this.#application = application;
    this.#session = session;
    this.#waitMs = Math.min(POLL_MS, Math.floor(expiryMs / 4));
  }

  /** Aborts, with the cause, once the conversation is over. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  /** Sends what is in the outbox, and any change to the progress or the blacklist. */
  speak(standing?: Pick<HeartbeatRequest, "progress" | "blacklist">): void {
    if (standing) this.#standing = { ...this.#standing, ...standing };
    this.#mustSpeak = true;
    this.#interrupt();
  }

  /** The headroom, from a heartbeat sent after this call. */
  async headroom(signal?: AbortSignal): Promise<Size> {
    const before = this.#sent;
    this.speak();
    while (!this.#latest || this.#latest.number <= before) {
      this.signal.throwIfAborted();
      await this.#replies.wait({ signal });
    }
    return this.#latest.headroom;
  }

  close(cause: unknown): void {
    this.#closing.abort(cause);
    this.#overtaken?.abort();
    this.#interrupt();
    this.#replies.notify();
  }

  /** Talks until it is closed, or the server will hear no more of this master. */
  async run(listener: HeartbeatListener): Promise<void> {
    try {
      while (true) {
        // One turn of the event loop lets the master answer all of the news, so that its answers travel together.
        await this.#transport.runtime.clock.sleep(0, this.signal);
        await this.#beat(listener);
      }
    } catch (error) {
      this.close(error);
    }
  }

  async #beat(listener: HeartbeatListener): Promise<void> {
    const speaking = this.#mustSpeak || this.outbox.urgent;
    const batch = this.outbox.batch(this.#batchLimit);
    const number = ++this.#sent;
    this.#mustSpeak = false;
    let reply: HeartbeatResponse | undefined;
    try {
      reply = await (speaking ? this.#send(batch, 0, this.signal) : this.#poll(batch));
    } catch (error) {
      return this.#isolate(error, batch, listener);
    }
    if (!reply || this.signal.aborted) return;
    this.outbox.confirm(batch);
    if (!this.outbox.urgent) this.#batchLimit = Infinity;
    this.#latest = { number, headroom: reply.headroom };
    listener.replied(batch, reply);
    this.#replies.notify();
  }

  #send(batch: Batch, waitMs: number, signal: AbortSignal): Promise<HeartbeatResponse> {
    const body = { ...this.#session, ...this.#standing, ...batch, waitMs };
    // A lost heartbeat must be noticed and sent again well before the master is taken for dead.
    const graceMs = Math.max(this.#waitMs / 2, SHORTEST_GRACE_MS);
    return this.#transport.call("heartbeat", { id: this.#application, body, graceMs, signal });
  }

  /** Gives undefined as soon as there is something to say. */
  #poll(batch: Batch): Promise<HeartbeatResponse | undefined> {
    // The server ends an overtaken poll, which keeps its connection for reuse. Only one that lingers is cut off.
    this.#overtaken?.abort();
    const poll = this.#overtaken = new AbortController();
    return new Promise((resolve, reject) => {
      this.#interrupt = () => resolve(undefined);
      this.#send(batch, this.#waitMs, poll.signal).then(resolve, reject);
    });
  }

  /** One malformed ask or launch gets the whole heartbeat refused. Halving the batch finds it, and spares the rest. */
  #isolate(error: unknown, batch: Batch, listener: HeartbeatListener): void {
    const suspects = batch.asks.length + batch.launches.length;
    if (!(error instanceof HeddleError) || suspects === 0) throw error;
    if (error.code !== "invalid-request" && error.code !== "too-large") throw error;
    this.#mustSpeak = true;
    this.#batchLimit = suspects > 1 ? Math.ceil(suspects / 2) : Infinity;
    if (suspects > 1) return;
    const why = { code: error.code, message: error.message };
    const refused: RefusedPart[] = [
      ...batch.asks.map(({ id }) => ({ ...why, ask: id })),
      ...batch.launches.flatMap(({ serials }) => serials.map((serial) => ({ ...why, serial }))),
    ];
    const settled = { ...batch, acks: [], releases: [] };
    this.outbox.confirm(settled);
    listener.replied(settled, { news: [], refused });
  }
}
