import type { ChangeSet, HostedEngine } from "../../../engine/host.ts";
import { RECENT_CHANGES } from "../batches/feed.ts";
import type { Database } from "../kv/database.ts";
import { NewerFormat, StoreDamaged, StoreUnavailable } from "../errors.ts";
import { decode } from "../kv/format.ts";
import { HEAD, TURN } from "../kv/keys.ts";
import type { Item } from "../kv/kv.ts";
import { EMPTY_HEAD, type Head, type LogEntry, prepareEntry, readAhead, readBatchName, readLog } from "./entries.ts";
import { recover, type Recovered } from "./recovery.ts";
import { ServiceClock } from "./service_clock.ts";
import { Turn } from "./turn.ts";

/** What follows the replica. Each call finds the engine at a committed state. */
export interface ReplicaObserver {
  committed(sequence: number, wallMs: number, changes: ChangeSet): void;
  /** One of the last entries of a reload, which `reloaded` follows. */
  replayed(sequence: number, wallMs: number, changes: ChangeSet): void;
  reloaded(recovered: Recovered<HostedEngine>): void;
}

/** The head as just read, with what was read of the log beside it. */
interface Latest {
  readonly head: Head;
  readonly versionstamp: string | null;
  readonly ahead: Item[];
}

/** How many of the entries replayed at a start are kept for listeners that resume from another instance. */
const RESUMABLE_ENTRIES = 100;

/** An entry is not worth keeping if, with as many changes in each later one, the feed would drop it. */
function isResumable({ entries }: LogEntry, laterEntries: number): boolean {
  return laterEntries < RESUMABLE_ENTRIES && laterEntries * entries.length <= RECENT_CHANGES;
}

function applyEntry(engine: HostedEngine, { entries }: LogEntry): ChangeSet {
  const changes = engine.changesFrom(entries);
  engine.apply(entries);
  return changes;
}

/** This instance's copy of the state, and the two ways in which it moves: catching up and committing. */
export class Replica {
  engine: HostedEngine;
  head: Head = EMPTY_HEAD;
  versionstamp: string | null = null;
  /** Whether this instance made the last commit, which makes it the one to do the maintenance. */
  ownsHead = false;
  /** How long the database took over the last commit. */
  commitMs = 0;
  readonly clock: ServiceClock;
  readonly turn: Turn;
  readonly #database: Database;
  readonly #makeEngine: () => HostedEngine;
  readonly #observer: ReplicaObserver;
  #loaded = false;

  constructor(database: Database, instanceId: string, makeEngine: () => HostedEngine, observer: ReplicaObserver) {
    this.#database = database;
    this.#makeEngine = makeEngine;
    this.#observer = observer;
    this.engine = makeEngine();
    this.clock = new ServiceClock(database.clock);
    this.turn = new Turn(database, instanceId);
  }

  /** Reads the head, and whatever it has missed. Resolves to whether there was anything. */
  async catchUp(expectsNews: boolean): Promise<boolean> {
    if (!this.#loaded) {
      await this.#reload();
      return true;
    }
    const latest = await this.#readHead(expectsNews);
    if (latest.versionstamp === this.versionstamp) return false;
    await this.#follow(latest);
    return true;
  }

