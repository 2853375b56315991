import { forgetApplication, killApplication, submitApplication } from "../commands/applications.ts";
import type { State } from "../state/state.ts";
import { Refusal } from "../values/errors.ts";
import { MEMORY, VCORES } from "../values/resources.ts";
import type { Application, Ask, Container } from "../view/mod.ts";
import { askInputOf, sizeOf } from "./inputs.ts";
import type { ApplicationTimes, ObservedApplication, ScenarioApplication, ScenarioAsk } from "./scenario.ts";
import { ScriptedMaster } from "./scripted_master.ts";

/** One application of a scenario, and what has become of it. The engine may forget it once it is over. */
export class ScriptedApplication {
  readonly script: ScenarioApplication;
  /** Its place in the order of submission. */
  readonly order: number;
  /** 0 if the submission was refused. */
  readonly id: number = 0;
  /** Whether it is on the play's list of applications to review at the end of this second. */
  touched = false;
  readonly #state: State;
  #master: ScriptedMaster | undefined = undefined;
  #finished = 0;
  #preempted = 0;
  #timedOut = 0;
  #startedAt: number | undefined = undefined;
  #servedAt: number | undefined = undefined;
  #refusal: string | undefined = undefined;
  /** What is kept once the engine has forgotten it. */
  #outcome: { observed: ObservedApplication; times: ApplicationTimes | undefined } | undefined = undefined;

  constructor(state: State, script: ScenarioApplication, order: number, groups: readonly string[] | undefined) {
    this.#state = state;
    this.script = script;
    this.order = order;
    const { name, user, queue, priority, master } = script;
    const asks = script.asks ?? [];
    try {
      this.id = state.atomically(() =>
        submitApplication(state, {
          name,
          user: user ?? "user",
          groups,
          queue: queue ?? undefined,
          priority: priority ?? undefined,
          master: master === null ? undefined : sizeOf(master ?? {}),
          asks: master === null ? asks.map((ask, index) => askInputOf(ask, String(index), ask.count ?? 1)) : undefined,
        })
      );
      if (master !== null) this.#master = new ScriptedMaster(state, this.id, asks);
    } catch (error) {
      this.#refuse(error);
    }
  }

  /** Undefined if it was refused or has been forgotten. */
  get app(): Application | undefined {
    return this.#state.applications.get(this.id);
  }

  get hasMaster(): boolean {
    return this.#master !== undefined;
  }

  /** Whether its master has nothing left to do but finish. */
  get done(): boolean {
    return this.#master?.done ?? false;
  }

  /** The scenario's ask behind one of the engine's. */
  scriptOf(ask: Ask): ScenarioAsk {
    return this.script.asks![indexOf(ask)];
  }

  noteRun({ ask }: Container, outcome: "finished" | "timed-out"): void {
    if (outcome === "finished") this.#finished++;
    else this.#timedOut++;
    this.#master?.noteRun(indexOf(ask));
  }

  noteLost({ ask }: Container): void {
    this.#preempted++;
    if (!ask.record.master) this.#master?.noteLost(indexOf(ask));
  }

  speak(): void {
    try {
      this.#master?.speak();
    } catch (error) {
      this.#refuse(error);
      this.kill();
    }
  }

  finish(): void {
    this.#master?.finish(this.#timedOut > 0 ? "FAILED" : "SUCCEEDED");
  }

  kill(): void {
    if (this.app) killApplication(this.#state, this.id, "Killed by the scenario");
  }

  /** Call it at the end of each second in which something happened to the application. */
  review(at: number): void {
    const { app } = this;
    if (!app) return;
    if (app.containers.length > 0) this.#startedAt ??= at;
    if (app.record.state === "RUNNING" && app.pending === 0) this.#servedAt ??= at;
    if (!app.over || app.containers.length > 0) return;
    this.#outcome = { observed: this.observe(), times: this.times() };
    this.#master = undefined;
    forgetApplication(this.#state, this.id);
  }

  observe(): ObservedApplication {
    if (this.#outcome) return this.#outcome.observed;
    if (this.#refusal !== undefined) return { state: "FAILED", diagnostics: this.#refusal };
    const { record: { state, queue, diagnostics }, containers, used } = this.app!;
    const observed = {
      state,
      queue,
      containers: containers.length,
      memoryMb: used[MEMORY],
      vcores: used[VCORES],
      finished: this.#finished,
      preempted: this.#preempted,
    };
    if (this.#timedOut > 0) Object.assign(observed, { timedOut: this.#timedOut });
    return state === "FAILED" ? { ...observed, diagnostics } : observed;
  }

  /** Undefined if the submission was refused. */
  times(): ApplicationTimes | undefined {
    const { app } = this;
    if (!app) return this.#outcome?.times;
    const { name, queue, user, submittedMs, endedMs } = app.record;
    return {
      name,
      queue,
      user,
      submittedAt: submittedMs / 1000,
      ...(this.#startedAt !== undefined && { startedAt: this.#startedAt }),
      ...(this.#servedAt !== undefined && { servedAt: this.#servedAt }),
      ...(endedMs !== undefined && { endedAt: endedMs / 1000 }),
    };
  }

  #refuse(error: unknown): void {
    if (!(error instanceof Refusal)) throw error;
    this.#refusal = error.message;
  }
}

/** An ask's name begins with its place in the scenario: `2`, or `2.1` for a gang's first replacements. */
const indexOf = ({ record }: Ask): number => parseInt(record.name);
