import { unlessShort } from "../os_errors.ts";
import { YOUNG_MS } from "../processes/family.ts";
import type { Supervisor } from "./supervisor.ts";

/**
 * Tells what a short task has left from the few processes that began after it, without reading about the rest of the
 * machine. Whatever it has left is in the supervisor's session, or in a session that is newer than the task.
 */
export class Newcomers {
  readonly #supervisor: Supervisor;
  /** The pids of all the agent's supervisors. */
  readonly #leaders: ReadonlySet<number>;
  readonly #afterPid: number;
  readonly #sinceMs = performance.now();

  /** Made before the task starts. */
  constructor(supervisor: Supervisor, leaders: ReadonlySet<number>) {
    this.#supervisor = supervisor;
    this.#leaders = leaders;
    this.#afterPid = unlessShort(() => supervisor.place.table.lastPid()) ?? NaN;
  }

  /** True only if none of them can be the task's. */
  areInnocent(): boolean {
    const { place: { table }, family: { leader }, status: { relayPids } } = this.#supervisor;
    const found = performance.now() - this.#sinceMs < YOUNG_MS && unlessShort(() => table.since(this.#afterPid));
    if (!found || !relayPids) return false;
    return found.every(({ parent, session }) =>
      session === leader.pid
        ? parent === leader.pid || relayPids.includes(parent)
        : session <= this.#afterPid || this.#leaders.has(session)
    );
  }
}
