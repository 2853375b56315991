/** What follows from stopping a container. */
import { isEligible } from "../placement/eligibility.ts";
import type { Ask, Container, Node } from "../state/entities/entities.ts";
import type { State } from "../state/state.ts";
import type { Ledger } from "./ledger.ts";

/** The containers that go with this one, itself included: its gang, or all of a master's that are not kept. */
export function stoppedWith(container: Container): readonly Container[] {
  const { ask, app } = container;
  if (ask.record.gang) return app.containers.filter((other) => other.ask === ask);
  return ask.record.master && !app.record.keepContainers ? app.containers.slice() : [container];
}

/** Whether the ask may go on the node once the containers that are leaving it have left. */
export function willBeEligible(state: State, ledger: Ledger, ask: Ask, node: Node): boolean {
  const gone = ask.constraint ? node.containers.filter((each) => each.ask.record.tags && ledger.isLeaving(each)) : [];
  for (const each of gone) state.tags.add(each.ask, node, node.record.rack, -1);
  const eligible = isEligible(state, ask, node);
  for (const each of gone) state.tags.add(each.ask, node, node.record.rack, 1);
  return eligible;
}
