import { systemClock } from "../../../sdk/clock.ts";
import { NodeFault } from "../../logic/host.ts";
import type { HeldProcess } from "../../logic/runtime.ts";
import { type Enclosure, RUNNER } from "../isolation/isolator.ts";
import { ControlGroup, type GroupDescription, joinFileOf } from "../limits/control_group.ts";
import { unlessShort } from "../os_errors.ts";
import { identify } from "../processes/family.ts";
import { Orphans } from "../processes/orphans.ts";
import { sizeOf } from "./file_spool.ts";
import type { EarlierRuns, Handle } from "./handle.ts";
import type { RunStatus } from "./run_status.ts";
import { preamble } from "./runner_script.ts";
import { type StreamEnds, SupervisedProcess, type Turn } from "./supervised_process.ts";
import { type Place, RELAY_KILLED, STREAMS, Supervisor } from "./supervisor.ts";
import { SUPERVISOR } from "./supervisor_script.ts";
import { KILLED } from "./supervisor_status.ts";

/** Its enclosure shows the machine as it was at the start, so it takes no container after this long. */
const LIFE_MS = 60_000;
/** How long the relays may take over a task's last bytes before the runner is dismissed after all. */
const SETTLE_MS = 200;
const SETTLE_LOOK_MS = 1;
/** Far more than is said of one container, unless its task has got at the runner's pipe. */
const MOST_BYTES_A_TURN = 65_536;
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

export interface RunnerSettings extends Place {
  /** The id of its first container. */
  readonly first: string;
  readonly path: string;
  readonly enclosure: Enclosure;
}

/** A supervisor that this agent has started, and the line to its runner. It runs one container at a time. */
export class Runner {
  readonly settings: RunnerSettings;
  readonly supervisor: Supervisor;
  readonly #handle: Handle;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  /** A runner that has process ids of its own adopts them itself. */
  readonly #orphans: Orphans | undefined;
  readonly #endOfLifeMs = performance.now() + LIFE_MS;
  #process: SupervisedProcess | undefined;
  #earlier: EarlierRuns | undefined;
  /** Until the runner's first `ready` no task has run, so what comes from its pipe is the wrapper's own word. */
  #enclosed = false;
  #waitingText: string | undefined;
  #dismissed = false;
  #outputEnded = false;
  #heardBytes = 0;

