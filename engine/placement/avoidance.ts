/** Keeps tasks off the nodes that have failed them or their job, as long as other nodes could take them, busy or not. */
import { timesFitting } from "../values/resources.ts";
import type { RunHistory } from "../records/records.ts";
import { passesRules } from "./rules.ts";
import type { Ask, Node, PlacementView, Rerun } from "../view/mod.ts";

/** A job that fails on more than two nodes and more than a third of them, as in Hadoop, is itself at fault. */
const FEW_NODES = 2;
const FEW_NODES_FRACTION = 1 / 3;

export const mayAvoidNodes = (ask: Ask): boolean => ask.histories > 0 || ask.app.failingNodes !== undefined;

/** Whether the nodes that are left would take a container, or the whole gang, once they were empty. */
function fitsWithout(state: PlacementView, ask: Ask, excluded: (id: string) => boolean): boolean {
  let needed = ask.grantCount;
  for (const node of state.partition(ask.record.label).tree.nodes()) {
    if (excluded(node.record.id) || !passesRules(state, ask, node)) continue;
    const slots = timesFitting(ask.size, node.capacity, state.counted);
    // A constraint on tags may allow no more than one member a node.
    needed -= ask.constraint && ask.record.tags ? Math.min(1, slots) : slots;
    if (needed <= 0) return true;
  }
  return false;
}

/** The nodes that the whole job stays off. */
function avoidedByJob(state: PlacementView, ask: Ask): ReadonlySet<string> | undefined {
  const { failingNodes } = ask.app;
  const few = Math.max(FEW_NODES, state.partition(ask.record.label).tree.size * FEW_NODES_FRACTION);
  if (failingNodes === undefined || failingNodes.size > few) return undefined;
  return fitsWithout(state, ask, (id) => failingNodes.has(id)) ? failingNodes : undefined;
}

/** A task that has failed everywhere goes back to where it failed longest ago. */
function isAvoidedByTask(state: PlacementView, ask: Ask, node: Node, history: RunHistory | undefined): boolean {
  const position = history?.failedOn.indexOf(node.record.id) ?? -1;
  if (position < 0 || ask.app.record.failedNodes === undefined) return false;
  const since = history!.failedOn.slice(position);
  const byJob = avoidedByJob(state, ask);
  return fitsWithout(state, ask, (id) => since.includes(id) || !!byJob?.has(id));
}

/** The task to run again on the node: the one with the lowest index if it will go there, or else any that will. */
export function rerunFor(state: PlacementView, ask: Ask, node: Node): Rerun | undefined {
  if (ask.histories === 0 || ask.record.gang) return ask.reruns?.top();
  return ask.reruns?.find(({ record }) => !isAvoidedByTask(state, ask, node, record.history));
}

/** The ask's other tasks wait too, or an array of tasks that all kill nodes would keep joining an innocent suspect. */
function wouldMeetSuspect(ask: Ask, node: Node): boolean {
  return ask.suspects > 0 &&
    node.containers.some((other) =>
      other.record.isolatedUntilMs !== undefined && !(ask.record.gang && other.ask === ask)
    );
}

/** Why none of the ask's waiting tasks will go to the node, if none will. */
export function whyAvoided(state: PlacementView, ask: Ask, node: Node): "job" | "task" | "suspect" | undefined {
  if (ask.app.failingNodes?.has(node.record.id) && avoidedByJob(state, ask)) return "job";
  if (ask.histories === 0) return undefined;
  const { master, gang, count, history } = ask.record;
  const failedHere = master || gang
    ? isAvoidedByTask(state, ask, node, history ?? ask.reruns?.top()?.record.history)
    : ask.tally.granted >= count && rerunFor(state, ask, node) === undefined;
  return failedHere ? "task" : wouldMeetSuspect(ask, node) ? "suspect" : undefined;
}
