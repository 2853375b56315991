/** The hard rules that an ask, its application and the labels set on where a container may go. */
import type { Application, Ask, Node } from "../state/entities/entities.ts";
import type { State } from "../state/state.ts";
import { tagKey } from "../state/entities/tag_index.ts";
import type { Constraint, TagTarget } from "../values/constraints.ts";

/** Whether the ask or its application names nodes to prefer, keep to or stay off. */
export function hasRules({ record, constraint, app }: Ask): boolean {
  return constraint !== undefined || record.nodes !== undefined || record.racks !== undefined ||
    app.blacklist !== undefined;
}

export function passesRules(state: State, ask: Ask, node: Node): boolean {
  if (isBlacklisted(ask.app, node)) return false;
  if (ask.record.strict && !isNamed(ask, node) && !ask.record.racks?.includes(node.record.rack)) return false;
  return ask.constraint === undefined || satisfies(state, ask, ask.constraint, node);
}

export function isNamed({ record: { nodes } }: Ask, { record: { id, host } }: Node): boolean {
  return nodes !== undefined && (nodes.includes(id) || nodes.includes(host));
}

export function isBlacklisted({ blacklist }: Application, { record }: Node): boolean {
  return blacklist !== undefined &&
    (blacklist.has(record.id) || blacklist.has(record.host) || blacklist.has(record.rack));
}

/** Idle nodes of a shared label also take the tasks that name no label, but never a master. */
export function mayBorrow(state: State, { record }: Ask, label: string): boolean {
  return record.label === "" && !record.master && state.labels.get(label)?.exclusive === false;
}

export function satisfies(state: State, ask: Ask, constraint: Constraint, node: Node): boolean {
  switch (constraint.kind) {
    case "and":
      return constraint.parts.every((part) => satisfies(state, ask, part, node));
    case "or":
      return constraint.parts.some((part) => satisfies(state, ask, part, node));
    case "attribute": {
      const { attributes } = node.record;
      const value = Object.hasOwn(attributes, constraint.name) ? attributes[constraint.name] : undefined;
      return (value !== undefined && constraint.values.includes(value)) === constraint.equal;
    }
    case "cardinality": {
      const place = constraint.scope === "node" ? node : node.record.rack;
      for (const target of constraint.targets) {
        const count = state.tags.count(target.key, place) -
          (target.except ? state.tags.count(target.except, place) : 0);
        if (count > constraint.most || (count < constraint.least && !isFirstOfItsKind(state, ask, target))) {
          return false;
        }
      }
      return true;
    }
  }
}

/** Containers that want to be near each other could never start if the first needed another. */
function isFirstOfItsKind(state: State, { record }: Ask, { tag, key, except }: TagTarget): boolean {
  const counts = key === tagKey(tag, record.app) || (key === tagKey(tag) && !except);
  return counts && !!record.tags?.includes(tag) && !state.tags.counts.has(key);
}
