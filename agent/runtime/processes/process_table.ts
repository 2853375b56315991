/** What the operating system says about running processes: from /proc on Linux, from `ps` elsewhere. */
import { existsSync } from "node:fs";
import { isShortage } from "../os_errors.ts";

export interface ProcessInfo {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  /** When it started, in a unit of the table's own. With the pid it names one process for good. */
  readonly started: number;
  /** Whether it waits for an event, such as bytes in a pipe, rather than for a processor or a disk. */
  readonly asleep: boolean;
  /** Whether it still runs its parent's program, not having called `exec`. */
  readonly forked: boolean;
  readonly virtualKb: number;
  readonly residentKb: number;
  readonly cpuMs: number;
}

/** Each call may throw while the agent is out of descriptors: not knowing is not the same as gone. */
export interface ProcessTable {
  /** Differs after each restart of the machine. */
  readonly boot: string;
  /** Zombies are left out, here and below. */
  list(): ProcessInfo[];
  get(pid: number): ProcessInfo | undefined;
  /**
   * Those that have started after this one, which must be so recent that the pids cannot have come full circle.
   * Undefined where they cannot be told from the rest.
   */
  since(pid: number): ProcessInfo[] | undefined;
  /** Those of its first thread, which also adopts orphans. None where the system does not say. */
  childrenOf(pid: number): number[];
  /** True only if it is known to be blocked in reading a pipe, which is then empty. */
  waitsOnPipe(pid: number): boolean;
  /** Whether the process started with `NAME=value` in its environment. */
  hasVariable(pid: number, assignment: string): boolean;
  /** Slower than `residentKb`, which stands in where the system does not say. */
  shareOf(process: ProcessInfo): MemoryShare;
}

/** Memory that cannot be dropped, with each page split among the processes that have it. */
export interface MemoryShare {
  readonly anonymousKb: number;
  /** Mappings of shared memory. */
  readonly sharedKb: number;
  /** All the anonymous memory that it has, not split. */
  readonly wholeAnonymousKb: number;
}

export function openProcessTable(): ProcessTable {
  return Deno.build.os === "linux" ? procTable() : psTable();
}

/** Empty where the process has gone or is not ours to look at. */
function readProc(path: string, read: (path: string) => string = Deno.readTextFileSync): string {
  try {
    return read(`/proc/${path}`);
  } catch (error) {
    if (isShortage(error)) throw error;
    return "";
  }
}

const lineBuffer = new Uint8Array(1024);
const decoder = new TextDecoder();

/** A third of the system calls of `readTextFileSync`. */
function readLine(path: string): string {
  using file = Deno.openSync(path);
  return decoder.decode(lineBuffer.subarray(0, file.readSync(lineBuffer) ?? 0));
}

function readList(path: string): string {
  const start = readLine(path);
  return start.length < lineBuffer.length ? start : Deno.readTextFileSync(path);
}

function output(program: string, ...args: string[]): string {
  return decoder.decode(
    new Deno.Command(program, { args, env: { LC_ALL: "C", TZ: "UTC" } }).outputSync().stdout,
  );
}

const MS_PER_TICK = 10;
const PF_FORKNOEXEC = 0x40;
const EXEC_PATIENCE_MS = 200;
/** Trying more pids than this costs more than listing them all. */
const MOST_PIDS_TO_TRY = 200;
/** While one look goes on, a process can fork and leave. So looks follow each other until no pid is new. */
const MOST_LOOKS = 5;

const allPids = (): number[] => Array.from(Deno.readDirSync("/proc"), ({ name }) => Number(name)).filter(Boolean);
const lastPid = (): number => parseInt(readProc("sys/kernel/ns_last_pid", readLine));

function* pidsBetween(after: number, last: number): Generator<number, void> {
  if (last - after > MOST_PIDS_TO_TRY) return yield* allPids().filter((pid) => pid > after && pid <= last);
  for (let pid = after + 1; pid <= last; pid++) if (existsSync(`/proc/${pid}`)) yield pid;
}

/** During an `exec` the environment reads as empty or cut short, so it is read until it has the size that it should. */
function readEnvironment(pid: number): string {
  const untilMs = performance.now() + EXEC_PATIENCE_MS;
  return readProc(`${pid}/environ`, (path) => {
    for (;;) {
      const bytes = Deno.readFileSync(path);
      const field = statFields(readProc(`${pid}/stat`, readLine));
      const [virtualBytes, codeStart, size] = [field(23), field(26), field(51) - field(50)];
      const isWhole = !(virtualBytes > 0) || (codeStart > 0 && size === bytes.length);
      if (isWhole || performance.now() > untilMs) return decoder.decode(bytes);
    }
  });
}

