/** Node, then rack, then anywhere: an ask passes up some chances before it settles for less (delay scheduling). */
import { fits } from "../values/resources.ts";
import type { Ask, Node } from "../state/entities/entities.ts";
import type { Partition } from "../state/entities/partition.ts";
import type { State } from "../state/state.ts";
import { isConstrained, isEligible } from "./eligibility.ts";
import { isNamed } from "./rules.ts";

export type Locality = "node" | "rack" | "any";

/** Without heartbeats to count, each node stands for one chance in this time, as it would in Hadoop. */
const HEARTBEAT_MS = 1000;

const prefersPlaces = ({ record }: Ask): boolean => record.nodes !== undefined || record.racks !== undefined;

function namedNodes(state: State, ask: Ask): Node[] {
  return (ask.record.nodes ?? []).flatMap((name) => state.nodes.get(name) ?? [...state.hosts.get(name) ?? []]);
}

function racksOf(state: State, ask: Ask): Set<string> {
  return new Set([...ask.record.racks ?? [], ...namedNodes(state, ask).map(({ record }) => record.rack)]);
}

export function localityOf(state: State, ask: Ask, node: Node): Locality {
  if (!prefersPlaces(ask)) return "any";
  return isNamed(ask, node) ? "node" : racksOf(state, ask).has(node.record.rack) ? "rack" : "any";
}

/** The chances that the ask must miss before it takes its rack, and before it takes any node. */
function delays(state: State, ask: Ask, partition: Partition): [rack: number, any: number] {
  const { nodeLocalityDelay, rackLocalityAdditionalDelay, scheduler, fair } = state.config;
  if (ask.record.strict || ask.record.gang || scheduler === "fifo") return [0, 0];
  const nodes = partition.tree.size;
  if (fair) {
    if (fair.nodeLocalityThreshold < 0 || fair.rackLocalityThreshold < 0) return [0, 0];
    const rack = Math.min(1, fair.nodeLocalityThreshold) * nodes;
    return [rack, rack + Math.min(1, fair.rackLocalityThreshold) * nodes];
  }
  if (nodeLocalityDelay < 0) return [0, 0];
  const places = (ask.record.nodes?.length ?? 0) + racksOf(state, ask).size;
  const rack = ask.record.nodes ? Math.min(nodes, nodeLocalityDelay) : 0;
  const any = rackLocalityAdditionalDelay >= 0
    ? nodeLocalityDelay + rackLocalityAdditionalDelay
    : ask.pending * Math.min(1, places / nodes);
  return [rack, Math.max(rack, Math.min(nodes, any))];
}

function missed(state: State, ask: Ask, partition: Partition): number {
  if (state.config.mode.kind === "heartbeat") return ask.missedOpportunities;
  return ask.missingSinceMs < 0 ? 0 : (state.nowMs - ask.missingSinceMs) * partition.tree.size / HEARTBEAT_MS;
}

/** How far from its preferred places the ask will go by now. */
export function reachOf(state: State, ask: Ask, partition: Partition): Locality {
  if (!prefersPlaces(ask)) return "any";
  const [rack, any] = delays(state, ask, partition);
  const chances = missed(state, ask, partition);
  return chances >= any ? "any" : chances >= rack ? "rack" : "node";
}

/** Counts a missed chance, and returns when the ask's reach will grow if nothing else happens. */
export function passUp(state: State, ask: Ask, partition: Partition): number {
  ask.missedOpportunities++;
  if (ask.missingSinceMs < 0) ask.missingSinceMs = state.nowMs;
  const [rack, any] = delays(state, ask, partition);
  const next = missed(state, ask, partition) < rack ? rack : any;
  return Math.max(state.nowMs + 1, ask.missingSinceMs + Math.ceil(next * HEARTBEAT_MS / partition.tree.size));
}

/** A container on a preferred node shows that waiting pays, so the wait starts again. */
export function noteGrant(ask: Ask, node: Node): void {
  if (!isNamed(ask, node)) return;
  ask.missedOpportunities = 0;
  ask.missingSinceMs = -1;
}

/** The closest eligible node with room, no further away than `reach`. With `only`, that node or none. */
export function findNode(state: State, ask: Ask, partition: Partition, reach: Locality, only?: Node): Node | undefined {
  const { size } = ask;
  if (only !== undefined) {
    const locality = reach === "any" ? reach : localityOf(state, ask, only);
    const near = locality === reach || locality === "node";
    return near && fits(size, only.free, state.counted) && isEligible(state, ask, only) ? only : undefined;
  }
  if (!isConstrained(ask)) return partition.tree.find(size);
  const eligible = (node: Node): boolean => isEligible(state, ask, node);
  if (prefersPlaces(ask)) {
    const named = partition.tree.bestOf(namedNodes(state, ask), size, eligible);
    if (named || reach === "node") return named;
    const neighbours = [...racksOf(state, ask)].flatMap((rack) => [...state.racks.get(rack) ?? []]);
    const neighbour = partition.tree.bestOf(neighbours, size, eligible);
    if (neighbour || reach === "rack" || ask.record.strict) return neighbour;
  }
  return partition.tree.find(size, eligible);
}
