/** What follows from stopping a container. */
import { gangOf } from "../holds/gang_ends.ts";
import { Overlay } from "../view/overlay.ts";
import { isEligible } from "../placement/eligibility.ts";
import type { Forecast } from "./forecast.ts";
import type { Ask, Container, Node, PlacementView } from "../view/mod.ts";

/** The containers that go with this one, itself included: its gang, or all of a master's that are not kept. */
export function stoppedWith(container: Container): readonly Container[] {
  const { ask, app } = container;
  const gang = gangOf(container);
  if (gang.length > 0) return gang;
  return ask.record.master && !app.record.keepContainers ? app.containers.slice() : [container];
}

/** Whether the ask may go on the node once the containers that are leaving it have left. */
export function willBeEligible(base: PlacementView, forecast: Forecast, ask: Ask, node: Node): boolean {
  if (!ask.constraint) return isEligible(base, ask, node);
  const overlay = new Overlay(base);
  for (const container of node.containers) if (forecast.isLeaving(container)) overlay.end(container);
  return isEligible(overlay, ask, node);
}
