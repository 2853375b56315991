// An ordering of your own: the application with the fewest containers still to start goes first.
import { Engine, type LiveApplication, type Ordering } from "@heddle/heddle/engine";

const shortestFirst: Ordering = {
  name: "shortest-first",
  score: ({ pending }: LiveApplication): number => pending,
};

const engine = new Engine({
  orderings: [shortestFirst],
  config: { "yarn.scheduler.capacity.root.default.ordering-policy": "shortest-first" },
});
engine.addNode({ id: "worker-1", memoryMb: 4096, vcores: 4 });
engine.submit({ user: "ci", name: "nightly", asks: [{ count: 100 }] });
engine.submit({ user: "ci", name: "lint", asks: [{ count: 3 }] });
console.log(engine.step(0).granted.map(({ application }) => engine.application(application).name).join(" "));
