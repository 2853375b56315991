import { CAPACITY_PREFIX } from "./cluster_properties.ts";
import { LIMITS } from "./limits.ts";
import { type ReadContext, Settings } from "./settings.ts";
import { list } from "./values.ts";

const QUEUE_KEY_START = `${CAPACITY_PREFIX}root.`;

/** Properties sorted once under the queues that they belong to, so that a large tree needs no search per setting. */
export class PropertyIndex {
  /** The properties that name no queue. */
  readonly global: Map<string, string> = new Map();
  /** By declared queue. What concerns an undeclared queue is under its nearest declared ancestor. */
  readonly byQueue: Map<string, Map<string, string>> = new Map([["root", new Map()]]);

  constructor(properties: Readonly<Record<string, string>>) {
    // A map's iterator also visits what is added on the way.
    for (const path of this.byQueue.keys()) {
      const children = properties[`${CAPACITY_PREFIX}${path}.queues`];
      if (children === undefined) continue;
      for (const name of list(children)) {
        if (this.byQueue.size > LIMITS.queues) break;
        if (!name.includes(".")) this.byQueue.set(`${path}.${name}`, new Map());
      }
    }
    for (const key of Object.keys(properties)) {
      if (!key.startsWith(QUEUE_KEY_START)) this.global.set(key, properties[key]);
      else this.#add(key, properties[key]);
    }
  }

  /** The settings of any path: declared, created, or with wildcards. */
  settings(path: string, context: ReadContext): Settings {
    const entries = this.byQueue.get(path);
    if (entries) return new Settings(`${CAPACITY_PREFIX}${path}.`, entries, context);
    const dot = path.lastIndexOf(".");
    return this.settings(path.slice(0, dot), context).under(`${path.slice(dot + 1)}.`);
  }

  #add(key: string, value: string): void {
    for (let dot = key.lastIndexOf(".");; dot = key.lastIndexOf(".", dot - 1)) {
      const entries = this.byQueue.get(key.slice(CAPACITY_PREFIX.length, dot));
      if (entries) return void entries.set(key.slice(dot + 1), value);
    }
  }
}
