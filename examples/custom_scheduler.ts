// A scheduler of your own: the user who holds the least memory goes next, with their smallest ask.
import { Engine, type LiveAsk, type Planner, type Pool, type Proposal, type Scheduler } from "@heddle/heddle/engine";

const MEMORY = 0;

const heldByUser = ({ app }: LiveAsk): number => app.queueUser!.user.used[MEMORY];

function start(pool: Pool): Planner {
  // The state is read once. After that, only what changes is looked at.
  const waiting = new Set<LiveAsk>();
  const track = (asks: Iterable<LiveAsk>): void => {
    for (const ask of asks) {
      if (ask.demand > 0) waiting.add(ask);
      else waiting.delete(ask);
    }
  };
  track(pool.state.asks.values());
  return {
    update: ({ asks }) => track(asks),
    // Only a proposal: the committer checks it against the nodes, the queue maximums and the constraints.
    next(): Proposal | undefined {
      const inOrder = [...waiting].sort((a, b) => heldByUser(a) - heldByUser(b) || a.size[MEMORY] - b.size[MEMORY]);
      for (const { record: { id } } of inOrder) {
        const nodes = pool.place(id);
        if (nodes) return { type: "allocate", ask: id, nodes };
      }
      return undefined;
    },
  };
}

const evenUsers: Scheduler = { name: "even-users", start };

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
