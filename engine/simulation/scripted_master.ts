import { finishMaster, registerMaster, updateAsks } from "../commands/masters.ts";
import type { FinalStatus } from "../records/records.ts";
import type { State } from "../state/state.ts";
import type { AskInput } from "../values/inputs.ts";
import { countInto } from "../values/lists.ts";
import { askInputOf } from "./inputs.ts";
import type { ScenarioAsk } from "./scenario.ts";

const SESSION = "scripted";

/** A master that asks for everything at once, and again for whatever is taken away. */
export class ScriptedMaster {
  readonly #state: State;
  readonly #id: number;
  readonly #asks: readonly ScenarioAsk[];
  /** By ask: the containers that have yet to run to their end. */
  readonly #toRun: number[];
  #toRunInAll: number;
  /** By ask: the containers that it has to ask for when it next speaks. */
  #lacking: Map<number, number> | undefined = undefined;

  constructor(state: State, id: number, asks: readonly ScenarioAsk[]) {
    this.#state = state;
    this.#id = id;
    this.#asks = asks;
    this.#toRun = asks.map(({ count }) => count ?? 1);
    this.#toRunInAll = this.#toRun.reduce((sum, count) => sum + count, 0);
  }

  get done(): boolean {
    return this.#asks.length > 0 && this.#toRunInAll === 0;
  }

  /** A task that has timed out has run too: it would time out again. */
  noteRun(ask: number): void {
    this.#toRun[ask]--;
    this.#toRunInAll--;
  }

  noteLost(ask: number): void {
    this.#lacking ??= new Map();
    countInto(this.#lacking, ask, 1);
  }

  /** Registers if it has just been started, and asks for what it lacks. Throws the refusal of an ask. */
  speak(): void {
    const state = this.#state;
    const { record, over, attempt } = state.applications.get(this.#id)!;
    if (over || attempt!.record.state === "SCHEDULED") return;
    const isNew = record.state === "ACCEPTED";
    if (isNew) registerMaster(state, this.#id, record.attempt, { session: SESSION });
    const inputs = isNew
      ? this.#toRun.map((count, ask) => this.#askForMore(ask, count))
      : [...this.#lacking ?? []].sort(([a], [b]) => a - b).map(([ask, count]) => this.#askForMore(ask, count));
    this.#lacking = undefined;
    state.atomically(() => updateAsks(state, this.#id, inputs));
  }

  finish(status: FinalStatus): void {
    const { record } = this.#state.applications.get(this.#id)!;
    if (record.state === "RUNNING") finishMaster(this.#state, this.#id, record.attempt, SESSION, status, "");
  }

  /** A gang's size is settled once it has started, so its lost members come back as a gang of their own. */
  #askForMore(index: number, count: number): AskInput {
    const script = this.#asks[index];
    const { asks } = this.#state.applications.get(this.#id)!;
    const earlier = asks.get(String(index));
    if (earlier && script.gang) return askInputOf(script, `${index}.${asks.size}`, count);
    return askInputOf(script, String(index), (earlier?.record.count ?? 0) + count);
  }
}
