import {
  type ChangeSet,
  type ContainerRecord,
  type HostedEngine,
  isChangeOf,
  KINDS,
  type RecordKey,
  type RecordKind,
} from "../../../engine/host.ts";
import type { Clock } from "../../../sdk/clock.ts";

/**
 * What a parked poll waits on: a node with its containers, an application with all that belongs to it, one container,
 * or any record of a kind.
 */
export type Topic =
  | { readonly node: string }
  | { readonly application: number }
  | { readonly container: number }
  | { readonly kind: RecordKind };

interface Parked {
  readonly topics: readonly Topic[];
  readonly key: string | undefined;
  readonly signal: AbortSignal | undefined;
  /** Gives the news, if there is any. */
  readonly view: (engine: HostedEngine) => unknown;
  readonly resolve: (news: unknown) => void;
  readonly reject: (error: unknown) => void;
  /** Leaves with nothing to say. */
  readonly release: () => void;
  readonly cancelTimer: () => void;
}

type Waiters = Map<RecordKey, Set<Parked>>;

/** Long polls that wait for news. A commit costs one look-up for each change, however many are parked. */
export class ParkedPolls {
  readonly #all = new Set<Parked>();
  readonly #byKey = new Map<string, Parked>();
  readonly #nodes: Waiters = new Map();
  readonly #applications: Waiters = new Map();
  readonly #containers: Waiters = new Map();
  readonly #kinds: Waiters = new Map();
  readonly #affected = new Set<Parked>();
  readonly #clock: Clock;
  #refusing = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get size(): number {
    return this.#all.size;
  }

  get refusing(): boolean {
    return this.#refusing;
  }

  park<T>(
    topics: readonly Topic[],
    view: (engine: HostedEngine) => T | undefined,
    timeoutMs: number,
    key: string | undefined,
    signal: AbortSignal | undefined,
  ): Promise<T | undefined> | undefined {
    if (this.#refusing || signal?.aborted) return undefined;
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const release = (): void => {
      this.#leave(parked);
      resolve(undefined);
    };
    const cancelTimer = this.#clock.timer(timeoutMs, release);
    const parked: Parked = { topics, key, signal, view, resolve, reject, release, cancelTimer };
    signal?.addEventListener("abort", release);
    this.#all.add(parked);
    if (key !== undefined) this.#byKey.set(key, parked);
    for (const topic of topics) {
      const [waiters, name] = this.#place(topic);
      if (!waiters.has(name)) waiters.set(name, new Set());
      waiters.get(name)!.add(parked);
    }
    return promise as Promise<T | undefined>;
  }

  /** Ends the poll that waits under that key. */
  release(key: string): void {
    this.#byKey.get(key)?.release();
  }

  /** Marks the polls that a change set affects, for the next `wake`. */
  note(changes: ChangeSet, engine: HostedEngine): void {
    if (this.#all.size === 0) return;
    const marked = new Set<Set<Parked>>();
    const mark = (waiters: Waiters, key: RecordKey | undefined): void => {
      const polls = key === undefined || waiters.size === 0 ? undefined : waiters.get(key);
      if (polls) marked.add(polls);
    };
    let lastKind: string | undefined;
    let last: ContainerRecord | undefined;
    for (const change of changes) {
      // Like changes come in runs.
      if (change.kind !== lastKind) mark(this.#kinds, change.kind);
      lastKind = change.kind;
      if (isChangeOf(change, KINDS.container)) {
        const record = change.after ?? change.before;
        mark(this.#containers, change.key);
        if (record?.node !== last?.node) mark(this.#nodes, record?.node);
        if (record?.app !== last?.app) mark(this.#applications, record?.app);
        last = record;
      } else if (isChangeOf(change, KINDS.node)) {
        mark(this.#nodes, change.key);
      } else if (isChangeOf(change, KINDS.application)) {
        mark(this.#applications, change.key);
      } else if (isChangeOf(change, KINDS.tally)) {
        mark(this.#applications, engine.applications.idOfAsk(change.key));
      } else if (isChangeOf(change, KINDS.ask) || isChangeOf(change, KINDS.attempt)) {
        mark(this.#applications, (change.after ?? change.before)?.app);
      }
    }
    for (const polls of marked) for (const parked of polls) this.#affected.add(parked);
  }

  /** After a reload nobody knows what changed. */
  noteEverything(): void {
    for (const parked of this.#all) this.#affected.add(parked);
  }

  /** Call only while the engine shows committed state. */
  wake(engine: HostedEngine): void {
    for (const parked of this.#affected) this.#recheck(parked, engine);
    this.#affected.clear();
  }

  /** Ends all polls, and parks no more. */
  releaseAll(): void {
    this.#refusing = true;
    for (const parked of this.#all) parked.release();
  }

  #recheck(parked: Parked, engine: HostedEngine): void {
    try {
      const news = parked.view(engine);
      if (news === undefined) return;
      parked.resolve(news);
    } catch (error) {
      parked.reject(error);
    }
    this.#leave(parked);
  }

  #leave(parked: Parked): void {
    parked.cancelTimer();
    parked.signal?.removeEventListener("abort", parked.release);
    this.#all.delete(parked);
    this.#affected.delete(parked);
    if (parked.key !== undefined) this.#byKey.delete(parked.key);
    for (const topic of parked.topics) {
      const [waiters, name] = this.#place(topic);
      const polls = waiters.get(name);
      polls?.delete(parked);
      if (polls?.size === 0) waiters.delete(name);
    }
  }

  #place(topic: Topic): [Waiters, RecordKey] {
    if ("node" in topic) return [this.#nodes, topic.node];
    if ("application" in topic) return [this.#applications, topic.application];
    if ("container" in topic) return [this.#containers, topic.container];
    return [this.#kinds, topic.kind.name];
  }
}
