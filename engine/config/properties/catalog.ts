import { CAPACITY_PREFIX } from "./cluster.ts";
import { LIMITS } from "../model/limits.ts";
import { type ReadContext, Settings } from "./settings.ts";
import { list } from "../model/values.ts";

const QUEUE_KEY_START = `${CAPACITY_PREFIX}root.`;

/** Properties sorted once under the queues that they belong to, so that a large tree needs no search per setting. */
export class PropertyIndex {
  /** The properties that name no queue. */
  readonly global: Map<string, string> = new Map();
  /** By declared queue. What concerns an undeclared queue is under its nearest declared ancestor. */
  readonly byQueue: Map<string, Map<string, string>> = new Map([["root", new Map()]]);
  readonly #byWildcard: Map<string, ReadonlyMap<string, string>> = new Map();

  constructor(properties: Readonly<Record<string, string>>) {
    // A map's iterator also visits what is added on the way.
    for (const path of this.byQueue.keys()) {
      const children = properties[`${CAPACITY_PREFIX}${path}.queues`];
      if (children === undefined || path.split(".").length > LIMITS.queueDepth) continue;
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
    const entries = this.byQueue.get(path) ?? this.#byWildcard.get(path);
    if (entries) return new Settings(`${CAPACITY_PREFIX}${path}.`, entries, context);
    const dot = path.lastIndexOf(".");
    const settings = this.settings(path.slice(0, dot), context).under(`${path.slice(dot + 1)}.`);
    // Cache `root.a.*`, which every child of `root.a` looks up. Users choose the paths of queues made on demand, so
    // caching under those would grow without bound.
    if (path.endsWith(".*") && this.byQueue.has(path.slice(0, dot))) this.#byWildcard.set(path, settings.entries);
    return settings;
  }

  /** Files a property under its declared queue, or else under the deepest declared queue on its path. */
  #add(key: string, value: string): void {
    const queueBefore = (dot: number): Map<string, string> | undefined =>
      this.byQueue.get(key.slice(CAPACITY_PREFIX.length, dot));
    let dot = key.lastIndexOf(".");
    let entries = queueBefore(dot);
    if (!entries) {
      dot = QUEUE_KEY_START.length - 1;
      let next = dot;
      while (next > 0 && queueBefore(next)) {
        dot = next;
        next = key.indexOf(".", next + 1);
      }
      entries = queueBefore(dot)!;
    }
    entries.set(key.slice(dot + 1), value);
  }
}
