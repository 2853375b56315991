import { defineTable, type HostedEngine } from "../../../engine/host.ts";
import { ARCHIVE_INDEX } from "../archive/archive.ts";
import { Archiver } from "./archiver.ts";
import type { MaintenanceContext } from "./context.ts";
import { storeEnded } from "../archive/ended_containers.ts";
import { type Logger, messageOf, StoreUnavailable } from "../errors.ts";
import { sweepUploads } from "../files/sweep.ts";
import { hasFullPage, storePages } from "../ledger/pages.ts";
import type { Replica } from "../commit_log/replica.ts";
import { deleteExpired, deleteOrphans, expire } from "./retention.ts";
import { Snapshotter } from "../commit_log/snapshotter.ts";

type Routine = "snapshot" | "archive" | "containers" | "ledger" | "sweep";

interface SweepRecord {
  readonly sweptMs: number;
  /** Counts of applications at the last finished sweep. While they stay the same, no orphans can have arisen. */
  readonly applications?: string;
}

const LAST_SWEEP = defineTable<0, SweepRecord>("sweep");

/** The instance that committed last does the maintenance. The others step in after this long, in case it has died. */
const TAKEOVER_AFTER_MS = 10_000;
const RETRY_AFTER_FAILURE_MS = 5_000;
const SWEEP_EVERY_MS = 1_800_000;

/** Background work beside the batch loop. Each routine is safe to repeat, to abandon, and to do on two instances at once. */
export class Maintenance {
  readonly archiver: Archiver;
  readonly snapshotter: Snapshotter;
  readonly #context: MaintenanceContext;
  readonly #replica: Replica;
  readonly #log: Logger;
  /** The service time before which each must not start; Infinity while it runs. */
  readonly #notBeforeMs: Record<Routine, number> = { snapshot: 0, archive: 0, containers: 0, ledger: 0, sweep: 0 };
  readonly #running = new Set<Promise<void>>();
  #stopped = false;

  constructor(context: MaintenanceContext, replica: Replica, log: Logger) {
    this.#context = context;
    this.#replica = replica;
    this.#log = log;
    this.archiver = new Archiver(context);
    this.snapshotter = new Snapshotter(context.database, context.limits.snapshotAfterBytes);
  }

  /** Only archiving is worth waking for; the others follow from commits. */
  nextDueMs(): number {
    const dueMs = this.archiver.dueMs(this.#replica.engine) + (this.#replica.ownsHead ? 0 : TAKEOVER_AFTER_MS);
    return Math.max(dueMs, this.#notBeforeMs.archive);
  }

  /** Starts whatever is due. Call while the engine shows committed state. */
  startDue(): void {
    const { engine, head, ownsHead, clock } = this.#replica;
    const { newId, read } = this.#context;
    if (this.#stopped || !engine.initialized) return;
    if (this.nextDueMs() <= clock.nowMs) this.#start("archive", () => this.archiver.pass());
    if (!ownsHead) return;
    if (this.#notBeforeMs.containers <= clock.nowMs && engine.containers.anyToForget) {
      this.#start("containers", () => storeEnded(this.#context, engine));
    }
    if (hasFullPage(engine)) this.#start("ledger", () => storePages(this.#context));
    if (this.#isSweepDue(engine)) this.#start("sweep", () => this.#sweep());
    if (this.snapshotter.isDue(head)) {
      const capture = (engine: HostedEngine) => ({ head: this.#replica.head, entries: engine.snapshot() });
      this.#start("snapshot", () => this.snapshotter.take(newId(), head, () => read(capture)));
    }
  }

  /** Resolves once no routine is running. */
  async finished(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  stop(): void {
    this.#stopped = true;
  }

  #start(routine: Routine, work: () => Promise<void>): void {
    const { clock } = this.#replica;
    if (clock.nowMs < this.#notBeforeMs[routine]) return;
    this.#notBeforeMs[routine] = Infinity;
    const running: Promise<void> = this.#run(routine, work).finally(() => this.#running.delete(running));
    this.#running.add(running);
  }

  async #run(routine: Routine, work: () => Promise<void>): Promise<void> {
    try {
      await work();
      this.#notBeforeMs[routine] = 0;
    } catch (error) {
      this.#notBeforeMs[routine] = this.#replica.clock.nowMs + RETRY_AFTER_FAILURE_MS;
      if (!(error instanceof StoreUnavailable)) {
        this.#log("error", `Maintenance (${routine}) failed: ${messageOf(error)}`);
      }
    }
    // The loop left archiving out of its timer while it ran.
    if (routine === "archive" && this.nextDueMs() < Infinity) this.#context.wake();
  }

  #isSweepDue(engine: HostedEngine): boolean {
    const sweptMs = engine.table(LAST_SWEEP).get(0)?.sweptMs ?? 0;
    return engine.nowMs - sweptMs >= Math.min(SWEEP_EVERY_MS, this.#context.limits.uploadLifetimeMs / 2);
  }

  async #sweep(): Promise<void> {
    const { limits, read, write } = this.#context;
    const begun = await write((engine) => {
      if (!this.#isSweepDue(engine)) return undefined;
      const table = engine.table(LAST_SWEEP);
      const before = table.get(0);
      const expired = expire(engine, limits);
      const archived = Array.from(engine.table(ARCHIVE_INDEX).values());
      const withResults = archived.filter(({ blobBytes }) => blobBytes > 0).length;
      const applications = [engine.applications.nextId, engine.applications.size, archived.length, withResults].join();
      table.put(0, { ...before, sweptMs: engine.nowMs });
      return { expired, applications, idle: applications === before?.applications };
    });
    if (!begun) return;
    await deleteExpired(this.#context, begun.expired);
    await sweepUploads(this.#context, () => read((engine) => engine.applications.filesInUse({ endedToo: true })));
    if (begun.idle) return;
    await deleteOrphans(this.#context);
    await write((engine) => {
      const table = engine.table(LAST_SWEEP);
      table.put(0, { ...table.get(0)!, applications: begun.applications });
    });
  }
}
