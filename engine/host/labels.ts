import { addLabel, removeLabel } from "../commands/labels.ts";
import type { Core } from "../core/core.ts";
import type { LabelRecord } from "../records/records.ts";

/** The node labels, each of which makes a partition. */
export class Labels {
  readonly #core: Core;

  constructor(core: Core) {
    this.#core = core;
  }

  add(name: string, exclusive: boolean): void {
    addLabel(this.#core.state, name, exclusive);
  }

  remove(name: string): void {
    removeLabel(this.#core.state, name);
  }

  get(name: string): LabelRecord | undefined {
    return this.#core.state.labels.get(name);
  }

  list(): LabelRecord[] {
    return [...this.#core.state.labels.values()];
  }
}
