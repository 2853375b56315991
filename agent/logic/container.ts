import type { ContainerEnd } from "../../engine/host.ts";
import type { Clock } from "../../sdk/clock.ts";
import { Condition } from "../../sdk/condition.ts";
import { storeCheckpoint } from "./checkpoint.ts";
import {
  endOfLaunch,
  endOfProcess,
  hasFailed,
  type Stop,
  withCheckpoint,
  withConsumption,
  withNodeFault,
  withOutputs,
} from "./container_end.ts";
import { type Host, type JournalEntry, NodeFault, Unsuitable } from "./host.ts";
import type { LogShipper } from "./log_shipper.ts";
import type { NodeHealth } from "./node_health.ts";
import { storeOutputs } from "./outputs.ts";
import type { ContainerProcess, Program } from "./runtime.ts";
import type { ServerLink } from "./server_link.ts";
import type { Transfers } from "./transfers.ts";

const FIRST_LOOK_MS = 5;
const LOOK_MS = 100;
/** A process stuck in the kernel outlasts SIGKILL, and must not hold its container's end up for good. */
const KILL_FOR_MS = 10_000;

/** What the containers of a node share. */
export interface Surroundings {
  readonly host: Host;
  readonly link: ServerLink;
  readonly logs: LogShipper;
  readonly transfers: Transfers;
  readonly health: NodeHealth;
  readonly clock: Clock;
  /** Aborts when the agent is gone; its containers then do nothing more. */
  readonly closed: AbortSignal;
  /** A container's phase has changed. */
  readonly changed: () => void;
  readonly warn: (message: string) => void;
}

/** One container, from its order to its end. */
export class Container {
  /** `storing` has no process left; `over` has its logs and outputs on the server too. */
  phase: "preparing" | "running" | "storing" | "over" = "preparing";
  entry: JournalEntry;
  /** The server knows that it has started. */
  startConfirmed = false;
  /** The server has ordered it to stop. */
  stopOrdered = false;
  /** The server wants to hear no more of it. */
  disowned = false;
  /** How many looks in a row have found it over its memory. */
  looksOverMemory = 0;
  readonly #around: Surroundings;
  readonly #changed: Condition;
  readonly #preparing = new AbortController();
  readonly #storing = new AbortController();
  #process: ContainerProcess | undefined;
  /** How the machine has failed this container's process. */
  #fault = "";
  #killAtMs = Infinity;

  constructor(entry: JournalEntry, around: Surroundings) {
    this.entry = entry;
    this.#around = around;
    this.#changed = new Condition(around.clock);
  }

  get alive(): boolean {
    return this.phase === "preparing" || this.phase === "running";
  }

  async launch(program: Program): Promise<void> {
    const { host, link, transfers, closed } = this.#around;
    const { serial, id } = this.entry;
    const { signal } = this.#preparing;
    try {
      const source = transfers.source(signal);
      const withInputs = program.withOutputs ? await transfers.addInputs(program, signal) : program;
      await host.prepare(id, withInputs, source, signal);
      const entry = program.entry && { HEDDLE_TASK_ENTRY: await host.entryOf(program, source) };
      await host.runtime.prepare(id, { ...program, variables: { ...program.variables, ...entry } });
    } catch (error) {
      return this.fail(error as Error);
    }
    let process;
    try {
      closed.throwIfAborted();
      signal.throwIfAborted();
      process = host.runtime.spawn(id, { HEDDLE_TOKEN: link.tokenFor(serial) });
      const entry = { ...this.entry, process: process.handle };
      host.journal.put(entry);
      this.entry = entry;
    } catch (error) {
      process?.destroy();
      return this.fail(new NodeFault((error as Error).message));
    }
    process.release();
    await this.#watch(process);
  }

  /** Ends a container that has not run. */
  fail(error: Error): void {
    const { health, closed } = this.#around;
    const { stop } = this.entry;
    const interrupted = stop !== undefined || closed.aborted;
    const disk = interrupted ? "" : health.checkDisk();
    const fault = error instanceof NodeFault;
    if (fault && !interrupted && !disk && !(error instanceof Unsuitable)) {
      health.fail(`Cannot start a container: ${error.message}`);
    }
    this.entry = { ...this.entry, end: endOfLaunch(error.message, stop, fault || disk !== "") };
    this.#enter("over");
  }

  /** Takes over from an earlier agent. */
  async adopt(): Promise<void> {
    const { id, process, stop, stopGraceMs } = this.entry;
    if (stop) this.#killAtMs = this.#around.clock.nowMs() + stopGraceMs;
    await this.#watch(this.#around.host.runtime.adopt(id, process!));
  }

