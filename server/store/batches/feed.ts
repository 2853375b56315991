import type { ChangeSet, HostedEngine } from "../../../engine/host.ts";
import { type Logger, messageOf } from "../errors.ts";

/** One committed change set, from whichever instance. */
export interface Commit {
  /** Its place in the log, the same on every instance. */
  readonly sequence: number;
  /** The wall time of the instance that made it. */
  readonly wallMs: number;
  /** Each record before and after. */
  readonly changes: ChangeSet;
  /** True when this listener has missed commits before this one. */
  readonly gap: boolean;
}

/** Hears of a commit. The engine shows committed state, though possibly that of a later commit. */
export type CommitListener = (commit: Commit, engine: HostedEngine) => void;

/** Recent commits keep their records in memory, so the limit counts changes, not commits. */
export const RECENT_CHANGES = 10_000;

/** Hands commits to listeners in order, and keeps the recent ones for a listener that resumes. */
export class Feed {
  /** Each listener with the last sequence that it was given. */
  readonly #listeners = new Map<CommitListener, number>();
  readonly #recent = new Map<number, Commit>();
  readonly #log: Logger;
  #recentChanges = 0;

  constructor(log: Logger) {
    this.#log = log;
  }

  add(listener: CommitListener, afterSequence: number): void {
    this.#listeners.set(listener, afterSequence);
  }

  remove(listener: CommitListener): void {
    this.#listeners.delete(listener);
  }

  /** Tells a new listener what it has missed, up to `latest`. */
  replay(listener: CommitListener, latest: number, engine: HostedEngine): void {
    const delivered = this.#listeners.get(listener);
    if (delivered === undefined || delivered === latest) return;
    if (delivered > latest || !this.#recent.has(delivered + 1) || !this.#recent.has(latest)) {
      return this.#deliver(listener, { sequence: latest, wallMs: engine.wallMs, changes: [], gap: true }, engine);
    }
    for (const commit of this.#recent.values()) {
      if (commit.sequence > delivered) this.#deliver(listener, commit, engine);
    }
  }

  /** Keeps a commit for those who resume. */
  remember(commit: Commit): void {
    if (!this.#recent.has(commit.sequence - 1)) {
      this.#recent.clear();
      this.#recentChanges = 0;
    }
    this.#recent.set(commit.sequence, commit);
    this.#recentChanges += commit.changes.length + 1;
    if (this.#recentChanges <= RECENT_CHANGES) return;
    for (const oldest of this.#recent.values()) {
      if (this.#recentChanges <= RECENT_CHANGES * 0.9 || oldest === commit) break;
      this.#recent.delete(oldest.sequence);
      this.#recentChanges -= oldest.changes.length + 1;
    }
  }

  publish(commit: Commit, engine: HostedEngine): void {
    this.remember(commit);
    for (const [listener, delivered] of this.#listeners) {
      if (delivered === commit.sequence - 1) this.#deliver(listener, commit, engine);
      else if (delivered < commit.sequence) this.replay(listener, commit.sequence, engine);
    }
  }

  /** After a reload, gives each listener the commits that it has missed, or reports the gap. */
  resynchronize(latest: number, engine: HostedEngine): void {
    for (const listener of this.#listeners.keys()) this.replay(listener, latest, engine);
  }

  #deliver(listener: CommitListener, commit: Commit, engine: HostedEngine): void {
    if (!this.#listeners.has(listener)) return;
    this.#listeners.set(listener, commit.sequence);
    try {
      listener(commit, engine);
    } catch (error) {
      this.#log("error", `A listener failed on commit ${commit.sequence}: ${messageOf(error)}`);
    }
  }
}
