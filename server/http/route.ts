import type { HostedEngine } from "../../engine/host.ts";
import type { Access, Method } from "../../protocol/routes.ts";
import type { Caller } from "../auth/caller.ts";
import type { Services } from "../services.ts";
import type { Poll as StorePoll, Topic } from "../store/mod.ts";
import type { Failure } from "./failure.ts";

export interface Route {
  readonly method: Method;
  /** The whole path, with at most one `:name` in a segment. A trailing slash also matches. */
  readonly path: string;
  /** Rules about one thing read its id from `:application`, `:container` or `:node`. */
  readonly access: Access;
  /** `LIMITS.bodyBytes` by default. */
  readonly bodyBytes?: number;
  /** Words every failure of this route, those before `handle` included. The native shape by default. */
  readonly errorResponse?: (failure: Failure, request: Request) => Response;
  /** Security headers are added to the reply, unless it has its own of the same name. */
  readonly handle: (call: Call) => Response | Promise<Response>;
}

/** What the pipeline needs of a route. A request that matches none has these too. */
export type RouteRules = Omit<Route, "handle">;

/** A function of the state, which runs only once the caller has passed the route's access rule on that same state. */
export type Work<T> = (engine: HostedEngine, caller: Caller) => T;

export interface Poll<T> extends Pick<StorePoll<void, T>, "mostMs" | "gatherMs" | "key"> {
  readonly write?: Work<void>;
  readonly topics: readonly Topic[];
  /** Undefined parks the call until a commit touches a topic. */
  readonly view: Work<T | undefined>;
  readonly waitMs: number;
  /** Its signal ends the wait. By default, the client's leaving does. */
  readonly endedBy?: { readonly signal: AbortSignal };
}

/** One request. Whatever the handler does, no reply leaves before the access rule has passed on committed state. */
export interface Call {
  readonly request: Request;
  readonly url: URL;
  /** Decoded once. */
  readonly params: Readonly<Record<string, string>>;
  readonly services: Services;
  /** The body as it arrives, up to the route's limit. */
  chunks(): AsyncIterable<Uint8Array>;
  text(): Promise<string>;
  /** An empty body reads as `{}`. */
  json(): Promise<unknown>;
  /** Its time holds up scheduling: gather records here, which are immutable, and format them outside. */
  read<T>(work: Work<T>): Promise<T>;
  /** All or nothing. It may run more than once, so it must touch nothing but `engine`. */
  write<T>(work: Work<T>): Promise<T>;
  /** Resolves to undefined when the wait is over, by which time `write` is committed and `view` has run. */
  poll<T>(poll: Poll<T>): Promise<T | undefined>;
  /** For a stream: whether the caller would still pass the access rule. */
  isAllowed(engine: HostedEngine): boolean;
  /** Runs costly work outside the store, and counts its time against the caller's quota. Refused when that is spent. */
  metered<T>(work: () => T): T;
  /** The same, but never refused: for work that follows a write. */
  charged<T>(work: () => T): T;
  /** For a streamed reply: counts the request as open, with `bytes` in memory, until the returned function is called. */
  hold(bytes: number): () => void;
}
