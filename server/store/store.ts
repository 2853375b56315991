import { randomBytes } from "node:crypto";
import { SMALL_POOL } from "../../engine/config.ts";
import { type ChangeSet, HostedEngine } from "../../engine/host.ts";
import type { UsageRow } from "../../protocol/usage.ts";
import { systemClock } from "../../sdk/clock.ts";
import { Absences } from "./absences.ts";
import { type Archive, ARCHIVE_INDEX, type ArchivedRecord, ArchiveReader } from "./archive/archive.ts";
import { BatchLoop } from "./batches/batch_loop.ts";
import type { ByteStore } from "./bytes/byte_store.ts";
import { openBytes } from "./bytes/object_bytes.ts";
import type { MaintenanceContext } from "./maintenance/context.ts";
import { Maintenance } from "./maintenance/maintenance.ts";
import { closedError, Database } from "./kv/database.ts";
import type { Logger } from "./errors.ts";
import { type CommitListener, Feed } from "./batches/feed.ts";
import { Files } from "./files/files.ts";
import { Uploads } from "./files/uploads.ts";
import { HeadWatch } from "./commit_log/head_watch.ts";
import { runRequest } from "./batches/requests.ts";
import { type LedgerState, usageRows, type UsageSelection } from "./ledger/report.ts";
import { limitsFor, type StoreLimits } from "./limits.ts";
import type { Poll, StoreOptions, StoreStatus } from "./options.ts";
import { ParkedPolls } from "./batches/parked_polls.ts";
import { purge } from "./maintenance/purge.ts";
import { Quota } from "./quota.ts";
import type { Recovered } from "./commit_log/recovery.ts";
import { Replica } from "./commit_log/replica.ts";
import { Logs } from "./task_logs/logs.ts";
import { countUsage } from "./maintenance/usage.ts";

/** Deno Deploy kills an instance five seconds after it has asked it to stop. */
const CLOSE_WITHIN_MS = 3_000;

/** One instance's access to the state that all instances share. Nothing that it answers can be lost afterwards. */
export class Store {
  /** How much it keeps. */
  readonly limits: StoreLimits;
  /** Reads files and outputs. */
  readonly files: Files;
  /** Stores them. */
  readonly uploads: Uploads;
  /** What containers print. */
  readonly logs: Logs;
  /** Resting nodes whose next poll is due. */
  readonly absences: Absences;
  readonly #context: MaintenanceContext;
  readonly #archive: ArchiveReader;
  readonly #log: Logger;
  readonly #database: Database;
  readonly #replica: Replica;
  readonly #loop: BatchLoop;
  readonly #polls: ParkedPolls;
  readonly #feed: Feed;
  readonly #watch: HeadWatch;
  readonly #maintenance: Maintenance;
  #closing: Promise<void> | undefined;