/** By the numbers of proc(5). The program's name comes before them and may hold anything, brackets too. */
function statFields(stat: string): (number: number) => number {
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return (number) => Number(fields[number - 3]);
}

function procTable(): ProcessTable {
  const pageKb = Number(/^KernelPageSize:\s+(\d+)/m.exec(readProc("self/smaps"))?.[1] ?? 4);
  function get(pid: number): ProcessInfo | undefined {
    const stat = readProc(`${pid}/stat`, readLine);
    const state = stat[stat.lastIndexOf(")") + 2];
    const field = statFields(stat);
    // A process whose first thread has left shows as a zombie while its other threads run on.
    if (stat === "" || (state === "Z" && field(20) <= 1) || state === "X") return undefined;
    // A thread's number can be opened like a pid. It sends no signal when it ends.
    if (field(38) < 0) return undefined;
    return {
      pid,
      parent: field(4),
      group: field(5),
      session: field(6),
      started: field(22),
      asleep: state === "S",
      forked: (field(9) & PF_FORKNOEXEC) !== 0,
      virtualKb: field(23) / 1024,
      residentKb: field(24) * pageKb,
      cpuMs: (field(14) + field(15) + field(16) + field(17)) * MS_PER_TICK,
    };
  }
  return {
    boot: readProc("sys/kernel/random/boot_id").trim(),
    get,
    list: () => allPids().flatMap((pid) => get(pid) ?? []),
    since(after: number): ProcessInfo[] | undefined {
      const found: ProcessInfo[] = [];
      for (let looks = 0; looks < MOST_LOOKS; looks++) {
        const last = lastPid();
        if (!(last > after)) return last === after ? found : undefined;
        for (const pid of pidsBetween(after, last)) {
          const process = get(pid);
          if (process) found.push(process);
        }
        after = last;
      }
    },
    childrenOf: (pid) => readProc(`${pid}/task/${pid}/children`, readList).split(" ").slice(0, -1).map(Number),
    waitsOnPipe: (pid) => /pipe_(read|wait)/.test(readProc(`${pid}/wchan`, readLine)),
    hasVariable: (pid, assignment) => readEnvironment(pid).split("\0").includes(assignment),
    shareOf({ pid, residentKb }: ProcessInfo): MemoryShare {
      const rollup = readProc(`${pid}/smaps_rollup`);
      const kb = (name: string): string | undefined => new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(rollup)?.[1];
      // Before Linux 5.3 there is only the total.
      return {
        anonymousKb: Number(kb("Pss_Anon") ?? kb("Pss") ?? residentKb),
        sharedKb: Number(kb("Pss_Shmem") ?? 0),
        wholeAnonymousKb: Number(kb("Anonymous") ?? 0),
      };
    },
  };
}

export function psTable(): ProcessTable {
  function select(...which: string[]): ProcessInfo[] {
    const columns = ["pid", "ppid", "pgid", "rss", "state", "time", "lstart"].flatMap((name) => ["-o", `${name}=`]);
    return output("ps", ...which, ...columns).split("\n").flatMap((line) => {
      const [pid, parent, group, residentKb, state, time, ...date] = line.trim().split(/\s+/);
      if (!state || state.startsWith("Z")) return [];
      return {
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        session: Number(group),
        started: Date.parse(`${date.join(" ")} UTC`),
        asleep: /^[SI]/.test(state),
        forked: false,
        virtualKb: 0,
        residentKb: Number(residentKb),
        cpuMs: time.replace(/^\d+-/, "").split(":").reduce((sum, part) => sum * 60 + Number(part), 0) * 1000,
      };
    });
  }
  const get = (pid: number): ProcessInfo | undefined => select("-p", String(pid))[0];
  return {
    boot: String(get(1)?.started),
    get,
    list: () => select("-A"),
    since: () => undefined,
    childrenOf: () => [],
    waitsOnPipe: () => false,
    hasVariable: () => false,
    shareOf: ({ residentKb }) => ({ anonymousKb: residentKb, sharedKb: 0, wholeAnonymousKb: residentKb }),
  };
}
