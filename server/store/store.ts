import { randomBytes } from "node:crypto";
import { SMALL_POOL } from "../../engine/config/defaults.ts";
import { Core } from "../../engine/core.ts";
import type { ChangeSet } from "../../engine/state/changes.ts";
import { systemClock } from "../../sdk/clock.ts";
import { type Archive, type ArchivedRecord, archiveIndex, ArchiveReader } from "./archive.ts";
import { BatchLoop } from "./batch_loop.ts";
import { Chores } from "./chores.ts";
import { closedError, Database } from "./database.ts";
import type { Logger } from "./errors.ts";
import { type CommitListener, Feed } from "./feed.ts";
import { type Files, FileStore } from "./files.ts";
import { HeadWatch } from "./head_watch.ts";
import { runJob } from "./jobs.ts";
import { DEFAULT_LIMITS, type StoreLimits } from "./limits.ts";
import { type Logs, LogStore } from "./logs.ts";
import type { Poll, StoreOptions, StoreStatus } from "./options.ts";
import { ParkedPolls } from "./parked_polls.ts";
import type { Recovered } from "./recovery.ts";
import { Replica } from "./replica.ts";

/** Deno Deploy kills an instance five seconds after it has asked it to stop. */
const CLOSE_WITHIN_MS = 3_000;

/** One instance's way to the state that all instances share. Nothing that it answers can be lost afterwards. */
export class Store {
  /** How much it keeps. */
  readonly limits: StoreLimits;
  /** Files and outputs. */
  readonly files: Files;
  readonly #archive: ArchiveReader;
  readonly #logs: LogStore;
  readonly #log: Logger;
  readonly #database: Database;
  readonly #replica: Replica;
  readonly #loop: BatchLoop;
  readonly #polls: ParkedPolls;
  readonly #feed: Feed;
  readonly #watch: HeadWatch;
  readonly #chores: Chores;
  #closing: Promise<void> | undefined;

