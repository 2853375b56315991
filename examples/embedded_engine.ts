// The engine in a script: no server, no storage, no permissions.
import { Engine } from "@heddle/heddle/engine";

const engine = new Engine({
  config: {
    "yarn.scheduler.capacity.root.queues": "builds,training",
    "yarn.scheduler.capacity.root.builds.capacity": "25",
    "yarn.scheduler.capacity.root.builds.user-limit-factor": "-1",
    "yarn.scheduler.capacity.root.training.capacity": "75",
    "yarn.scheduler.capacity.root.training.user-limit-factor": "-1",
  },
});
engine.addNode({ id: "worker-1", memoryMb: 4096, vcores: 4 });
engine.addNode({ id: "worker-2", memoryMb: 4096, vcores: 4 });

const builds = engine.submit({ user: "ci", queue: "builds", asks: [{ count: 12, memoryMb: 1024 }] });
const training = engine.submit({ user: "ml", queue: "training", asks: [{ count: 9, memoryMb: 1024 }] });

// Each task takes one minute. Once training wants less than its guarantee, builds borrows the rest.
for (let minute = 0; engine.application(builds).state !== "FINISHED"; minute++) {
  const { granted } = engine.step(minute * 60_000);
  const share = (id: string): number => granted.filter(({ application }) => application === id).length;
  console.log(`minute ${minute}: builds ${share(builds)}, training ${share(training)}`);
  for (const container of granted) engine.complete(container.id);
}
