/** Searches, on copies of the engine, for the smallest change that starts an application. */
import { registerNode } from "../commands/nodes.ts";
import { withSetting } from "../config/mutation.ts";
import type { ConfigSource } from "../config/model/types.ts";
import type { Core } from "../core/core.ts";
import type { Size } from "../values/resources.ts";
import { type Blocker, findBlocker } from "./blocker.ts";
import { type Tunable, tunablesFor } from "./tunables.ts";
import { Sandbox, settle, type Work } from "./sandbox.ts";
import type { Remedy } from "./types.ts";
import { counted, labelText, sizeText } from "./wording.ts";

const MAX_TRIALS = 60;
/** Bounds the records that all the copies of one search load together. */
const MAX_RECORDS = 3_000_000;
/** The causes that more nodes can lift, where no setting does. */
const NEEDS_NODES = [
  "no-usable-node",
  "too-large",
  "no-room",
  "constraint",
  "avoided-nodes",
  "behind",
  "user-limit",
  "master-share",
  "user-master-share",
];

/** Adding nodes of the ask's own size, as if their number were a setting. */
const NODES: Tunable = { property: "", steps: 4096, valueAt: String };

type Outcome = { readonly started: true } | { readonly started: false; readonly tunables: readonly Tunable[] };

export class RemedySearch {
  readonly #sandbox: Sandbox;
  readonly #source: ConfigSource;
  readonly #app: number;
  readonly #node: Size & { label: string };
  readonly #nodeText: string;
  readonly #first: readonly Tunable[];
  /** How far each knob is turned. A knob is known by its property, and counts from the value that it first had. */
  readonly #turned = new Map<string, { tunable: Tunable; step: number }>();
  #trialsLeft: number;

  constructor(core: Core, blocker: Blocker) {
    const { ask } = blocker;
    this.#sandbox = new Sandbox(core);
    const { properties, fairAllocations } = core.state.configRecord;
    this.#source = { properties, fairAllocations };
    this.#app = ask.record.app;
    this.#node = { ...ask.record.size, label: ask.record.label };
    this.#nodeText = `of ${sizeText(core.state, ask.size)}${labelText(ask.record.label)}`;
    this.#first = tunablesOf(core, blocker);
    this.#trialsLeft = Math.min(MAX_TRIALS, Math.max(8, Math.floor(MAX_RECORDS / this.#sandbox.entries.length)));
  }

  *run(): Work<Remedy | undefined> {
    return (yield* this.#turnUp()) && (yield* this.#turnDown()) ? this.#describe() : undefined;
  }

  /** Doubles whichever knob binds until the application starts. */
  *#turnUp(): Work<boolean> {
    for (let tunables = this.#first; this.#trialsLeft > 0;) {
      const setting = tunables.map((tunable) => this.#turned.get(tunable.property) ?? { tunable, step: 0 })
        .find(({ tunable, step }) => step < tunable.steps);
      if (!setting) return false;
      setting.step = Math.min(setting.tunable.steps, Math.max(1, 2 * setting.step));
      this.#turned.set(setting.tunable.property, setting);
      const outcome = yield* this.#trial();
      if (outcome.started) return true;
      tunables = outcome.tunables;
    }
    return false;
  }

  /** Bisects each knob until one step less on any of them would not start it. False if the trials run out first. */
  *#turnDown(): Work<boolean> {
    const settings = [...this.#turned.values()];
    for (let index = 0, minimal = 0; minimal < settings.length; index++) {
      const setting = settings[index % settings.length];
      const before = setting.step;
      // With a single knob, half the step is known to fail. With no step at all, so is the pool as it is.
      let fails = settings.length > 1 ? -1 : before === setting.tunable.steps ? 0 : Math.floor(before / 2);
      let starts = before;
      while (starts - fails > 1) {
        if (this.#trialsLeft === 0) return false;
        setting.step = index < settings.length || starts < before ? Math.floor((fails + starts) / 2) : starts - 1;
        if (settings.some(({ step }) => step > 0) && (yield* this.#trial()).started) starts = setting.step;
        else fails = setting.step;
      }
      setting.step = starts;
      minimal = starts === before ? minimal + 1 : 1;
    }
    return true;
  }

  #properties(): [string, string][] {
    const settings = [...this.#turned.values()].filter(({ tunable, step }) => tunable !== NODES && step > 0);
    return settings.map(({ tunable, step }) => [tunable.property, tunable.valueAt(step)]);
  }

  get #nodes(): number {
    return this.#turned.get(NODES.property)?.step ?? 0;
  }

  *#trial(): Work<Outcome> {
    this.#trialsLeft--;
    const properties = this.#properties();
    const source = properties.reduce((changed, [name, value]) => withSetting(changed, name, value), this.#source);
    const copy = yield* this.#sandbox.open({}, properties.length > 0 ? source : undefined);
    if (!copy) return { started: false, tunables: [] };
    for (let number = 1; number <= this.#nodes; number++) {
      registerNode(copy.state, { ...this.#node, id: `added node ${number}`, session: "", known: [] });
    }
    let started = false;
    yield* settle(copy, ({ record }) => void (started ||= record.app === this.#app));
    if (started) return { started };
    const blocker = findBlocker(copy, copy.state.applications.get(this.#app)!);
    return { started, tunables: blocker ? tunablesOf(copy, blocker) : [] };
  }

  #describe(): Remedy {
    const properties = this.#properties();
    const count = this.#nodes;
    const { label, ...size } = this.#node;
    const changes = properties.map(([name, value]) => `set ${name} to ${value}`);
    if (count > 0) changes.push(`add ${counted(count, "node")} ${this.#nodeText}`);
    const words = changes.join(", and ");
    return {
      text: `${words[0].toUpperCase()}${words.slice(1)}.`,
      ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
      ...(count > 0 && { nodes: { count, size, label } }),
    };
  }
}

function tunablesOf(core: Core, blocker: Blocker): Tunable[] {
  const tunables = tunablesFor(core.state, blocker);
  return NEEDS_NODES.includes(blocker.cause.code) ? [...tunables, NODES] : tunables;
}