  /** SIGTERM now and SIGKILL after `graceMs`. The first reason stands; a later call can only bring the kill forward. */
  stop(reason: Stop, graceMs: number = this.entry.stopGraceMs): void {
    if (isUrgent(reason, this.alive)) this.#around.logs.hurry(this.entry.serial);
    if (!this.alive) return;
    if (!this.entry.stop) this.#record({ stop: reason });
    this.#killAtMs = Math.min(this.#killAtMs, this.#around.clock.nowMs() + graceMs);
    this.#preparing.abort();
    this.#changed.notify();
  }

  disown(): void {
    this.disowned = true;
    this.#around.logs.drop(this.entry.serial);
    this.#storing.abort();
    this.#process?.destroy();
    this.stop({ cause: "node-lost", diagnostics: "The server no longer owns it." }, 0);
  }

  async #watch(process: ContainerProcess): Promise<void> {
    const { logs, health } = this.#around;
    this.#process = process;
    logs.follow(this.entry.serial, process.logs);
    if (this.entry.stop && isUrgent(this.entry.stop, true)) logs.hurry(this.entry.serial);
    process.faulted.then((fault) => {
      this.#fault = health.checkDisk() || fault;
      health.fail(this.#fault);
    });
    let exited = false;
    let exitCode: number | undefined;
    process.exited.then((code) => {
      [exited, exitCode] = [true, code];
      this.#changed.notify();
    });
    this.#enter("running");
    await this.#changed.until(() => exited || this.entry.stop !== undefined);
    // An order that comes from here on finds a process that ended by itself.
    const { stop } = this.entry;
    if (stop && this.#killAtMs > this.#around.clock.nowMs()) {
      process.signal("SIGTERM");
      await this.#awaitAll(process, () => this.#killAtMs);
    }
    const giveUpMs = this.#around.clock.nowMs() + KILL_FOR_MS;
    if (await this.#awaitAll(process, () => giveUpMs, () => process.signal("SIGKILL"))) {
      await this.#changed.until(() => exited);
    } else if (!this.#around.closed.aborted) this.#around.warn(`A process of ${this.entry.id} has outlasted SIGKILL.`);
    if (this.#around.closed.aborted) return;
    const end = this.entry.end ??
      withConsumption(endOfProcess(exitCode, stop), process.consumption(), this.entry.memoryMb);
    // Without a stop, the exit status tells the next agent all that this one knows.
    if (this.entry.stop) this.#record({ end });
    this.#enter("storing");
    this.entry = { ...this.entry, end: await this.#store(process, end) };
    this.#enter("over");
  }

  /** Whether all of the container's processes were gone by the deadline. */
  async #awaitAll(process: ContainerProcess, deadlineMs: () => number, urge?: () => void): Promise<boolean> {
    const { clock, closed } = this.#around;
    for (let pauseMs = FIRST_LOOK_MS; process.remains(); pauseMs = Math.min(pauseMs * 2, LOOK_MS)) {
      const leftMs = deadlineMs() - clock.nowMs();
      if (leftMs <= 0 || closed.aborted) return false;
      urge?.();
      await this.#changed.wait({ timeoutMs: Math.min(pauseMs, leftMs) });
    }
    return true;
  }

  /** Stores the outputs, the checkpoint and the rest of the log, however the process has ended. */
  async #store(process: ContainerProcess, end: ContainerEnd): Promise<ContainerEnd> {
    const { serial, id, outputs: paths } = this.entry;
    const { host, logs, transfers, health } = this.#around;
    const { signal } = this.#storing;
    // Asked at once: the disk may have room again by the time that the outputs are stored.
    if (hasFailed(end)) this.#fault ||= health.checkDisk();
    await host.runtime.clean(id);
    const storing = storeOutputs(host.outputs(id, paths), (file) => transfers.store(id, file, signal), signal);
    const saving = storeCheckpoint(this.#around, id, this.entry.checkpoint, signal);
    const [outputs, checkpoint] = await Promise.all([storing, saving, process.drain()]);
    const logLoss = await logs.finish(serial, [...outputs.remarks, ...checkpoint.remarks]);
    if (signal.aborted || this.#around.closed.aborted) return end;
    if (outputs.incomplete || logLoss) this.#fault ||= health.checkDisk();
    const stored = withCheckpoint(withOutputs(end, outputs), checkpoint);
    return this.#fault ? withNodeFault(stored, this.#fault) : stored;
  }

  #record(news: Partial<JournalEntry>): void {
    this.entry = { ...this.entry, ...news };
    if (this.entry.process === undefined) return;
    try {
      this.#around.host.journal.put(this.entry);
    } catch (error) {
      // The earlier entry stands, so the container is still not run twice.
      this.#around.warn(`Cannot update the journal: ${(error as Error).message}`);
    }
  }

  #enter(phase: Container["phase"]): void {
    this.phase = phase;
    this.#around.changed();
  }
}

/** Whether someone waits for the container to be gone. One that has done its work is waited for, unless it is killed. */
function isUrgent({ cause }: Stop, alive: boolean): boolean {
  return cause === "killed" || (alive && cause !== "out-of-memory");
}
