import type { LogStream } from "../../../protocol/mod.ts";
import { Condition } from "../../../sdk/condition.ts";
import type { ControlGroup } from "../limits/control_group.ts";
import { unlessShort } from "../os_errors.ts";
import { Family, signalIfThere } from "../processes/family.ts";
import type { ProcessInfo, ProcessTable } from "../processes/process_table.ts";
import { FileSpool } from "./file_spool.ts";
import { type Handle, markOf } from "./handle.ts";
import { LONGEST_RELAY_PAUSE_MS } from "./supervisor_script.ts";
import { SupervisorStatus } from "./supervisor_status.ts";

export const STREAMS: readonly LogStream[] = ["stdout", "stderr"];
export const RELAY_KILLED = "the process that copied it was killed";
const DRAIN_LOOK_MS = 100;
/** A runner that has been dismissed leaves at once, unless a task has stopped it or taken it over. */
const LEAVE_MS = 200;
const KILL_LOOK_MS = 5;
/** The most that a pipe holds, once a program has enlarged it. */
const PIPE_BYTES = 1024 * 1024;

/** Where a supervisor lives, and who watches it. */
export interface Place {
  /** Its first container's. */
  readonly folder: string;
  readonly table: ProcessTable;
  /** Aborts when the agent is gone. */
  readonly closed: AbortSignal;
}

/** A supervisor's processes by their part. In each list the oldest come first. */
export interface Members {
  /** The supervisor itself, and the relays with their children. */
  readonly helpers: ProcessInfo[];
  /** The runner, after the wrapper that waits for it, if there is one. */
  readonly enclosure: ProcessInfo[];
  readonly command: ProcessInfo[];
}

/** A supervising shell, with all the processes below it and the spools that its relays fill. */
export class Supervisor {
  readonly status = new SupervisorStatus();
  readonly place: Place;
  readonly family: Family;
  readonly spools: Readonly<Record<LogStream, FileSpool>>;
  /** That of the container in hand. */
  group: ControlGroup | undefined;
  /** It has gone, and has said all that it will. */
  silent = false;
  destroyed = false;
  readonly #handle: Handle;
  readonly #heard = new Condition();

  constructor(place: Place, handle: Handle, adopted: boolean) {
    const { folder, table } = this.place = place;
    const spool = (stream: LogStream): FileSpool =>
      new FileSpool(`${folder}/${stream}`, () => this.status.streams[stream], adopted);
    const group = { pids: () => this.group?.pids() ?? [] };
    this.#handle = handle;
    this.family = new Family(table, handle, { mark: markOf(handle, folder), group }, !adopted);
    this.spools = { stdout: spool("stdout"), stderr: spool("stderr") };
  }

  hear(line: string): void {
    this.status.hear(line);
    this.#heard.notify();
  }

  /** Whether both relays wait at their empty pipes. */
  hasCopiedAll(): boolean {
    const { table } = this.place;
    const waits = (relay: number): boolean => table.childrenOf(relay).some((copier) => table.waitsOnPipe(copier));
    return unlessShort(() => this.status.relayPids?.every(waits)) ?? false;
  }

  /** The runner has a task's rights, so it must be gone before the agent touches what the task can write to. */
  async awaitRunnerEnd(): Promise<void> {
    await this.#heard.until(() => this.silent || this.status.exitCode !== undefined, LEAVE_MS);
    if (this.status.exitCode !== undefined) return;
    // A process that has had SIGKILL runs no more code, however long it stays.
    const killed = new Set<number>();
    for (;;) {
      const { enclosure, command } = this.members();
      const found = [...enclosure, ...command].filter(({ pid }) => !killed.has(pid));
      if (found.length === 0) return;
      for (const { pid } of found) {
        signalIfThere(pid, "SIGKILL");
        killed.add(pid);
      }
      await this.#heard.wait({ timeoutMs: KILL_LOOK_MS });
    }
  }

  /** Moves the runner, which has no container now, from the last one's group. */
  async moveTo(group: ControlGroup): Promise<void> {
    await group.takeOver(this.group!);
    this.group = group;
  }

  /** `cut` is why the streams that have not ended never will. */
  silence(cut: string | undefined): void {
    if (cut) { for (const stream of STREAMS) this.status.streams[stream] ??= { cut }; }
    this.silent = true;
    this.#heard.notify();
  }

  members(all?: readonly ProcessInfo[]): Members {
    const members = this.family.members(all).toSorted((a, b) => a.started - b.started || a.pid - b.pid);
    const { pid: leader, relayed, ownPids } = this.#handle;
    if (!relayed) return { helpers: [], enclosure: [], command: members };
    const childrenOf = (pid: number): ProcessInfo[] => members.filter(({ parent }) => parent === pid);
    const helpers = new Set(childrenOf(leader).filter(({ pid }) => this.status.relayPids?.includes(pid)));
    for (const helper of helpers) for (const child of childrenOf(helper.pid)) helpers.add(child);
    for (const member of members) if (member.pid === leader) helpers.add(member);
    const outer = childrenOf(leader).filter((child) => !helpers.has(child));
    const enclosure = [...outer, ...ownPids ? outer.flatMap(({ pid }) => childrenOf(pid)) : []];
    const command = members.filter((member) => !helpers.has(member) && !enclosure.includes(member));
    return { helpers: [...helpers], enclosure, command };
  }

  /**
   * The relays end with their pipes, once the runner has. Only a daemon that has slipped out of the container can keep a
   * pipe open; its relay is ended once it has copied all that the pipe held, which is so when it waits for more, or has
   * copied a pipeful.
   */
  async drain(): Promise<void> {
    if (await this.silentWithin(DRAIN_LOOK_MS)) return;
    // The command may have stopped its whole group.
    this.family.signal("SIGCONT");
    const from = { stdout: this.spools.stdout.extent().end, stderr: this.spools.stderr.extent().end };
    const roomSinceMs = { stdout: performance.now(), stderr: performance.now() };
    const isCopied = (stream: LogStream, asleep: boolean): boolean => {
      const { end, full } = this.spools[stream].extent();
      if (full) roomSinceMs[stream] = performance.now();
      const waitsForMore = asleep && performance.now() - roomSinceMs[stream] > 2 * LONGEST_RELAY_PAUSE_MS;
      return waitsForMore || end - from[stream] > PIPE_BYTES;
    };
    while (!await this.silentWithin(DRAIN_LOOK_MS) && !this.place.closed.aborted) {
      const asleep = this.members().helpers.every((helper) => helper.asleep);
      const open = STREAMS.filter((stream) => !this.status.streams[stream]);
      for (const stream of open) {
        if (isCopied(stream, asleep)) this.#endStream(`${stream} ${this.spools[stream].extent().end}`);
        else if (this.spools[stream].stuck) this.#endStream(`${stream} failed`);
      }
      if (STREAMS.every((stream) => this.status.streams[stream])) this.destroy();
    }
  }

  async silentWithin(ms: number): Promise<boolean> {
    await this.#heard.until(() => this.silent, ms);
    return this.silent;
  }

  destroy(): void {
    this.destroyed = true;
    this.group?.kill();
    this.family.signal("SIGKILL");
  }

  /** Speaks for a relay that is about to be killed, to the next agent too. */
  #endStream(line: string): void {
    this.status.hear(line);
    try {
      Deno.writeTextFileSync(`${this.place.folder}/status`, `${line}\n`, { append: true });
    } catch {
      // The next agent would mark a gap.
    }
  }
}
