import { GPU_TYPE } from "../../engine/values/resources.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { EndedContainer, LaunchOrder, NodeUsage, StopOrder, SyncRequest } from "../../protocol/mod.ts";
import { Container, type Surroundings } from "./container.ts";
import { ABORTED } from "./container_end.ts";
import { programOf } from "./program.ts";
import type { Gpu } from "./runtime.ts";

const STOP_GRACE_MS = 5000;
/** Processes are read one after another, so one look can be misled by those that come and go meanwhile. */
const LOOKS_BEFORE_KILL = 2;
/** With the longest diagnostics, a sync still fits the server's limit. */
const ENDS_PER_SYNC = 500;
const DIAGNOSTICS_LENGTH = Math.floor(LIMITS.batchBodyBytes / ENDS_PER_SYNC / 8);

export type Report = Required<Pick<SyncRequest, "started" | "ended" | "launching" | "stopping">>;

/** The containers that a node has in hand, each until the server has confirmed its end. */
export class Containers {
  readonly #bySerial = new Map<number, Container>();
  /** Answers to stop orders for containers that never came here. */
  readonly #strays = new Map<number, EndedContainer>();
  readonly #around: Surroundings;
  readonly #gpus: readonly Gpu[];
  readonly #variables: Readonly<Record<string, string>>;

  constructor(around: Surroundings, gpus: readonly Gpu[], variables: Readonly<Record<string, string>>) {
    this.#around = around;
    this.#gpus = gpus;
    this.#variables = variables;
  }

  all(): Container[] {
    return Array.from(this.#bySerial.values());
  }

  /** Whether the next report would tell of an end. */
  get hasEnds(): boolean {
    return this.#strays.size > 0 || this.#bySerial.values().some(({ phase }) => phase === "over");
  }

  adoptJournaled(): void {
    for (const entry of this.#around.host.journal.entries()) {
      const container = new Container(entry, this.#around);
      this.#bySerial.set(entry.serial, container);
      container.adopt();
    }
  }

  launch(cluster: number, order: LaunchOrder): void {
    const { launch: { outputs = [], checkpoint, stopGraceMs = STOP_GRACE_MS }, size: { memoryMb, resources } } = order;
    const wanted = resources?.[GPU_TYPE] ?? 0;
    for (const launched of order.containers) {
      const { serial, id } = launched;
      if (this.#bySerial.has(serial)) continue;
      const gpus = wanted > 0 ? this.#freeGpus().slice(0, wanted) : [];
      const entry = {
        cluster,
        serial,
        id,
        memoryMb,
        gpus: gpus.map((gpu) => gpu.id),
        outputs,
        checkpoint,
        stopGraceMs,
      };
      const container = new Container(entry, this.#around);
      this.#bySerial.set(serial, container);
      if (gpus.length === wanted) {
        container.launch(programOf(order, launched, gpus, this.#variables));
      } else {
        const cause = `it needs ${wanted} GPUs and ${gpus.length} are free. Does the scheduler count GPUs?`;
        container.fail(new Error(cause));
      }
    }
  }

  stop({ serial, cause, diagnostics }: StopOrder): void {
    const container = this.#bySerial.get(serial);
    if (!container) return void this.#strays.set(serial, { serial, cause, exitCode: ABORTED });
    container.stopOrdered = true;
    container.stop({ cause, diagnostics });
  }

  /** Kills and forgets these containers. */
  disown(serials: readonly number[]): void {
    for (const serial of serials) this.#bySerial.get(serial)?.disown();
    this.#strays.clear();
  }

  /** Kills those that are over their memory, and says what all of them use. */
  enforceMemory(): NodeUsage {
    const running = this.all().filter((container) => container.phase === "running");
    const usage = this.#around.host.runtime.measure(new Map(running.map(({ entry }) => [entry.id, entry.memoryMb])));
    let [memoryMb, vcores] = [0, 0];
    for (const container of running) {
      const used = usage.get(container.entry.id);
      if (!used) continue;
      memoryMb += used.memoryMb;
      vcores += used.vcores;
      container.looksOverMemory = used.memoryMb > container.entry.memoryMb ? container.looksOverMemory + 1 : 0;
      if (container.looksOverMemory < LOOKS_BEFORE_KILL) continue;
      const figures = `it used ${Math.ceil(used.memoryMb)} MiB, and has ${container.entry.memoryMb} MiB`;
      container.stop({ cause: "out-of-memory", diagnostics: `Killed for exceeding its memory limit: ${figures}.` }, 0);
    }
    return { memoryMb: Math.ceil(memoryMb), vcores: Math.round(vcores * 100) / 100 };
  }

  /** What to tell the server now. */
  report(): Report {
    const [started, launching, stopping]: number[][] = [[], [], []];
    const ended = Array.from(this.#strays.values());
    for (const container of this.all()) {
      const { serial, end } = container.entry;
      if (container.phase === "over" && container.disowned) this.#forget(container);
      else if (container.phase === "over" && ended.length < ENDS_PER_SYNC) {
        ended.push({ serial, ...end!, diagnostics: end!.diagnostics.slice(0, DIAGNOSTICS_LENGTH) });
      } else {
        const hasRun = container.entry.process !== undefined && !container.disowned;
        if (!container.startConfirmed) (hasRun ? started : launching).push(serial);
        if (container.stopOrdered) stopping.push(serial);
      }
    }
    return { started, ended, launching, stopping };
  }

  /** The server has stored this report. */
  confirm({ started, ended }: Report): void {
    for (const serial of started) if (this.#bySerial.has(serial)) this.#bySerial.get(serial)!.startConfirmed = true;
    for (const { serial } of ended) {
      if (!this.#strays.delete(serial)) this.#forget(this.#bySerial.get(serial)!);
    }
  }

  #forget({ entry }: Container): void {
    this.#bySerial.delete(entry.serial);
    this.#around.host.runtime.retire(entry.id);
    this.#around.host.retire(entry.id);
    try {
      if (entry.process !== undefined) this.#around.host.journal.remove(entry);
    } catch (error) {
      // The next agent finds the entry, and the server disowns it.
      this.#around.warn(`Cannot update the journal: ${(error as Error).message}`);
    }
  }

  #freeGpus(): Gpu[] {
    const taken = new Set(this.all().flatMap((container) => container.alive ? container.entry.gpus : []));
    return this.#gpus.filter(({ id, index }) => !taken.has(id) && !taken.has(String(index)));
  }
}
