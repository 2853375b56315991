import type { HostedEngine } from "../../engine/host.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { authorize } from "../auth/access.ts";
import { authenticate } from "../auth/authenticate.ts";
import { type Caller, NOBODY } from "../auth/caller.ts";
import type { Credential } from "../auth/credential.ts";
import type { Services } from "../services.ts";
import type { Body } from "./body.ts";
import { parseJson } from "./json.ts";
import type { Call, Poll, RouteRules, Work } from "./route.ts";
import type { Ticket } from "./throttle.ts";

export interface Incoming {
  readonly request: Request;
  readonly url: URL;
  readonly route: RouteRules;
  readonly params: Readonly<Record<string, string>>;
  readonly credential: Credential;
  readonly body: Body;
}

/** Applies the access rule inside each visit to the store, so that it costs no round trip of its own. */
export class GuardedCall implements Call {
  readonly request: Request;
  readonly url: URL;
  readonly params: Readonly<Record<string, string>>;
  readonly services: Services;
  /** Whether the access rule has been applied in a visit to the store. */
  checked: boolean;
  readonly #incoming: Incoming;
  readonly #ticket: Ticket;

  constructor(incoming: Incoming, services: Services, ticket: Ticket) {
    this.request = incoming.request;
    this.url = incoming.url;
    this.params = incoming.params;
    this.services = services;
    this.checked = incoming.route.access === "public";
    this.#incoming = incoming;
    this.#ticket = ticket;
  }

  chunks(): AsyncIterable<Uint8Array> {
    return this.#incoming.body.chunks(this.#ticket);
  }

  text(): Promise<string> {
    return this.#incoming.body.text(this.#ticket);
  }

  json(): Promise<unknown> {
    return this.text().then((text) => this.metered(() => parseJson(text)));
  }

  read<T>(work: Work<T>): Promise<T> {
    return this.services.store.read((engine) => this.#run(engine, work));
  }

  write<T>(work: Work<T>): Promise<T> {
    return this.services.store.write((engine) => this.#run(engine, work));
  }

  poll<T>({ write, topics, view, waitMs, mostMs, gatherMs, key, endedBy }: Poll<T>): Promise<T | undefined> {
    return this.services.store.poll({
      write: write && ((engine) => this.#run(engine, write)),
      topics,
      view: (engine) => {
        const caller = this.#caller(engine);
        return this.#ticket.metered(() => view(engine, caller));
      },
      timeoutMs: Math.min(waitMs, LIMITS.waitMs),
      mostMs,
      gatherMs,
      key,
      endedBy: endedBy ?? this.request,
    });
  }

  isAllowed(engine: HostedEngine): boolean {
    try {
      this.#caller(engine);
      return true;
    } catch {
      return false;
    }
  }

  metered<T>(work: () => T): T {
    this.#ticket.requireNoDebt();
    return this.#ticket.metered(work);
  }

  charged<T>(work: () => T): T {
    return this.#ticket.metered(work);
  }

  hold(bytes: number): () => void {
    this.#ticket.buffer(bytes);
    this.#ticket.retain();
    let held = true;
    return () => {
      if (held) this.#ticket.release();
      held = false;
    };
  }

  #run<T>(engine: HostedEngine, work: Work<T>): T {
    const caller = this.#caller(engine);
    return this.metered(() => work(engine, caller));
  }

  #caller(engine: HostedEngine): Caller {
    const { route: { access }, credential } = this.#incoming;
    if (access === "public") return NOBODY;
    this.checked = true;
    const caller = authenticate(engine, credential, this.services);
    authorize(engine, caller, access, this.params);
    return caller;
  }
}