  /**
   * Makes changes that the engine already shows into the next entry. If another entry wins, or the outcome stays unknown,
   * they are undone; should the commit land after all, it is read back later like anybody else's.
   */
  async commit(batch: string, changes: ChangeSet): Promise<boolean> {
    const { nowMs, wallMs } = this.engine;
    let latest: Latest;
    try {
      const { head, early, last } = prepareEntry(this.head, nowMs, { batch, wallMs }, changes);
      if (early.length > 0) await this.#database.setAll(early);
      const { checks, deletes } = this.turn.guard;
      const operation = { checks: [[HEAD, this.versionstamp] as const, ...checks], sets: last, deletes };
      const sentMs = this.#database.clock.nowMs();
      const versionstamp = await this.#database.commit(operation);
      this.commitMs = this.#database.clock.nowMs() - sentMs;
      if (versionstamp !== null) this.turn.see(undefined);
      latest = versionstamp !== null ? { head, versionstamp, ahead: [] } : await this.#readHead(true);
      if (versionstamp !== null || await this.#wonNext(batch, latest)) {
        this.head = head;
        // No stored versionstamp is empty, so whatever comes next first catches up.
        this.versionstamp = latest.head.sequence === head.sequence ? latest.versionstamp : "";
        this.ownsHead = true;
        this.clock.confirm(nowMs);
        this.#observer.committed(head.sequence, wallMs, changes);
        return true;
      }
    } catch (error) {
      this.engine.undo(changes);
      throw error;
    }
    this.engine.undo(changes);
    if (latest.versionstamp !== this.versionstamp) await this.#follow(latest);
    return false;
  }

  /** For when the engine may no longer equal the log. */
  discard(): void {
    this.#loaded = false;
  }

  get loaded(): boolean {
    return this.#loaded;
  }

  async #readHead(expectsNews: boolean): Promise<Latest> {
    const [[item, turn], ahead] = await Promise.all([
      this.#database.get(HEAD, TURN),
      expectsNews ? readAhead(this.#database, this.head.sequence + 1) : [],
    ]);
    this.turn.see(turn);
    const versionstamp = item?.versionstamp ?? null;
    const head = versionstamp === this.versionstamp ? this.head : item ? decode<Head>(item) : EMPTY_HEAD;
    if (head === this.head) this.clock.confirm(head.clockMs);
    else this.clock.follow(head.clockMs);
    return { head, versionstamp, ahead };
  }

  /** A failed check may follow this batch's own success, if the answer to that was lost. The next entry names its batch. */
  async #wonNext(batch: string, { head, ahead }: Latest): Promise<boolean> {
    const next = this.head.sequence + 1;
    if (head.sequence < next) return false;
    const winner = await readBatchName(this.#database, next, ahead);
    if (winner !== undefined) return winner === batch;
    this.discard();
    throw new StoreUnavailable("Cannot tell whether the request took effect: the log has moved on");
  }

  async #follow({ head, versionstamp, ahead }: Latest): Promise<void> {
    this.ownsHead = false;
    this.engine.setTime(this.clock.nowMs, Math.floor(this.#database.clock.wallMs()));
    // A head that has changed without moving on belongs to another history, such as a restored backup.
    if (head.sequence <= this.head.sequence) return await this.#reload();
    try {
      for await (const entry of readLog(this.#database, this.head.sequence + 1, head.sequence, ahead)) {
        this.#loaded = false;
        const changes = applyEntry(this.engine, entry);
        this.#loaded = true;
        this.head = { ...this.head, sequence: this.head.sequence + 1 };
        this.versionstamp = "";
        this.#observer.committed(this.head.sequence, entry.wallMs, changes);
      }
    } catch (error) {
      if (!(error instanceof StoreDamaged) || error instanceof NewerFormat) throw error;
      return await this.#reload();
    }
    this.head = head;
    this.versionstamp = versionstamp;
  }

  async #reload(): Promise<void> {
    this.#loaded = false;
    // The old state goes first: two at once might not fit in memory.
    this.engine = this.#makeEngine();
    const recovered = await recover(this.#database, this.#makeEngine, (engine, entry, sequence, last) => {
      if (!isResumable(entry, last - sequence)) engine.apply(entry.entries);
      else this.#observer.replayed(sequence, entry.wallMs, applyEntry(engine, entry));
    });
    this.engine = recovered.state;
    this.head = recovered.head;
    this.versionstamp = recovered.versionstamp;
    this.#loaded = true;
    this.ownsHead = false;
    this.clock.follow(this.head.clockMs);
    this.engine.setTime(this.clock.nowMs, Math.floor(this.#database.clock.wallMs()));
    this.#observer.reloaded(recovered);
  }
}
