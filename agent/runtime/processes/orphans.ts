import { unlessShort } from "../os_errors.ts";
import type { ProcessTable } from "./process_table.ts";

/** Those that may adopt an orphan: the agent's ancestors, or the agent where it is the machine's first process. */
function reapers(table: ProcessTable): number[] {
  const found: number[] = [];
  for (let pid = Deno.ppid; pid > 1; pid = table.get(pid)?.parent ?? 0) found.push(pid);
  return [...found, 1];
}

/**
 * Shows that a task has left no process, without reading about every process of the machine. Once its command has
 * ended, the oldest of those that it has left is an orphan, and so a new child of one of a few known processes.
 */
export class Orphans {
  readonly #table: ProcessTable;
  readonly #reapers: readonly number[];
  /** The pids of the agent's supervisors. */
  readonly #leaders: ReadonlySet<number>;
  #known: ReadonlySet<number> | undefined;

  constructor(table: ProcessTable, leaders: ReadonlySet<number>) {
    this.#table = table;
    this.#reapers = unlessShort(() => reapers(table)) ?? [];
    this.#leaders = leaders;
    this.#known = this.#list();
  }

  /** True only if there is none that was not there when it last said so, or when it was made. */
  noneIsNew(): boolean {
    const [known, now] = [this.#known, this.#list()];
    if (!known || !now?.values().every((pid) => known.has(pid) || this.#leaders.has(pid))) return false;
    this.#known = now;
    return true;
  }

  #list(): Set<number> | undefined {
    const lists = unlessShort(() => this.#reapers.map((pid) => this.#table.childrenOf(pid)));
    // The agent descends from the first process, so where that shows no child the system does not say.
    return lists?.at(-1)?.length ? new Set(lists.flat()) : undefined;
  }
}
