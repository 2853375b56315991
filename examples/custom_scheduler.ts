// A scheduler of your own: the user who holds the least memory goes next, with their smallest ask.
import { Engine, type Planner, type Pool, type Proposal, type Scheduler } from "@heddle/heddle/engine";

function memoryByUser(pool: Pool): Map<string, number> {
  const held = new Map<string, number>();
  for (const { user, size } of pool.containers()) held.set(user, (held.get(user) ?? 0) + size.memoryMb);
  return held;
}

const evenUsers: Scheduler = {
  name: "even-users",
  start: (pool: Pool): Planner => ({
    // Only a proposal: the committer checks it against the nodes, the queue maximums and the constraints.
    next(): Proposal | undefined {
      const held = memoryByUser(pool);
      const asks = pool.waiting().sort((a, b) =>
        (held.get(a.user) ?? 0) - (held.get(b.user) ?? 0) || a.size.memoryMb - b.size.memoryMb
      );
      for (const ask of asks) {
        const nodes = pool.place(ask.id);
        if (nodes) return { type: "allocate", ask: ask.id, nodes };
      }
      return undefined;
    },
  }),
};

// A server takes the same `schedulers` option.
const engine = new Engine({
  schedulers: [evenUsers],
  config: { "yarn.resourcemanager.scheduler.class": "even-users" },
});
engine.addNode({ id: "worker-1", memoryMb: 12288, vcores: 12 });
const applications = [
  engine.submit({ user: "ci", asks: [{ count: 100 }] }),
  engine.submit({ user: "ci", asks: [{ count: 100 }] }),
  engine.submit({ user: "ml", asks: [{ count: 100, memoryMb: 2048 }] }),
];
engine.step(0);
for (const { user, containers } of applications.map((id) => engine.application(id))) {
  console.log(`${user}: ${containers.reduce((sum, { size }) => sum + size.memoryMb, 0)} MiB`);
}