  /** Call `open`, which also loads the state. */
  constructor(options: StoreOptions, instanceId: string, database: Database, bytes: ByteStore) {
    const { seed = SMALL_POOL } = options;
    const { clock } = database;
    const log = options.log ?? ((): void => {});
    const limits = limitsFor(options.storage !== undefined, options.limits);
    const makeEngine = (): HostedEngine => new HostedEngine(options.plugins);
    this.#log = log;
    this.limits = limits;
    this.#database = database;
    let count = 0;
    const newId = (): string => {
      const id = `${instanceId}.${count.toString(36)}`;
      count++;
      return id;
    };
    const replica = new Replica(database, instanceId, makeEngine, {
      committed: (sequence, wallMs, changes) => this.#committed(sequence, wallMs, changes),
      replayed: (sequence, wallMs, changes) => this.#feed.remember({ sequence, wallMs, changes, gap: false }),
      reloaded: (recovered) => this.#reloaded(recovered),
    });
    const loop = new BatchLoop({
      database,
      replica,
      newId,
      seed,
      log,
      waitingRequests: limits.waitingRequests,
      onCommittedState: () => this.#onCommittedState(),
      nextMaintenanceMs: () => this.#maintenance.nextDueMs(),
    });
    this.#replica = replica;
    this.#loop = loop;
    this.#polls = new ParkedPolls(clock);
    this.#feed = new Feed(log);
    this.#watch = new HeadWatch(database, {
      interested: () => this.#polls.size + loop.waiting > 0,
      seen: (versionstamp) => loop.notice(versionstamp),
    });
    const access = { read: this.read.bind(this), write: this.write.bind(this), wake: () => loop.wake() };
    const roomBytes = (): number => bytes.roomBytes();
    const quota = new Quota({ clock, limits, roomBytes, count: () => countUsage(this.#context) });
    this.#context = { database, bytes, quota, limits, newId, serviceMs: () => replica.clock.nowMs, ...access };
    this.files = new Files(database, bytes);
    this.uploads = new Uploads(this.#context);
    this.logs = new Logs(this.#context);
    this.absences = new Absences(this.#context, () => this.#watch.seemsAlone);
    this.#archive = new ArchiveReader(database, (ids) => this.#lookUpArchived(ids));
    this.#maintenance = new Maintenance(this.#context, replica, log);
  }

  /** Loads the state, or seeds an empty database. Throws StoreDamaged if what is there cannot be used. */
  static async open(options: StoreOptions): Promise<Store> {
    const { kv, clock = systemClock, storage, instanceId = randomBytes(8).toString("hex") } = options;
    const database = new Database(kv, clock);
    const store = new Store(options, instanceId, database, await openBytes(database, storage, instanceId));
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

  /** The last commit that this instance has applied. */
  get sequence(): number {
    return this.#replica.head.sequence;
  }

  /**
   * Runs commands, all or none, and resolves once they are committed. After a lost race `work` runs again on newer state,
   * so it must touch nothing but the engine.
   */
  write<T>(work: (engine: HostedEngine) => T): Promise<T> {
    return runRequest(this.#loop, work, (_, written) => written);
  }

  /** Looks at committed state that holds every commit answered, by any instance, before this call. */
  read<T>(view: (engine: HostedEngine) => T): Promise<T> {
    return runRequest(this.#loop, undefined, view);
  }

  /** A long poll. It resolves to undefined when its time is up, its signal aborts or the instance shuts down. */
  poll<T, W = undefined>(poll: Poll<W, T>): Promise<T | undefined> {
    const { write, topics, view, timeoutMs, mostMs, gatherMs = 0, key, endedBy } = poll;
    const { clock } = this.#database;
    const unhurried = gatherMs > 0 && timeoutMs > 0 && !this.#polls.refusing && !endedBy?.signal.aborted;
    const endMs = unhurried ? clock.nowMs() + timeoutMs : undefined;
    const gathered = unhurried ? this.#flushBy(Math.min(gatherMs, timeoutMs), endedBy?.signal) : undefined;
    const reply = runRequest(this.#loop, write, (engine, written) => {
      gathered?.();
      const news = view(engine, written);
      if (key !== undefined) this.#polls.release(key);
      if (news !== undefined) return news;
      const waitMs = Math.min(endMs === undefined ? timeoutMs : endMs - clock.nowMs(), mostMs?.(engine) ?? Infinity);
      if (waitMs <= 0) return undefined;
      const waitedFor = typeof topics === "function" ? topics(written) : topics;
      const parked = this.#polls.park(waitedFor, (later) => view(later, written), waitMs, key, endedBy?.signal);
      if (parked) this.#watch.start();
      return parked;
    }, unhurried);
    return gathered ? reply.finally(gathered) : reply;
  }

  /** Looks at the engine as it is now, which may be stale or uncommitted. No reply may rest on it. */
  peek<T>(view: (engine: HostedEngine) => T): T | undefined {
    return this.#replica.loaded && this.#replica.engine.initialized ? view(this.#replica.engine) : undefined;
  }

  /**
   * Tells `listener` of every commit after `afterSequence`, by default from now on, and returns the function that ends it.
   * Other instances' commits arrive at once while a poll is parked, and otherwise with the next request.
   */
  subscribe(listener: CommitListener, afterSequence: number = this.sequence): () => void {
    this.#feed.add(listener, afterSequence);
    if (afterSequence !== this.sequence) {
      // If this fails, the next commit brings the listener up to date instead.
      this.read((engine) => this.#feed.replay(listener, this.sequence, engine)).catch(() => {});
    }
    return () => this.#feed.remove(listener);
  }

  /** Deletes the logs and files of an application that has ended. */
  deleteResults(app: number): Promise<void> {
    return purge(this.#context, this.#maintenance.archiver, this.#archive, app);
  }

  /** Adds up use, from what a read found in memory and the pages that had been stored by then. */
  usageRows(state: LedgerState, selection: UsageSelection, charged: <T>(work: () => T) => T): Promise<UsageRow[]> {
    return usageRows(this.#database, state, selection, charged);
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
      snapshots: this.#maintenance.snapshotter.written,
      kvReads: this.#database.reads,
      kvWrites: this.#database.writes,
    };
  }

  /** Answers all long polls now and parks no more, so that an HTTP server can drain. */
  releasePolls(): void {
    this.#polls.releaseAll();
    this.#loop.flush();
    this.absences.close();
    this.logs.releaseReaders();
  }

  /** Answers the requests in hand and stops, within three seconds even if the database is down. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    this.releasePolls();
    this.#watch.stop();
    this.#maintenance.stop();
    const cancel = this.#database.clock.timer(CLOSE_WITHIN_MS, () => this.#database.close());
    await this.#loop.stop();
    await this.#maintenance.finished();
    cancel();
    this.#database.close();
  }

  /** Starts a batch at that time or that signal, unless the function that it returns is called first. */
  #flushBy(ms: number, signal: AbortSignal | undefined): () => void {
    const flush = (): void => this.#loop.flush();
    const cancel = this.#database.clock.timer(ms, flush);
    signal?.addEventListener("abort", flush);
    this.#watch.start();
    return () => {
      cancel();
      signal?.removeEventListener("abort", flush);
    };
  }

  #committed(sequence: number, wallMs: number, changes: ChangeSet): void {
    const { engine, ownsHead } = this.#replica;
    if (!ownsHead) this.#watch.noteOtherWriter();
    this.#polls.note(changes, engine);
    this.#maintenance.archiver.note(changes);
    this.#archive.note(changes);
    this.#feed.publish({ sequence, wallMs, changes, gap: false }, engine);
  }

  #reloaded({ state: engine, head, catalog, damaged }: Recovered<HostedEngine>): void {
    this.#maintenance.snapshotter.catalog = catalog;
    for (const [id, problem] of damaged) {
      this.#maintenance.snapshotter.damaged.add(id);
      this.#log("warn", `${problem}. The state was rebuilt without that snapshot, and nothing is lost`);
    }
    this.#maintenance.archiver.reset(engine);
    this.#polls.noteEverything();
    this.#feed.resynchronize(head.sequence, engine);
  }

  #onCommittedState(): void {
    this.#polls.wake(this.#replica.engine);
    this.#maintenance.startDue();
  }

  /** An index row never changes where it points, so only one that seems absent needs the head read. */
  async #lookUpArchived(ids: readonly number[]): Promise<ArchivedRecord[]> {
    const lookUp = (engine: HostedEngine): ArchivedRecord[] =>
      ids.flatMap((id) => engine.table(ARCHIVE_INDEX).get(id) ?? []);
    const known = this.peek(lookUp);
    return known?.length === ids.length ? known : await this.read(lookUp);
  }
}
