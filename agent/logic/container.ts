import type { ContainerEnd } from "../../engine/state/records.ts";
import type { Clock } from "../../sdk/clock.ts";
import { Bell } from "./bell.ts";
import type { ContainerProcess, Host, JournalEntry, Program } from "./host.ts";
import type { LogShipper } from "./log_shipper.ts";
import type { ServerLink } from "./server_link.ts";

/** Hadoop's statuses for a container that has none of its own. */
export const ABORTED = -100;
const INVALID = -1000;
const FIRST_LOOK_MS = 5;
const LOOK_MS = 100;
/** A process stuck in the kernel outlasts SIGKILL, and must not hold its container's end up for good. */
const KILL_FOR_MS = 10_000;

type Stop = NonNullable<JournalEntry["stop"]>;

/** What the containers of a node share. */
export interface Surroundings {
  readonly host: Host;
  readonly link: ServerLink;
  readonly logs: LogShipper;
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
  readonly #around: Surroundings;
  readonly #bell: Bell;
  readonly #preparing = new AbortController();
  readonly #storing = new AbortController();
  #killAtMs = Infinity;

  constructor(entry: JournalEntry, around: Surroundings) {
    this.entry = entry;
    this.#around = around;
    this.#bell = new Bell(around.clock);
  }

  get alive(): boolean {
    return this.phase === "preparing" || this.phase === "running";
  }

  async launch(program: Program): Promise<void> {
    const { host, link, closed } = this.#around;
    const { serial, id } = this.entry;
    const { signal } = this.#preparing;
    let process;
    try {
      await host.prepare(id, program, (file) => link.call("downloadFile", { id: file, signal }));
      closed.throwIfAborted();
      signal.throwIfAborted();
      process = host.spawn(id, { HEDDLE_TOKEN: link.tokenFor(serial) });
      this.entry = { ...this.entry, process: process.handle };
      host.journal.put(this.entry);
    } catch (error) {
      process?.signal("SIGKILL");
      return this.fail((error as Error).message);
    }
    process.release();
    this.#around.logs.follow(serial, id);
    await this.#watch(process);
  }

  /** Ends a container that has not run. */
  fail(cause: string): void {
    const { stop } = this.entry;
    const diagnostics = `Cannot start the container: ${cause}`;
    const end = stop
      ? { ...stop, exitCode: ABORTED }
      : { cause: "launch-failed", exitCode: INVALID, diagnostics } as const;
    this.entry = { ...this.entry, end };
    this.#enter("over");
  }

  /** Takes over from an earlier agent. */
  async adopt(): Promise<void> {
    const { serial, id, process, stop, stopGraceMs } = this.entry;
    this.#around.logs.follow(serial, id);
    if (stop) this.#killAtMs = this.#around.clock.nowMs() + stopGraceMs;
    await this.#watch(this.#around.host.adopt(id, process!));
  }

  /** SIGTERM now and SIGKILL after `graceMs`. The first reason stands; a later call can only bring the kill forward. */
  stop(reason: Stop, graceMs: number = this.entry.stopGraceMs): void {
    if (this.alive || reason.cause === "killed") this.#around.logs.hurry(this.entry.serial);
    if (!this.alive) return;
    if (!this.entry.stop) this.#record({ stop: reason });
    this.#killAtMs = Math.min(this.#killAtMs, this.#around.clock.nowMs() + graceMs);
    this.#preparing.abort();
    this.#bell.ring();
  }

  disown(): void {
    this.disowned = true;
    this.#around.logs.drop(this.entry.serial);
    this.#storing.abort();
    this.stop({ cause: "node-lost", diagnostics: "The server no longer owns it." }, 0);
  }

  async #watch(process: ContainerProcess): Promise<void> {
    let exited = false;
    let exitCode: number | undefined;
    process.exited.then((code) => {
      [exited, exitCode] = [true, code];
      this.#bell.ring();
    });
    this.#enter("running");
    await this.#bell.until(() => exited || this.entry.stop !== undefined);
    // An order that comes from here on finds a process that ended by itself.
    const { stop } = this.entry;
    if (stop && this.#killAtMs > this.#around.clock.nowMs()) {
      process.signal("SIGTERM");
      await this.#awaitAll(process, () => this.#killAtMs);
    }
    const giveUpMs = this.#around.clock.nowMs() + KILL_FOR_MS;
    if (await this.#awaitAll(process, () => giveUpMs, () => process.signal("SIGKILL"))) {
      await this.#bell.until(() => exited);
    } else if (!this.#around.closed.aborted) this.#around.warn(`A process of ${this.entry.id} has outlasted SIGKILL.`);
    if (this.#around.closed.aborted) return;
    const end = this.entry.end ?? endOf(exitCode, stop);
    // Without a stop, the exit status tells the next agent all that this one knows.
    if (this.entry.stop) this.#record({ end });
    this.#enter("storing");
    this.entry = { ...this.entry, end: await this.#store(end) };
    this.#enter("over");
  }

  /** Whether all of the container's processes were gone by the deadline. */
  async #awaitAll(process: ContainerProcess, deadlineMs: () => number, urge?: () => void): Promise<boolean> {
    const { clock, closed } = this.#around;
    for (let pauseMs = FIRST_LOOK_MS; process.remains(); pauseMs = Math.min(pauseMs * 2, LOOK_MS)) {
      const leftMs = deadlineMs() - clock.nowMs();
      if (leftMs <= 0 || closed.aborted) return false;
      urge?.();
      await this.#bell.wait(Math.min(pauseMs, leftMs));
    }
    return true;
  }

  async #store(end: ContainerEnd): Promise<ContainerEnd> {
    const { serial, id, outputs } = this.entry;
    const { host, link, logs } = this.#around;
    const notes = [end.diagnostics];
    let { exitCode } = end;
    let current = "";
    try {
      for await (
        const { path, read } of host.outputs(id, end.cause === "killed" || end.cause === "node-lost" ? [] : outputs)
      ) {
        current = ` ${JSON.stringify(path)}`;
        await link.call("uploadOutput", { id, query: { path }, body: await read(), signal: this.#storing.signal });
        current = "";
      }
    } catch (error) {
      notes.push(`Cannot store the output${current}: ${(error as Error).message}`);
      // A task whose results are lost has not succeeded.
      exitCode ||= 1;
    }
    await logs.finish(serial);
    return { ...end, exitCode, diagnostics: notes.filter((note) => note !== "").join(" ") };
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

function endOf(exitCode: number | undefined, stop: Stop | undefined): ContainerEnd {
  if (stop) return { ...stop, exitCode: exitCode ?? ABORTED };
  if (exitCode !== undefined) return { cause: "exited", exitCode, diagnostics: "" };
  return { cause: "node-lost", exitCode: ABORTED, diagnostics: "It was lost when its node restarted." };
}
