/** Where a container may go, whatever the space. The planners and the committer both ask here. */
import { mayAvoidNodes, whyAvoided } from "./avoidance.ts";
import { hasRules, passesRules } from "./rules.ts";
import type { Ask, Node, PlacementView } from "../view/mod.ts";

/** Whether the ask cares which node it gets. */
export function isConstrained(ask: Ask): boolean {
  return hasRules(ask) || mayAvoidNodes(ask);
}

export function isEligible(state: PlacementView, ask: Ask, node: Node): boolean {
  return passesRules(state, ask, node) && whyAvoided(state, ask, node) === undefined;
}
