import { dominantShare } from "../values/resources.ts";
import type { Node } from "../state/entities/entities.ts";
import type { NodeScore } from "../state/entities/node_tree.ts";
import type { State } from "../state/state.ts";
import { notePluginFault } from "./faults.ts";
import type { NodeView } from "../scheduling/plugin.ts";

export function viewNode(state: State, { record, capacity, used }: Node): NodeView {
  const { id, rack, label, attributes } = record;
  return { id, rack, label, attributes: { ...attributes }, capacity: state.toSize(capacity), used: state.toSize(used) };
}

export function nodeScore(state: State): NodeScore {
  const { counted, config: { nodeOrder } } = state;
  const spread: NodeScore = (node) => dominantShare(node.used, node.capacity, counted);
  const plugin = state.options.nodeOrders?.find(({ name }) => name === nodeOrder);
  if (!plugin) return nodeOrder === "pack" ? (node) => -spread(node) : spread;
  return (node) => {
    try {
      const score = plugin.score(viewNode(state, node));
      if (Number.isFinite(score)) return score;
      throw new TypeError("its score is not a finite number");
    } catch (error) {
      notePluginFault(state, plugin.name, error);
      return spread(node);
    }
  };
}
