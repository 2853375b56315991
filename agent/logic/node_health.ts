import type { Clock } from "../../sdk/clock.ts";
import { Condition } from "../../sdk/condition.ts";
import type { Host } from "./host.ts";

const CHECK_MS = 30_000;
const RECHECK_MS = 5000;
/** Hadoop's `yarn.nodemanager.health-checker.timeout-ms`. */
const SCRIPT_TIMEOUT_MS = 20 * 60_000;
const FIRST_SCRIPT_WAIT_MS = 5000;
/** A node stays out for this long after a fault, and twice as long each time that it fails again soon after its return. */
const SHORTEST_REST_MS = 10_000;
const LONGEST_REST_MS = 300_000;
const RELAPSE_MS = 300_000;

/** Whether the node should get work. Its own checks and the operator's script run apart, so that neither waits. */
export class NodeHealth {
  readonly #host: Host;
  readonly #clock: Clock;
  readonly #closed: AbortSignal;
  readonly #onReport: (report: string) => void;
  readonly #changed: Condition;
  #fault = "";
  #scriptProblem: string | undefined;
  #restMs = 0;
  #restUntilMs = 0;
  #recoveredMs = -Infinity;

  constructor(host: Host, clock: Clock, closed: AbortSignal, onReport: (report: string) => void) {
    this.#host = host;
    this.#clock = clock;
    this.#closed = closed;
    this.#onReport = onReport;
    this.#changed = new Condition(clock);
    closed.addEventListener("abort", () => this.#changed.notify());
  }

  /** Empty while the node is healthy. */
  get report(): string {
    return this.#fault || this.#scriptProblem || "";
  }

  /** Takes the node out of use at once. */
  fail(cause: string): void {
    if (!this.#fault) {
      const nowMs = this.#clock.nowMs();
      const relapsed = nowMs - this.#recoveredMs < RELAPSE_MS;
      this.#restMs = relapsed ? Math.min(2 * this.#restMs, LONGEST_REST_MS) : SHORTEST_REST_MS;
      this.#restUntilMs = nowMs + this.#restMs;
    }
    this.#update(() => this.#fault = cause);
  }

  /** Looks at the disk now, and says what is wrong with it. */
  checkDisk(): string {
    const problem = this.#host.diskProblem();
    if (problem) this.fail(problem);
    return problem;
  }

  /** Checks until the agent closes. `ready` resolves after the first checks, or without a script that is slow. */
  start(): { ready: Promise<unknown>; stopped: Promise<unknown> } {
    const first = this.#check();
    const hasRun = (): boolean => !this.#host.scriptProblem || this.#scriptProblem !== undefined;
    return {
      ready: Promise.all([first, this.#changed.until(() => hasRun() || this.#closed.aborted, FIRST_SCRIPT_WAIT_MS)]),
      stopped: Promise.all([first.then(() => this.#watchMachine()), this.#watchScript()]),
    };
  }

  async #check(): Promise<void> {
    const problem = await this.#host.checkUp();
    if (problem) return this.fail(problem);
    if (!this.#fault || this.#clock.nowMs() < this.#restUntilMs) return;
    this.#recoveredMs = this.#clock.nowMs();
    this.#update(() => this.#fault = "");
  }

  async #watchMachine(): Promise<void> {
    while (!this.#closed.aborted) {
      if (this.#fault) await this.#pause(RECHECK_MS);
      else await this.#changed.until(() => this.#closed.aborted || this.#fault !== "", CHECK_MS);
      if (!this.#closed.aborted) await this.#check();
    }
  }

  async #watchScript(): Promise<void> {
    const { scriptProblem } = this.#host;
    while (scriptProblem && !this.#closed.aborted) {
      const hung = new AbortController();
      const end = (): void => hung.abort();
      const cancel = this.#clock.timer(SCRIPT_TIMEOUT_MS, end);
      this.#closed.addEventListener("abort", end);
      const problem = await scriptProblem(hung.signal);
      this.#closed.removeEventListener("abort", end);
      cancel();
      if (this.#closed.aborted) return;
      const timedOut = `The health script did not end within ${SCRIPT_TIMEOUT_MS / 60_000} minutes`;
      this.#update(() => this.#scriptProblem = hung.signal.aborted ? timedOut : problem);
      await this.#pause(CHECK_MS);
    }
  }

  #pause(ms: number): Promise<void> {
    return this.#changed.until(() => this.#closed.aborted, ms);
  }

  #update(change: () => void): void {
    const before = this.report;
    change();
    this.#changed.notify();
    if (this.report !== before) this.#onReport(this.report);
  }
}
