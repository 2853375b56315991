/** Finds the one limit that keeps an application waiting, with the checks that the planner itself skips on. */
import type { Core } from "../core/core.ts";
import { fits } from "../values/resources.ts";
import { impossibility, needOf, queueMaximum, runningLimit } from "../limits/hard.ts";
import { whyAvoided } from "../placement/avoidance.ts";
import { isConstrained } from "../placement/eligibility.ts";
import { placeGang } from "../holds/gang_places.ts";
import { findNode, reachOf } from "../placement/locality.ts";
import { hasRules, passesRules } from "../placement/rules.ts";
import type { Reason } from "../limits/reasons.ts";
import type { Application, Ask, Node } from "../state/entities/entities.ts";
import type { QueueUsage } from "../state/entities/queues.ts";
import type { State } from "../state/state.ts";

/** A limit, or what stands between an ask that is within all limits and a node. */
export type Cause =
  | Reason
  | { readonly code: "no-room" | "preempting" | "locality" | "plug-in" | "next-turn" | "unacknowledged-ends" }
  /** `eligible` counts the nodes that are large enough and that it would take, full or not. */
  | { readonly code: "constraint"; readonly eligible: number }
  /** The nodes that it would be given, had it not failed there or been suspected of taking nodes down. */
  | { readonly code: "avoided-nodes"; readonly nodes: readonly Node[] }
  | { readonly code: "behind"; readonly first: Ask };

export interface Blocker {
  readonly cause: Cause;
  /** The application's most urgent unmet ask, and its queue in that ask's partition. */
  readonly ask: Ask;
  readonly leaf: QueueUsage;
}

export function findBlocker(core: Core, app: Application): Blocker | undefined {
  if (app.pending === 0) return undefined;
  let ask: Ask | undefined;
  for (const each of app.allAsks) {
    if (each.pending > 0 && !(ask && ask.record.priority <= each.record.priority)) ask = each;
  }
  const partition = core.state.partition(ask!.record.label);
  core.state.refreshEntitlements();
  core.dispatcher.takeIn();
  const leaf = partition.usageOf(app.queue);
  return { cause: causeOf(core, ask!, leaf), ask: ask!, leaf };
}

function causeOf(core: Core, ask: Ask, leaf: QueueUsage): Cause {
  const { state, dispatcher: { tree } } = core;
  const { app } = ask;
  const otherwise: Cause = { code: tree ? "next-turn" : "plug-in" };
  const impossible = impossibility(state, ask, leaf);
  if (impossible) return impossible;
  if (app.record.stage !== "admitted") {
    const running = app.record.stage === "queued" ? runningLimit(state, app) : undefined;
    return running ?? tree?.policy.admissionLimit(app) ?? otherwise;
  }
  if (app.record.paused && !ask.record.master) return { code: "unacknowledged-ends" };
  if (ask.holds.some(({ record }) => record.purpose === "preemption")) return { code: "preempting" };
  // An ask that holds space has passed the limits already, and its holds count in the use that they measure.
  const limit = queueMaximum(state, leaf, needOf(ask), ask.held === 0) ??
    (ask.held === 0 ? tree?.policy.limit(ask, ask.userUsage!) : undefined);
  return limit ?? placementCause(state, ask, leaf) ?? lineCause(core, ask, leaf) ?? otherwise;
}

function placementCause(state: State, ask: Ask, { partition }: QueueUsage): Cause | undefined {
  if (ask.record.gang ? placeGang(state, ask, partition) : findNode(state, ask, partition, "any")) {
    const reach = reachOf(state, ask, partition);
    return reach === "any" || findNode(state, ask, partition, reach) ? undefined : { code: "locality" };
  }
  if (!isConstrained(ask)) return { code: "no-room" };
  const large = [...partition.tree.nodes()].filter(({ capacity }) => fits(ask.size, capacity, state.counted));
  const allowed = large.filter((node) => passesRules(state, ask, node));
  const avoided = allowed.filter((node) => fits(ask.size, node.free, state.counted) && whyAvoided(state, ask, node));
  if (avoided.length > 0) return { code: "avoided-nodes", nodes: avoided };
  if (!hasRules(ask)) return { code: "no-room" };
  const eligible = allowed.length;
  const { used } = partition.usageOf(state.queues.root);
  const unused = partition.total.map((total, type) => total - used[type]);
  const roomElsewhere = partition.tree.find(ask.size) !== undefined && fits(needOf(ask), unused, state.counted);
  return eligible === 0 || roomElsewhere ? { code: "constraint", eligible } : { code: "no-room" };
}

/** A node has room, so someone ahead in line is keeping it. */
function lineCause({ state, dispatcher: { tree } }: Core, ask: Ask, leaf: QueueUsage): Cause | undefined {
  if (!tree) return undefined;
  const blockers = tree.blockers(leaf.partition.label).filter((other) => other !== ask && other.pending > 0);
  const limitedGang = (): Ask | undefined => {
    const ownAsks = [...leaf.queue.apps].filter(({ countedIn }) => countedIn === ask.app.countedIn);
    return ownAsks.flatMap(({ allAsks }) => allAsks).find((other) =>
      other !== ask && other.record.gang && other.userUsage === ask.userUsage &&
      tree.policy.limit(other, other.userUsage!)
    );
  };
  const holder = (): Ask | undefined => {
    if (!tree.policy.blocksInLine) return undefined;
    for (const { ask: other, record } of state.holds.values()) {
      if (other !== ask && record.label === leaf.partition.label) return other;
    }
  };
  const first = blockers.find(({ app }) => app.queue === leaf.queue) ?? blockers[0] ?? holder() ?? limitedGang();
  if (first) return { code: "behind", first };
  // The partition as a whole can be full while one node is not, if others were overfilled under an earlier calculator.
  return tree.blockers(leaf.partition.label).includes(ask) ? { code: "no-room" } : undefined;
}
