// A node order of your own: fill the cheapest machines first, so that the dear ones can be switched off.
import { Engine, type NodeOrder, type NodeView } from "@heddle/heddle/engine";

const cheapestFirst: NodeOrder = {
  name: "cheapest",
  score: ({ attributes }: NodeView): number => Number(attributes.price ?? 0),
};

const engine = new Engine({
  nodeOrders: [cheapestFirst],
  config: { "yarn.scheduler.capacity.multi-node-sorting.policy": "cheapest" },
});
engine.addNode({ id: "on-demand", memoryMb: 4096, vcores: 4, attributes: { price: "9" } });
engine.addNode({ id: "spot", memoryMb: 4096, vcores: 4, attributes: { price: "2" } });
engine.submit({ user: "ci", asks: [{ count: 5 }] });
console.log(engine.step(0).granted.map(({ node }) => node).join(" "));
