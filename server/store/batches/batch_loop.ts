import type { ConfigSource } from "../../../engine/config.ts";
import type { ChangeSet, HostedEngine } from "../../../engine/host.ts";
import { closedError, type Database, WriteFailed } from "../kv/database.ts";
import { type Logger, messageOf, StoreDamaged, StoreUnavailable } from "../errors.ts";
import type { Replica } from "../commit_log/replica.ts";
import { resumeAfterRestore } from "../backup/restored.ts";
import { WriteProbe } from "./write_probe.ts";

/** One request's part in a batch. */
export interface Job {
  /** Runs before the commit, perhaps several times. It must not throw. */
  write?(engine: HostedEngine): void;
  /** Runs once, when the engine shows only what is committed. It must not throw. */
  finish(engine: HostedEngine): void;
  fail(error: unknown): void;
}

export interface LoopOptions {
  readonly database: Database;
  readonly replica: Replica;
  readonly newId: () => string;
  readonly seed: ConfigSource;
  readonly waitingRequests: number;
  readonly log: Logger;
  /** Called whenever the engine has come to a committed state. */
  readonly settled: () => void;
  /** The service time at which `settled` next has something to do. */
  readonly nextChoreMs: () => number;
}

/** These two keep a batch to some tens of milliseconds. */
const BATCH_JOBS = 2_000;
const BATCH_GRANTS = 2_000;
/** Where a commit takes longer than that, a batch grants about as long as it will then wait. */
const GRANTS_PER_MS = 100;
const MOST_BATCH_GRANTS = 10_000;
const LOSSES_BEFORE_TURN = 2;
const LOSSES_BEFORE_FORCE = 3;
const GIVING_WAY = 0.25;
/** Service time that no commit has stored dies with the instance, so it is written now and then while a timer runs. */
const UNSTORED_CLOCK_MS = 60_000;
const AFTER_FAILURE_MS = 1_000;
const AFTER_DAMAGE_MS = 10_000;

/** The one owner of the engine: it gathers requests into a batch, commits what they changed, and only then replies. */
export class BatchLoop {
  commits = 0;
  conflicts = 0;
  readonly #options: LoopOptions;
  readonly #probe: WriteProbe;
  #waiting: Job[] = [];
  #running: Promise<void> | undefined;
  #wanted = false;
  #noticed = "";
  #moreToGrant = false;
  /** Whether the head has been read since the batch's jobs arrived. */
  #confirmed = false;
  #commitRefused = false;
  #batchFailure: Error | undefined;
  #stepFailure: Error | undefined;
  #loggedProblem: string | undefined;
  #failedAtMs = 0;
  #stopping = false;
  #cancelTimer: (() => void) | undefined;

  constructor(options: LoopOptions) {
    this.#options = options;
    this.#probe = new WriteProbe(options.database);
    options.database.onWritesChange = () => this.wake();
  }

  /** Why the pool's work is not getting done, or is about not to. It passes with its cause. */
  get failure(): Error | undefined {
    const known = this.#storeFailure ?? this.#stepFailure;
    if (known || !this.#options.database.kv.isDiskFull?.()) return known;
    return new StoreUnavailable("Cannot write to the database: its disk is full");
  }

  get #storeFailure(): Error | undefined {
    return this.#batchFailure ?? this.#options.database.refusedWrite?.error;
  }

