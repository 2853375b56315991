import type { Program } from "../../logic/runtime.ts";
import { exchangesFiles } from "../isolation/work_place.ts";
import type { GroupDescription } from "../limits/control_group.ts";
import { Runner, type RunnerSettings } from "./runner.ts";

/** An array's next task comes within a round trip to the server. */
const KEEP_MS = 1000;

/** Containers can share a runner only if they are of one job, and need the same enclosure. */
export function kindOf(program: Program): string {
  const { application, user, owner, unixAccount, size, gpus } = program;
  return JSON.stringify([application, user, owner, unixAccount, size, gpus, exchangesFiles(program)]);
}

interface Idle {
  readonly runner: Runner;
  readonly sinceMs: number;
}

/** The runners that this agent has started. One whose container is over is kept a moment for the next of its kind. */
export class Runners {
  readonly #byFirst = new Map<string, Runner>();
  readonly #idleByKind = new Map<string, Idle[]>();
  readonly #leaders = new Set<number>();
  readonly #discarding = new Set<Promise<unknown>>();
  readonly #tidy: (runner: Runner) => Promise<void>;
  #timer: ReturnType<typeof setInterval> | undefined;

  /** `tidy` removes what a discarded runner has left, and never rejects. */
  constructor(tidy: (runner: Runner) => Promise<void>) {
    this.#tidy = tidy;
  }

  /** The runner that has its files in this container's folder. */
  get(first: string): Runner | undefined {
    return this.#byFirst.get(first);
  }

  start(settings: RunnerSettings, group: GroupDescription | undefined): Runner {
    const runner = new Runner(settings, group, this.#leaders);
    this.#byFirst.set(settings.first, runner);
    return runner;
  }

  keep(kind: string, runner: Runner): void {
    if (!this.#idleByKind.has(kind)) this.#idleByKind.set(kind, []);
    this.#idleByKind.get(kind)!.push({ runner, sinceMs: performance.now() });
    this.#timer ??= setInterval(() => this.#discardIdle(KEEP_MS), KEEP_MS);
  }

  takeIdle(kind: string): Runner | undefined {
    const idle = this.#idleByKind.get(kind) ?? [];
    while (idle.length > 0) {
      const { runner } = idle.pop()!;
      if (runner.isUsable) return runner;
      this.discard(runner);
    }
  }

  /** It must have no container. */
  discard(runner: Runner): void {
    const discarding: Promise<unknown> = runner.end().then(() => this.#tidy(runner)).then(() => {
      this.#byFirst.delete(runner.settings.first);
      this.#discarding.delete(discarding);
    });
    this.#discarding.add(discarding);
  }

  async endIdle(): Promise<void> {
    this.#discardIdle(0);
    await Promise.all(this.#discarding);
  }

  /** Those that have a container end with it. */
  async close(): Promise<void> {
    for (const runner of this.#byFirst.values()) runner.dismiss();
    await this.endIdle();
  }

  #discardIdle(ageMs: number): void {
    for (const [kind, idle] of this.#idleByKind) {
      while (idle.length > 0 && performance.now() - idle[0].sinceMs >= ageMs) this.discard(idle.shift()!.runner);
      if (idle.length === 0) this.#idleByKind.delete(kind);
    }
    if (this.#idleByKind.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
