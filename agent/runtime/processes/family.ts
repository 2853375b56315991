import { unlessShort } from "../os_errors.ts";
import type { ProcessInfo, ProcessTable } from "./process_table.ts";

/** A task this short is swept up without reading about every process of the machine. */
const YOUNG_MS = 1000;

/** Names one process for good, though its pid may be used again. */
export interface ProcessIdentity {
  readonly pid: number;
  readonly started: number;
  readonly boot: string;
}

export function identify(table: ProcessTable, pid: number): ProcessIdentity | undefined {
  const found = table.get(pid);
  return found && { pid, started: found.started, boot: table.boot };
}

export function isAlive(table: ProcessTable, { pid, started, boot }: ProcessIdentity): boolean {
  return boot === table.boot && table.get(pid)?.started === started;
}

/** How a container's processes are known, besides by their descent. */
export interface Kinship {
  /** `NAME=value`, in the environment of this container's processes and of no other. */
  readonly mark: string;
  /** Its control group, which no process leaves. */
  readonly group?: { pids(): number[] };
}

/** The processes of one container: its leader's session, their descendants, and daemons that are known as its kin. */
export class Family {
  readonly leader: ProcessIdentity;
  readonly #table: ProcessTable;
  readonly #kinship: Kinship;
  /** False for a leader that ended unwatched: its pid may have led another session since. */
  readonly #ownsSession: boolean;
  /** Kept from one look to the next, so that a process stays a member once its parent has gone. */
  #verdicts = new Map<string, boolean>();
  #members: ProcessInfo[] = [];
  readonly #youngUntilMs: number;

  constructor(table: ProcessTable, leader: ProcessIdentity, kinship: Kinship, justSpawned = false) {
    this.leader = leader;
    this.#table = table;
    this.#kinship = kinship;
    this.#ownsSession = justSpawned || isAlive(table, leader);
    this.#youngUntilMs = justSpawned ? performance.now() + YOUNG_MS : 0;
  }

  /** As last seen, while the agent is out of descriptors. */
  members(all?: readonly ProcessInfo[]): ProcessInfo[] {
    this.#members = unlessShort(() => this.#find(all)) ?? this.#members;
    return this.#members;
  }

  /** Signals every member once. */
  signal(signal: Deno.Signal): void {
    // A signal to the group also reaches a child forked since the list was made.
    for (const target of new Set(this.members().map(({ pid, group }) => group === this.leader.pid ? -group : pid))) {
      signalIfThere(target, signal);
    }
  }

  #find(all?: readonly ProcessInfo[]): ProcessInfo[] {
    const { pid, started, boot } = this.leader;
    if (boot !== this.#table.boot) return [];
    all ??= (performance.now() < this.#youngUntilMs && this.#table.since(pid - 1)) || this.#table.list();
    const younger = new Map(all.filter((each) => each.started >= started).map((each) => [each.pid, each]));
    const ownsSession = this.#ownsSession && (younger.get(pid)?.started ?? started) === started;
    const grouped = new Set(this.#kinship.group?.pids());
    const earlier = this.#verdicts;
    const verdicts = new Map<string, boolean>();
    const belongs = (process: ProcessInfo): boolean => {
      const key = `${process.pid}@${process.started}`;
      let verdict = grouped.has(process.pid) ? true : verdicts.get(key) ?? earlier.get(key);
      if (verdict === undefined) {
        verdicts.set(key, false);
        const parent = younger.get(process.parent);
        verdict = (ownsSession && process.session === pid) ||
          (parent ? belongs(parent) : this.#table.hasVariable(process.pid, this.#kinship.mark));
      }
      verdicts.set(key, verdict);
      return verdict;
    };
    const members = Array.from(younger.values()).filter(belongs);
    this.#verdicts = verdicts;
    return members;
  }
}

export function signalIfThere(pid: number, signal: Deno.Signal): void {
  try {
    Deno.kill(pid, signal);
  } catch {
    // It ended by itself, or became another user's.
  }
}