  add(job: Job): void {
    if (this.#stopping) return job.fail(closedError());
    if (this.#waiting.length >= this.#options.waitingRequests) {
      return job.fail(new StoreUnavailable("Cannot take the request: too many are waiting for the database"));
    }
    this.#waiting.push(job);
    this.wake();
  }

  /** Takes word that the head has had this versionstamp, and catches up unless it knows as much by the next batch. */
  notice(versionstamp: string): void {
    if (versionstamp > this.#noticed) this.#noticed = versionstamp;
    if (this.#isBehind()) this.wake();
  }

  /** Takes no more jobs, and resolves once those in hand are answered. */
  async stop(): Promise<void> {
    this.#stopping = true;
    this.#cancelTimer?.();
    await this.#running;
  }

  /** Runs a batch, with or without jobs. */
  wake(): void {
    if (this.#stopping) return;
    this.#wanted = true;
    this.#running ??= this.#run();
  }

  async #run(): Promise<void> {
    this.#cancelTimer?.();
    // Requests that arrive together share the first batch too.
    await undefined;
    while (this.#waiting.length > 0 || (this.#wanted && !this.#stopping)) {
      this.#wanted = false;
      const jobs = this.#waiting.splice(0, BATCH_JOBS);
      try {
        await this.#settle(jobs);
      } catch (error) {
        this.#failAll(jobs, error);
        continue;
      } finally {
        this.#review();
      }
      const { replica, settled } = this.#options;
      for (const job of jobs) job.finish(replica.engine);
      settled();
      this.#wanted ||= this.#isBehind();
    }
    this.#running = undefined;
    if (!this.#stopping) this.#setTimer();
  }

  /** Resolves once the engine shows the jobs' effects, on a head that was current at some moment after they arrived. */
  async #settle(jobs: readonly Job[]): Promise<void> {
    const { database: { clock }, replica, newId, settled } = this.#options;
    const last = this.#batchFailure;
    this.#confirmed = false;
    // Damage is looked at again now and then, not for every request.
    if (last instanceof StoreDamaged && clock.nowMs() - this.#failedAtMs < AFTER_DAMAGE_MS) throw last;
    let tryMs = 0;
    for (let losses = 0, look = this.#isBehind() || this.#storeFailure !== undefined;;) {
      if (look) {
        look = false;
        // Forgetting it keeps a watch that is wrong from costing more than one read.
        this.#noticed = "";
        if (await replica.catchUp(true)) settled();
        this.#confirmed = true;
      }
      const startMs = clock.nowMs();
      const changes = this.#execute(jobs);
      if (changes.length === 0 && !this.#mustStoreClock()) {
        const needsLook = !this.#confirmed && (jobs.length > 0 || replica.clock.reserveMs === 0);
        if (!needsLook || !await replica.catchUp(false)) break;
        this.#confirmed = true;
        settled();
        continue;
      }
      const { sequence } = replica.head;
      if (replica.turn.taken) {
        replica.engine.undo(changes);
        await replica.turn.outwait();
        look = true;
      } else if (await replica.commit(newId(), changes)) {
        this.commits++;
        this.#commitRefused = false;
        // A commit is over only when the database has answered, so this does not keep the event loop from requests.
        this.#wanted ||= this.#moreToGrant;
        break;
      } else {
        this.conflicts++;
        this.#confirmed = true;
        tryMs = clock.nowMs() - startMs;
        settled();
      }
      // Giving way to one claim is no reason to make another, but giving way again and again is.
      losses += replica.head.sequence > sequence ? 1 : GIVING_WAY;
      if (losses >= LOSSES_BEFORE_TURN && !replica.turn.taken) {
        await replica.turn.claim(tryMs, losses >= LOSSES_BEFORE_FORCE);
        look = true;
      }
    }
    if (replica.turn.held) await replica.turn.release();
    this.#batchFailure = undefined;
  }

  #execute(jobs: readonly Job[]): ChangeSet {
    const { database, replica, seed, log } = this.#options;
    const { engine } = replica;
    const wallMs = Math.floor(database.clock.wallMs());
    engine.setTime(replica.clock.nowMs, wallMs);
    if (!engine.initialized) engine.atomically(() => engine.initialize(wallMs, seed, "first start"));
    resumeAfterRestore(engine);
    for (const job of jobs) job.write?.(engine);
    const budget = Math.max(BATCH_GRANTS, Math.min(MOST_BATCH_GRANTS, Math.floor(GRANTS_PER_MS * replica.commitMs)));
    try {
      this.#moreToGrant = engine.atomically(() => engine.step(budget));
      if (this.#stepFailure) log("info", "Scheduling works again");
      this.#stepFailure = undefined;
    } catch (error) {
      // The requests still go through, so that an operator can kill or reconfigure whatever trips the scheduler.
      if (!this.#stepFailure) log("error", `Scheduling failed: ${error instanceof Error ? error.stack : error}`);
      this.#stepFailure = new Error(`Cannot schedule: ${messageOf(error)}`, { cause: error });
      this.#moreToGrant = false;
    }
    for (const fault of engine.takePluginFaults()) log("warn", fault);
    this.#commitRefused &&= database.refusedWrite !== undefined;
    if (!this.#commitRefused) replica.clock.fitTo(engine.config);
    return engine.takeChanges();
  }

  #isBehind(): boolean {
    const { loaded, versionstamp } = this.#options.replica;
    return !loaded || versionstamp === "" || this.#noticed > (versionstamp ?? "");
  }

  #nextDueMs(): number {
    return Math.min(this.#options.replica.engine.nextDeadlineMs(), this.#options.nextChoreMs());
  }

  #mustStoreClock(): boolean {
    const { engine, head } = this.#options.replica;
    return engine.nowMs - head.clockMs >= UNSTORED_CLOCK_MS && this.#nextDueMs() < Infinity;
  }

  #failAll(jobs: readonly Job[], thrown: unknown): void {
    const { database, replica } = this.#options;
    const error = thrown instanceof Error ? thrown : new Error(messageOf(thrown));
    if (!(error instanceof StoreUnavailable)) replica.discard();
    if (error !== this.#batchFailure) this.#failedAtMs = database.clock.nowMs();
    this.#batchFailure = error;
    const refused = error instanceof WriteFailed;
    if (refused) this.#stopServiceClock();
    // The changes have been undone, so the engine shows what is committed, and that is all that a read needs.
    const canRead = refused && this.#confirmed && replica.loaded && replica.engine.initialized;
    for (const job of jobs) {
      if (canRead && !job.write) job.finish(replica.engine);
      else job.fail(error);
    }
  }

  /** No heartbeat can be stored, and reads alone would keep the clock running until every node has expired. */
  #stopServiceClock(): void {
    const { clock } = this.#options.replica;
    this.#commitRefused = true;
    clock.confirm(0);
    clock.capMs = 0;
  }

  #review(): void {
    const { database, log } = this.#options;
    this.#probe.start();
    const problem = this.#storeFailure?.message;
    if (problem === this.#loggedProblem || database.closed) return;
    this.#loggedProblem = problem;
    if (problem === undefined) log("info", "The store works again");
    else log("error", problem);
  }

  /** Requests drive the engine's timers; this covers the time between them. */
  #setTimer(): void {
    const { database: { clock }, replica } = this.#options;
    let waitMs = AFTER_FAILURE_MS;
    if (!this.#storeFailure && !this.#stepFailure) {
      const dueInMs = this.#moreToGrant ? 0 : this.#nextDueMs() - replica.clock.nowMs;
      if (dueInMs === Infinity) return;
      waitMs = Math.max(1, Math.ceil(Math.min(dueInMs, replica.clock.reserveMs)));
    }
    this.#cancelTimer = clock.timer(waitMs, () => this.wake());
  }
}
