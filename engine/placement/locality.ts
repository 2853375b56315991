/** Finds a node for one container: a preferred one, then one in a preferred rack, then any. */
import { fits } from "../values/resources.ts";
import { isConstrained, isEligible } from "./eligibility.ts";
import { isNamed } from "./rules.ts";
import type { Ask, Node, NodeSearch, Partition, PlacementView } from "../view/mod.ts";

export type Locality = "node" | "rack" | "any";

export const prefersPlaces = ({ record }: Ask): boolean => record.nodes !== undefined || record.racks !== undefined;

function namedNodes(state: PlacementView, ask: Ask): Node[] {
  return (ask.record.nodes ?? []).flatMap((name) => state.nodes.get(name) ?? [...state.hosts.get(name) ?? []]);
}

export function racksOf(state: PlacementView, ask: Ask): Set<string> {
  return new Set([...ask.record.racks ?? [], ...namedNodes(state, ask).map(({ record }) => record.rack)]);
}

export function localityOf(state: PlacementView, ask: Ask, node: Node): Locality {
  if (!prefersPlaces(ask)) return "any";
  return isNamed(ask, node) ? "node" : racksOf(state, ask).has(node.record.rack) ? "rack" : "any";
}

/** The closest eligible node with room, no further away than `reach`. With `only`, that node or none. */
export function findNode(
  state: PlacementView,
  ask: Ask,
  partition: Partition,
  reach: Locality,
  only?: Node,
  accepts?: (node: Node) => boolean,
): Node | undefined {
  const { size } = ask;
  if (only !== undefined) {
    const locality = reach === "any" ? reach : localityOf(state, ask, only);
    const near = locality === reach || locality === "node";
    const suits = near && fits(size, state.freeOn(only), state.counted) && isEligible(state, ask, only);
    return suits && accepts?.(only) !== false ? only : undefined;
  }
  const search = state.searchIn(partition);
  return isConstrained(ask) ? findEligible(state, ask, search, reach, accepts) : search.find(size, accepts);
}

function findEligible(
  state: PlacementView,
  ask: Ask,
  search: NodeSearch,
  reach: Locality,
  accepts: ((node: Node) => boolean) | undefined,
): Node | undefined {
  const { size } = ask;
  const eligible = (node: Node): boolean => isEligible(state, ask, node) && accepts?.(node) !== false;
  if (prefersPlaces(ask)) {
    const named = search.bestOf(namedNodes(state, ask), size, eligible);
    if (named || reach === "node") return named;
    const neighbours = [...racksOf(state, ask)].flatMap((rack) => [...state.racks.get(rack) ?? []]);
    const neighbour = search.bestOf(neighbours, size, eligible);
    if (neighbour || reach === "rack" || ask.record.strict) return neighbour;
  }
  return search.find(size, eligible);
}