  /** `group` is the first container's. `leaders` has the pids of all the agent's supervisors, and gets this one's. */
  constructor(settings: RunnerSettings, group: GroupDescription | undefined, leaders: Set<number>) {
    const { folder, table, path, enclosure } = this.settings = settings;
    const { wrapper = RUNNER, supervisorAccount, ownPids, ownSharedMemory, workPlace } = enclosure;
    const mark = crypto.randomUUID();
    const child = new Deno.Command("/bin/sh", {
      args: ["-c", SUPERVISOR, "heddle-container", group ? joinFileOf(group) : "", ...wrapper],
      cwd: folder,
      clearEnv: true,
      env: { PATH: path, HEDDLE_MARK: mark },
      uid: supervisorAccount?.uid,
      gid: supervisorAccount?.gid,
      detached: true,
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    // One that has ended already is watched all the same, since its last words say why.
    const leader = unlessShort(() => identify(table, child.pid) ?? { pid: child.pid, started: 0, boot: table.boot });
    if (!leader) {
      Promise.allSettled([child.stdin.close(), child.stdout.cancel(), child.stderr.cancel()]);
      throw new NodeFault("its supervising shell cannot be found");
    }
    this.#handle = { ...leader, relayed: true, mark: `HEDDLE_MARK=${mark}`, ownPids, ownSharedMemory, workPlace };
    this.supervisor = new Supervisor(settings, this.#handle, false);
    this.#orphans = ownPids ? undefined : new Orphans(table, leaders);
    this.#input = child.stdin.getWriter();
    leaders.add(child.pid);
    this.#watch(child).then(() => leaders.delete(child.pid));
    this.#send(preamble(enclosure));
  }

  /** Whether it can be given another container, once the one in hand has left it. */
  get isUsable(): boolean {
    const { status, spools, destroyed } = this.supervisor;
    const areSound = STREAMS.every((stream) => !status.streams[stream] && !spools[stream].stuck);
    const isAlive = !this.#dismissed && !this.#outputEnded && !destroyed;
    return isAlive && areSound && performance.now() < this.#endOfLifeMs;
  }

  /** The runner gets `text` once the process is released. */
  take(text: string, group: GroupDescription | undefined): SupervisedProcess & HeldProcess {
    const earlier = this.#earlier;
    this.#heardBytes = 0;
    this.supervisor.group = group && new ControlGroup(group);
    let innocent = false;
    const leftNothing = ({ ready }: RunStatus): boolean => innocent ||= ready && (this.#orphans?.noneIsNew() ?? true);
    const end: Turn["end"] = (status, wasSignalled) => this.#endTurn(status, !wasSignalled && leftNothing(status));
    const process = new SupervisedProcess(this.supervisor, { ...this.#handle, group, earlier }, { leftNothing, end });
    this.#process = process;
    const release = (): void => {
      this.#waitingText = text;
      this.#update();
    };
    return Object.assign(process, { release });
  }

  /** The runner ends after the command that it has been given, if any. */
  dismiss(): void {
    if (!this.#dismissed) this.#input.close().catch(() => {});
    this.#dismissed = true;
  }

  /** Once it has no container. */
  async end(): Promise<void> {
    this.dismiss();
    await this.supervisor.awaitRunnerEnd();
    const isSilent = await this.supervisor.silentWithin(SETTLE_MS);
    // The kernel's list of children can miss one while others exit, so what the short cut has passed is swept up.
    if (!isSilent || this.#earlier) this.supervisor.destroy();
  }

  async #endTurn(status: RunStatus, innocent: boolean): Promise<StreamEnds | undefined> {
    const untilMs = performance.now() + SETTLE_MS;
    while (innocent && this.isUsable && performance.now() < untilMs) {
      if (this.supervisor.hasCopiedAll()) return this.#closeTurn(status);
      await systemClock.sleep(SETTLE_LOOK_MS);
    }
    this.dismiss();
  }

  #closeTurn({ cpuMs = 0 }: RunStatus): StreamEnds | undefined {
    const { first, folder } = this.settings;
    const [stdout, stderr] = STREAMS.map((stream) => ({ ...this.supervisor.spools[stream].extent(), full: false }));
    const bytes = { stdout: stdout.end, stderr: stderr.end, results: sizeOf(`${folder}/results`) };
    this.#earlier = { first, bytes, cpuMs };
    return { stdout, stderr };
  }

  async #watch(child: Deno.ChildProcess): Promise<void> {
    const { supervisor } = this;
    const fromRunner = this.#listen(child.stdout, (line) => this.#hearRunner(line)).finally(() => {
      this.#outputEnded = true;
      this.#update();
    });
    const fromSupervisor = this.#listen(child.stderr, (line) => supervisor.hear(line));
    // Nobody is left to wait for the relays, so the container is over.
    const ended = child.status.then(({ signal }) => signal && supervisor.destroy());
    await Promise.allSettled([fromRunner, fromSupervisor, ended]);
    this.dismiss();
    supervisor.silence(this.#process?.status.started ? RELAY_KILLED : undefined);
    this.#update();
  }

  async #listen(pipe: ReadableStream<Uint8Array>, hear: (line: string) => void): Promise<void> {
    const reader = pipe.getReader({ mode: "byob" });
    for (let partial = "", buffer = new ArrayBuffer(256);;) {
      // Left to itself, the stream would make a buffer of 64 KiB for each line.
      const { value, done } = await reader.read(new Uint8Array(buffer));
      if (done) return;
      this.#heardBytes += value.length;
      if (this.#heardBytes > MOST_BYTES_A_TURN) {
        this.supervisor.destroy();
        return reader.cancel();
      }
      const lines = (partial + decoder.decode(value)).split("\n");
      partial = lines.pop()!;
      buffer = value.buffer;
      for (const line of lines) hear(line);
      this.#update();
    }
  }

  #hearRunner(line: string): void {
    if (this.#enclosed) this.#process?.status.hear(line);
    else if (line === "ready") this.#enclosed = true;
    else this.supervisor.status.hearComplaint(line);
  }

  #update(): void {
    const { status, silent } = this.supervisor;
    const hasEnded = silent || (this.#outputEnded && status.exitCode !== undefined);
    // A wrapper that is killed, as for too small a size, has not failed.
    const wasKilledEarly = !this.#enclosed && status.exitCode === KILLED;
    if (hasEnded && !this.#enclosed && !wasKilledEarly && status.exitCode) {
      status.fault ??= `Cannot enclose a container: ${status.complaint ?? `status ${status.exitCode}`}`;
    }
    if (this.#enclosed && this.#waitingText !== undefined) this.#sendCommand(this.#waitingText);
    this.#process?.update();
    if (hasEnded) this.#process?.exit(this.#process.status.started || wasKilledEarly ? KILLED : undefined);
  }

  #sendCommand(text: string): void {
    this.#waitingText = undefined;
    this.#send(text);
    if (this.settings.enclosure.singleUse) this.dismiss();
  }

  /** Where the write fails the runner has gone, and its container's end says so. */
  #send(text: string): void {
    this.#input.write(encoder.encode(text)).catch(() => {});
  }
}
