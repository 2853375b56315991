import { fits } from "../values/resources.ts";
import type { Ask, Node, Partition, PlacementView } from "../view/mod.ts";
import { type Locality, prefersPlaces, racksOf } from "./locality.ts";
import { isNamed } from "./rules.ts";

/** Without heartbeats to count, each node stands for one chance in this time, as it would in Hadoop. */
const HEARTBEAT_MS = 1000;

/** How many chances an ask must miss before it takes its rack, and before it takes any node. */
interface Delays {
  readonly rack: number;
  readonly any: number;
}

const NO_DELAYS: Delays = { rack: 0, any: 0 };

/** An ask that prefers some nodes passes up chances before it settles for less. Losing the counts only makes it wait anew. */
export class DelayScheduling {
  readonly #state: PlacementView;
  readonly #missed = new WeakMap<Ask, { chances: number; readonly sinceMs: number }>();

  constructor(state: PlacementView) {
    this.#state = state;
  }

  /** How far from its preferred places the ask will go by now. */
  reachOf(ask: Ask, partition: Partition): Locality {
    if (!prefersPlaces(ask)) return "any";
    const { rack, any } = delaysOf(this.#state, ask, partition);
    const chances = this.#chancesMissed(ask, partition);
    return chances >= any ? "any" : chances >= rack ? "rack" : "node";
  }

  /** Counts a missed chance, on `node` if one had the turn. Returns when the ask's reach will grow by itself. */
  passUp(ask: Ask, partition: Partition, node: Node | undefined): number {
    const { nowMs } = this.#state;
    const missed = this.#missed.get(ask) ?? { chances: 0, sinceMs: nowMs };
    if (node && isChance(this.#state, node)) missed.chances++;
    this.#missed.set(ask, missed);
    const { rack, any } = delaysOf(this.#state, ask, partition);
    const next = this.#chancesMissed(ask, partition) < rack ? rack : any;
    return Math.max(nowMs + 1, missed.sinceMs + Math.ceil(next * HEARTBEAT_MS / partition.tree.size));
  }

  /** A container on a preferred node shows that waiting pays, so the wait starts again. */
  noteGrant(ask: Ask, node: Node): void {
    if (prefersPlaces(ask) && isNamed(ask, node)) this.#missed.delete(ask);
  }

  #chancesMissed(ask: Ask, partition: Partition): number {
    const { config, nowMs } = this.#state;
    const missed = this.#missed.get(ask);
    if (missed === undefined) return 0;
    if (config.mode.kind === "heartbeat") return missed.chances;
    return (nowMs - missed.sinceMs) * partition.tree.size / HEARTBEAT_MS;
  }
}

/** As in Hadoop, a reserved node is offered to nobody else, and under Capacity neither is a full one. */
function isChance({ config, counted }: PlacementView, { holds, free }: Node): boolean {
  return holds.length === 0 && (config.fair !== undefined || fits(config.minimumAllocation, free, counted));
}

function delaysOf(state: PlacementView, ask: Ask, partition: Partition): Delays {
  const { nodeLocalityDelay, rackLocalityAdditionalDelay, scheduler, fair } = state.config;
  if (ask.record.strict || scheduler === "fifo") return NO_DELAYS;
  const nodes = partition.tree.size;
  if (fair) {
    if (fair.nodeLocalityThreshold < 0 || fair.rackLocalityThreshold < 0) return NO_DELAYS;
    const rack = Math.min(1, fair.nodeLocalityThreshold) * nodes;
    return { rack, any: rack + Math.min(1, fair.rackLocalityThreshold) * nodes };
  }
  if (nodeLocalityDelay < 0) return NO_DELAYS;
  const places = (ask.record.nodes?.length ?? 0) + racksOf(state, ask).size;
  const rack = ask.record.nodes ? Math.min(nodes, nodeLocalityDelay) : 0;
  const any = rackLocalityAdditionalDelay >= 0
    ? nodeLocalityDelay + rackLocalityAdditionalDelay
    : ask.pending * Math.min(1, places / nodes);
  return { rack, any: Math.max(rack, Math.min(nodes, any)) };
}
