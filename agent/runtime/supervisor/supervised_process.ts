import type { LogStream, NodeUsage } from "../../../protocol/mod.ts";
import type { Consumption, ContainerProcess, LogSpool, SpoolExtent } from "../../logic/runtime.ts";
import { Meter, sharedMemoryKb } from "../limits/meter.ts";
import { signalIfThere } from "../processes/family.ts";
import type { ProcessInfo } from "../processes/process_table.ts";
import { partOf } from "./file_spool.ts";
import type { Handle } from "./handle.ts";
import { RunStatus } from "./run_status.ts";
import type { Supervisor } from "./supervisor.ts";

/** Where each stream's spool stood when a container had ended. */
export type StreamEnds = Readonly<Record<LogStream, SpoolExtent>>;

/** The agent's line to a runner, for one container. An adopted runner has none, and ends with its container. */
export interface Turn {
  /** Whether the container, which has exited, is known to have left no process. */
  leftNothing(status: RunStatus): boolean;
  /** Gives the streams' ends if another container can follow. Otherwise it dismisses the runner. */
  end(status: RunStatus, wasSignalled: boolean): Promise<StreamEnds | undefined>;
}

/** One container's command under a supervisor. Whoever started or found that one passes on what it says. */
export class SupervisedProcess implements ContainerProcess {
  readonly handle: string;
  readonly manner: Handle;
  readonly supervisor: Supervisor;
  readonly status = new RunStatus();
  readonly logs: Readonly<Record<LogStream, LogSpool>>;
  readonly #meter: Meter;
  readonly #turn: Turn | undefined;
  readonly #exited = Promise.withResolvers<number | undefined>();
  readonly #faulted = Promise.withResolvers<string>();
  #hasExited = false;
  /** The signal may have reached the runner too. */
  #wasSignalled = false;
  #owedSignal: "SIGTERM" | "SIGKILL" | undefined;
  #settling: Promise<void> | undefined;
  #ends: StreamEnds | undefined;

  constructor(supervisor: Supervisor, handle: Handle, turn?: Turn) {
    const part = (stream: LogStream): LogSpool =>
      partOf(supervisor.spools[stream], handle.earlier?.bytes[stream] ?? 0, () => this.#ends?.[stream]);
    this.handle = JSON.stringify(handle);
    this.manner = handle;
    this.supervisor = supervisor;
    this.logs = { stdout: part("stdout"), stderr: part("stderr") };
    this.#meter = new Meter(supervisor.place.table, supervisor.group, !turn);
    this.#turn = turn;
  }

  get exited(): Promise<number | undefined> {
    return this.#exited.promise;
  }

  get faulted(): Promise<string> {
    return this.#faulted.promise;
  }

  /** Whether it is over, and its supervisor lives on for another container. */
  get leavesSupervisor(): boolean {
    return this.#ends !== undefined;
  }

  /** Its status or its supervisor's has changed. */
  update(): void {
    const { fault } = this.supervisor.status;
    if (fault) this.#faulted.resolve(fault);
    if (this.status.exitCode !== undefined) this.exit(this.status.exitCode);
    else if (this.#owedSignal) this.signal(this.#owedSignal);
  }

  /** The first status stands. */
  exit(code: number | undefined): void {
    this.#hasExited = true;
    this.#owedSignal = undefined;
    this.#exited.resolve(code);
  }

  signal(signal: "SIGTERM" | "SIGKILL"): void {
    const { supervisor, manner: { relayed, ownPids } } = this;
    const { relayPids } = supervisor.status;
    this.#wasSignalled = true;
    // Until the command has started SIGTERM would miss it, and until the relays' pids are known SIGKILL would hit them.
    const early = !!relayed && !this.#hasExited && (signal === "SIGTERM" ? !this.status.started : !relayPids);
    this.#owedSignal = early && this.#turn ? signal : undefined;
    if (this.#owedSignal) return;
    if (signal === "SIGKILL") supervisor.group?.kill();
    // Where a full disk has kept their pids from this agent, the relays cannot be told from the command.
    if (!relayed || (early && signal === "SIGKILL") || (signal === "SIGTERM" && !ownPids)) {
      return supervisor.family.signal(signal);
    }
    for (const { pid } of this.#targetsOf(signal)) signalIfThere(pid, signal);
  }

  /** `all` lists the machine's processes, and is called only where the kernel does not keep the count. */
  measure(limitMb: number, all: () => readonly ProcessInfo[]): NodeUsage {
    return this.#meter.look(limitMb, () => {
      const { enclosure, command } = this.supervisor.members(all());
      const hasOwn = this.manner.ownSharedMemory && this.status.started && command.length > 0;
      // The runner's processor time includes that of the containers before this one.
      const processes = [...enclosure.map((process) => ({ ...process, cpuMs: 0 })), ...command];
      return { processes, sharedMemoryKb: hasOwn ? sharedMemoryKb(command[0].pid) : 0 };
    });
  }

  consumption(): Consumption {
    const { cpuMs } = this.status;
    return this.#meter.total(cpuMs && Math.max(0, cpuMs - (this.manner.earlier?.cpuMs ?? 0)));
  }

  remains(): boolean {
    return !this.#hasExited || (!this.#turn?.leftNothing(this.status) && this.supervisor.members().command.length > 0);
  }

  /** Once nothing remains, decides whether the supervisor stays. If not, it waits until the runner is gone. */
  settle(): Promise<void> {
    return this.#settling ??= (async () => {
      this.#ends = await this.#turn?.end(this.status, this.#wasSignalled);
      if (!this.#ends) await this.supervisor.awaitRunnerEnd();
    })();
  }

  async drain(): Promise<void> {
    await this.settle();
    if (!this.leavesSupervisor) await this.supervisor.drain();
  }

  destroy(): void {
    this.supervisor.destroy();
  }

  #targetsOf(signal: "SIGTERM" | "SIGKILL"): ProcessInfo[] {
    const { enclosure, command } = this.supervisor.members();
    // A namespace's first process must know of the stop before the command ends. Its wrapper only waits.
    if (signal === "SIGTERM") return [...enclosure.slice(1), ...command];
    // The runner is spared to say what the command has used, unless its own end would sweep a whole namespace.
    const spared = command.length > 0 && !this.#hasExited && !this.manner.ownPids;
    return spared ? command : [...enclosure, ...command];
  }
}
