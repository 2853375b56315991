import { killApplication, submitApplication } from "../commands/applications.ts";
import { finishMaster, registerMaster, updateAsks } from "../commands/masters.ts";
import { Refusal } from "../values/errors.ts";
import type { AskInput } from "../values/inputs.ts";
import { MEMORY, VCORES } from "../values/resources.ts";
import type { State } from "../state/state.ts";
import type { ObservedApplication, ScenarioApplication, ScenarioAsk, ScenarioSize } from "./scenario.ts";
import type { Application } from "../view/mod.ts";

const SESSION = "scripted";

/** JSON's null is a field that is left out. */
export function sizeOf(
  { memoryMb, vcores, resources, label }: ScenarioSize,
): ScenarioSize & { memoryMb: number; vcores: number } {
  return {
    memoryMb: memoryMb ?? 1024,
    vcores: vcores ?? 1,
    resources: resources ?? undefined,
    label: label ?? undefined,
  };
}

/** An application and its master, which asks for everything at once and again for whatever is taken away. */
export class ScriptedMaster {
  readonly script: ScenarioApplication;
  readonly asks: readonly ScenarioAsk[];
  /** Its place in the order of submission. */
  readonly order: number;
  /** 0 if the submission was refused. */
  readonly id: number = 0;
  finished = 0;
  preempted = 0;
  readonly #state: State;
  readonly #total: number;
  readonly #finishedByAsk: number[];
  /** In the current attempt. */
  readonly #lostByAsk: number[];
  #askedFor: number[] = [];
  #refusal: string | undefined = undefined;

  constructor(state: State, script: ScenarioApplication, order: number, groups: readonly string[] | undefined) {
    this.#state = state;
    this.script = script;
    this.order = order;
    this.asks = script.asks ?? [];
    this.#total = this.asks.reduce((sum, { count }) => sum + (count ?? 1), 0);
    this.#finishedByAsk = this.asks.map(() => 0);
    this.#lostByAsk = this.asks.map(() => 0);
    const { name, user, queue, priority, master } = script;
    try {
      this.id = state.atomically(() =>
        submitApplication(state, {
          name,
          user: user ?? "user",
          groups,
          queue: queue ?? undefined,
          priority: priority ?? undefined,
          master: sizeOf(master ?? {}),
        })
      );
    } catch (error) {
      this.#refuse(error);
    }
  }

  get app(): Application | undefined {
    return this.#state.applications.get(this.id);
  }

  get done(): boolean {
    return this.asks.length > 0 && this.finished === this.#total;
  }

  noteFinished(ask: number): void {
    this.finished++;
    this.#finishedByAsk[ask]++;
  }

  /** Without `ask`, it was the master's own container. */
  noteLost(ask: number | undefined): void {
    this.preempted++;
    if (ask !== undefined) this.#lostByAsk[ask]++;
  }

  /** Registers if it has just been started, and asks for what it lacks. */
  speak(): void {
    const state = this.#state;
    const { id } = this;
    const { record, over, attempt } = this.app!;
    if (over || attempt!.record.state === "SCHEDULED") return;
    if (record.state === "ACCEPTED") {
      registerMaster(state, id, record.attempt, { session: SESSION });
      this.#lostByAsk.fill(0);
      this.#askedFor = this.asks.map(({ count }, index) => (count ?? 1) - this.#finishedByAsk[index]);
    }
    try {
      state.atomically(() => updateAsks(state, id, this.asks.map((ask, index) => this.#input(ask, index))));
    } catch (error) {
      this.#refuse(error);
      this.kill();
    }
  }

  finish(): void {
    const { record } = this.app!;
    if (record.state === "RUNNING") finishMaster(this.#state, this.id, record.attempt, SESSION, "SUCCEEDED", "");
  }

  kill(): void {
    if (this.id !== 0) killApplication(this.#state, this.id, "Killed by the scenario");
  }

  observe(): ObservedApplication {
    if (this.#refusal !== undefined) return { state: "FAILED", diagnostics: this.#refusal };
    const { record: { state, queue, diagnostics }, containers, used } = this.app!;
    if (state === "FAILED") return { state, diagnostics };
    const { finished, preempted } = this;
    return {
      state,
      queue,
      containers: containers.length,
      memoryMb: used[MEMORY],
      vcores: used[VCORES],
      finished,
      preempted,
    };
  }

  #input(ask: ScenarioAsk, index: number): AskInput {
    const { memoryMb, vcores, resources, label } = sizeOf(ask);
    const { nodes, racks, relaxLocality, tags, constraint } = ask;
    const count = this.#askedFor[index] + this.#lostByAsk[index];
    const priority = ask.priority ?? 1;
    const gang = ask.gang ?? false;
    return { memoryMb, vcores, resources, label, count, priority, nodes, racks, relaxLocality, tags, constraint, gang };
  }

  #refuse(error: unknown): void {
    if (!(error instanceof Refusal)) throw error;
    this.#refusal = error.message;
  }
}
