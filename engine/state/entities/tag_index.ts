import { countInto, getOrCreate } from "../../values/lists.ts";
import type { Ask, Node } from "./entities.ts";

/** Names a tag within one application, or across all of them. */
export const tagKey = (tag: string, app?: number): string => `${app ?? "*"}/${tag}`;

/** How many live containers carry each allocation tag, by node and by rack. */
export class TagIndex {
  /** Keyed by `tagKey`, then by node or rack name. */
  readonly counts = new Map<string, Map<Node | string, number>>();
  /** Keys whose counts have changed since the planner last looked. */
  readonly changed = new Set<string>();
  readonly #keys = new WeakMap<Ask, readonly string[]>();

  count(key: string, place: Node | string): number {
    return this.counts.get(key)?.get(place) ?? 0;
  }

  add(ask: Ask, node: Node, rack: string, delta: number): void {
    for (const key of this.#keysOf(ask)) {
      const places = getOrCreate(this.counts, key, newCounts);
      countInto(places, node, delta);
      countInto(places, rack, delta);
      if (places.size === 0) this.counts.delete(key);
    }
  }

  noteChange(ask: Ask): void {
    for (const key of this.#keysOf(ask)) this.changed.add(key);
  }

  #keysOf(ask: Ask): readonly string[] {
    let keys = this.#keys.get(ask);
    if (keys === undefined) {
      keys = (ask.record.tags ?? []).flatMap((tag) => [tagKey(tag, ask.record.app), tagKey(tag)]);
      this.#keys.set(ask, keys);
    }
    return keys;
  }
}

const newCounts = (): Map<Node | string, number> => new Map();