  private constructor(options: StoreOptions) {
    const { kv, clock = systemClock, instanceId = randomBytes(8).toString("hex"), seed = SMALL_POOL } = options;
    const log = this.#log = options.log ?? ((): void => {});
    const limits = this.limits = { ...DEFAULT_LIMITS, ...options.limits };
    const database = this.#database = new Database(kv, clock);
    let count = 0;
    const newId = (): string => `${instanceId}.${(count++).toString(36)}`;
    const replica = this.#replica = new Replica(database, instanceId, () => new Core(options.plugins ?? {}), {
      committed: (sequence, wallMs, changes) => this.#committed(sequence, wallMs, changes),
      replayed: (sequence, wallMs, changes) => this.#feed.remember({ sequence, wallMs, changes, gap: false }),
      reloaded: (recovered) => this.#reloaded(recovered),
    });
    const loop = this.#loop = new BatchLoop({
      database,
      replica,
      newId,
      seed,
      log,
      waitingRequests: limits.waitingRequests,
      settled: () => this.#settled(),
      nextChoreMs: () => this.#chores.nextDueMs(),
    });
    this.#polls = new ParkedPolls(clock);
    this.#feed = new Feed(log);
    this.#watch = new HeadWatch(database, {
      interested: () => this.#polls.size > 0,
      seen: (versionstamp) => loop.notice(versionstamp),
    });
    const files = this.files = new FileStore(database, limits, newId, () => replica.clock.nowMs);
    this.#logs = new LogStore(database, limits.logBytes);
    this.#archive = new ArchiveReader(database, (ids) => this.#lookUpArchived(ids));
    const reach = { read: this.read.bind(this), write: this.write.bind(this), wake: () => loop.wake() };
    this.#chores = new Chores({ database, limits, newId, ...reach }, replica, files, log);
  }

  /** Loads the state, or seeds an empty database. Throws StoreDamaged if what is there cannot be used. */
  static async open(options: StoreOptions): Promise<Store> {
    const store = new Store(options);
    try {
      await store.read(() => {});
    } catch (error) {
      await store.close();
      throw error;
    }
    return store;
  }

  /** Applications that have ended and left memory. */
  get archive(): Archive {
    return this.#archive;
  }

  /** What containers print. */
  get logs(): Logs {
    return this.#logs;
  }

  /** The last commit that this instance has applied. */
  get sequence(): number {
    return this.#replica.head.sequence;
  }

  /**
   * Runs commands, all or none, and resolves once they are committed. After a lost race `work` runs again on newer state,
   * so it must touch nothing but the engine.
   */
  write<T>(work: (core: Core) => T): Promise<T> {
    return runJob(this.#loop, work, (_, written) => written);
  }

  /** Looks at committed state that holds every commit answered, by any instance, before this call. */
  read<T>(view: (core: Core) => T): Promise<T> {
    return runJob(this.#loop, undefined, view);
  }

  /** A long poll. It resolves to undefined when its time is up, its signal aborts or the instance shuts down. */
  poll<T, W = undefined>({ write, topics, view, timeoutMs, signal }: Poll<W, T>): Promise<T | undefined> {
    return runJob(this.#loop, write, (core, written) => {
      const news = view(core, written);
      if (news !== undefined) return news;
      const waitedFor = typeof topics === "function" ? topics(written) : topics;
      const parked = this.#polls.park(waitedFor, (later) => view(later, written), timeoutMs, signal);
      if (parked) this.#watch.start();
      return parked;
    });
  }

  /** Looks at the engine as it is now, which may be stale or uncommitted. No reply may rest on it. */
  peek<T>(view: (core: Core) => T): T | undefined {
    return this.#replica.loaded && this.#replica.core.initialized ? view(this.#replica.core) : undefined;
  }

  /**
   * Tells `listener` of every commit after `afterSequence`, by default from now on, and returns the function that ends it.
   * Other instances' commits arrive at once while a poll is parked, and otherwise with the next request.
   */
  subscribe(listener: CommitListener, afterSequence: number = this.sequence): () => void {
    this.#feed.add(listener, afterSequence);
    if (afterSequence !== this.sequence) {
      // If this fails, the next commit brings the listener up to date instead.
      this.read((core) => this.#feed.replay(listener, this.sequence, core)).catch(() => {});
    }
    return () => this.#feed.remove(listener);
  }

  /** For health checks and metrics. It does not touch the database. */
  status(): StoreStatus {
    const problem = (this.#closing ? closedError() : this.#loop.failure)?.message;
    return {
      ready: problem === undefined,
      problem,
      sequence: this.sequence,
      parked: this.#polls.size,
      commits: this.#loop.commits,
      conflicts: this.#loop.conflicts,
      snapshots: this.#chores.snapshotter.written,
      kvReads: this.#database.reads,
      kvWrites: this.#database.writes,
    };
  }

  /** Answers all long polls now and parks no more, so that an HTTP server can drain. */
  releasePolls(): void {
    this.#polls.releaseAll();
    this.#logs.releaseReaders();
  }

  /** Answers the requests in hand and stops, within three seconds even if the database is down. */
  close(): Promise<void> {
    return this.#closing ??= this.#close();
  }

  async #close(): Promise<void> {
    this.releasePolls();
    this.#watch.stop();
    this.#chores.stop();
    const cancel = this.#database.clock.timer(CLOSE_WITHIN_MS, () => this.#database.close());
    await this.#loop.stop();
    await this.#chores.finished();
    cancel();
    this.#database.close();
  }

  #committed(sequence: number, wallMs: number, changes: ChangeSet): void {
    const { core, ownsHead } = this.#replica;
    if (!ownsHead) this.#watch.noteCompany();
    this.#polls.note(changes, core);
    this.#chores.archiver.note(changes);
    this.#archive.note(changes);
    this.#feed.publish({ sequence, wallMs, changes, gap: false }, core);
  }

  #reloaded({ core, head, catalog, damaged }: Recovered<Core>): void {
    this.#chores.snapshotter.catalog = catalog;
    for (const [id, problem] of damaged) {
      this.#chores.snapshotter.damaged.add(id);
      this.#log("warn", `${problem}. The state was rebuilt without that snapshot, and nothing is lost`);
    }
    this.#chores.archiver.reset(core);
    this.#polls.noteEverything();
    this.#feed.resynchronize(head.sequence, core);
  }

  #settled(): void {
    this.#polls.wake(this.#replica.core);
    this.#chores.startDue();
  }

  /** A line of the index never changes where it points, so only one that seems absent needs the head read. */
  async #lookUpArchived(ids: readonly number[]): Promise<ArchivedRecord[]> {
    const lookUp = (core: Core): ArchivedRecord[] => ids.flatMap((id) => archiveIndex(core).get(id) ?? []);
    const known = this.peek(lookUp);
    return known?.length === ids.length ? known : await this.read(lookUp);
  }
}
