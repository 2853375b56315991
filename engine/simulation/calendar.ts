import { Heap, Place } from "../values/heap.ts";
import type { Scenario, ScenarioApplication, ScenarioNodes } from "./scenario.ts";
import type { ScriptedMaster } from "./scripted_master.ts";

/** What is to happen in one second. */
export class Moment {
  readonly at: number;
  readonly changes: NonNullable<Scenario["changes"]>[number]["config"][] = [];
  readonly nodes: ScenarioNodes[] = [];
  readonly endingContainers: number[] = [];
  /** Masters that may finish or be killed. */
  readonly closing: ScriptedMaster[] = [];
  readonly submissions: ScenarioApplication[] = [];
  readonly speaking = new Set<ScriptedMaster>();
  observed = false;

  constructor(at: number) {
    this.at = at;
  }
}

/** The seconds in which something happens, so that a play costs nothing for the others. */
export class Calendar {
  readonly #moments = new Map<number, Moment>();
  readonly #order = new Heap<Moment>();

  get nextAt(): number {
    return this.#order.top()?.first ?? Infinity;
  }

  on(at: number): Moment {
    let moment = this.#moments.get(at);
    if (moment === undefined) {
      this.#moments.set(at, moment = new Moment(at));
      const place = new Place(moment);
      place.first = at;
      this.#order.set(place);
    }
    return moment;
  }

  /** Forgets the earliest moment. */
  pass(): void {
    const top = this.#order.top()!;
    this.#order.remove(top);
    this.#moments.delete(top.item.at);
  }
}
