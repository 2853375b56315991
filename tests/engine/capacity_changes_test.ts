/** What a change of nodes or queues costs, counted in the applications and asks that the planner looks at. */
import assert from "node:assert/strict";
import { drainNode, setNodeAttributes } from "../../engine/commands/nodes.ts";
import { capacity, TestPool } from "../support/engine.ts";

function countingPool(properties) {
  const looks = { count: 0 };
  const orderings = [{ name: "counted", score: () => looks.count++ * 0 }];
  const grantLimits = [{ name: "counted", check: () => void looks.count++ }];
  const pool = new TestPool(capacity(properties), { orderings, grantLimits }).addNodes(4);
  pool.looksFor = (change) => {
    looks.count = 0;
    change();
    while (pool.core.step().more);
    return looks.count;
  };
  return pool;
}

function withBacklog(count) {
  const pool = countingPool({ "root.default.ordering-policy": "counted" });
  for (let left = count; left > 0; left--) pool.submit({ asks: [{ count: 99 }] });
  pool.settle();
  return pool;
}

Deno.test("a node's joining and an end on a draining node cost the same beside any backlog", () => {
  const [few, many] = [10, 1000].map((count) => {
    const pool = withBacklog(count);
    const joining = pool.looksFor(() => pool.addNode("new"));
    pool.looksFor(() => pool.run(drainNode, "n1"));
    const ending = pool.looksFor(() => pool.complete(pool.state.nodes.get("n1").containers[0].record));
    assert.equal(pool.state.nodes.get("new").containers.length, 4);
    return { joining, ending };
  });
  assert.ok(few.joining > 0);
  assert.deepEqual(many, few);
});

Deno.test("a queue made on demand costs the same beside any number of others", () => {
  const pool = countingPool({
    "root.queues": "default",
    "root.default.capacity": "1w",
    "root.auto-queue-creation-v2.enabled": true,
    "root.auto-queue-creation-v2.leaf-template.ordering-policy": "counted",
  });
  const costs = Array.from(
    { length: 300 },
    (_, n) => pool.looksFor(() => pool.submit({ queue: `root.q${n}`, asks: [{}] })),
  );
  assert.ok(costs[30] > 0);
  assert.equal(costs.at(-1), costs[30]);
  assert.deepEqual(pool.core.audit(), []);
});

Deno.test("asks that wait for a kind of node start when one joins, or when a node becomes one", () => {
  const pool = new TestPool().addNodes(2);
  const apps = ["os=mac", "os=mac", "os=bsd"].map((constraint) => pool.submit({ asks: [{ constraint }] }));
  const counts = () => (pool.settle(), apps.map((app) => pool.count(app)));
  assert.deepEqual(counts(), [0, 0, 0]);
  pool.addNode("mac", { attributes: { os: "mac" } });
  assert.deepEqual(counts(), [1, 1, 0]);
  pool.run(setNodeAttributes, "n1", { os: "bsd" });
  assert.deepEqual(counts(), [1, 1, 1]);
});

Deno.test("a user at the limit gets more when a node joins, and when a sibling queue goes", () => {
  const pool = new TestPool(capacity({
    "root.queues": "default",
    "root.default.capacity": "1w",
    "root.auto-queue-creation-v2.enabled": true,
  })).addNodes(2);
  const visitor = pool.submit({ queue: "root.visitor", user: "bob", asks: [{}] });
  const app = pool.submit({ queue: "default", asks: [{ count: 99 }] });
  pool.settle();
  assert.equal(pool.count(app), 5);
  pool.addNodes(2).settle();
  assert.equal(pool.count(app), 9);
  pool.complete(pool.containers(visitor)[0]);
  pool.advance(3_600_000);
  assert.deepEqual([pool.state.queues.get("root.visitor"), pool.count(app)], [undefined, 16]);
});

Deno.test("under drf, a node of another shape changes whose share is the smaller", () => {
  const fairAllocations = "<allocations><defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy></allocations>";
  const firstServedOn = (node) => {
    const pool = new TestPool({}, { fairAllocations }).addNodes(1, { memoryMb: 5120, vcores: 5 });
    const asks = { memory: { memoryMb: 4096, vcores: 1 }, cores: { memoryMb: 1024, vcores: 4 } };
    for (const [name, size] of Object.entries(asks)) pool.submit({ name, asks: [{ ...size, count: 9 }] });
    assert.equal(pool.settle().length, 2);
    pool.addNode("new", node);
    return pool.app(pool.settle()[0].app).record.name;
  };
  assert.equal(firstServedOn({ memoryMb: 65536, vcores: 5 }), "memory");
  assert.equal(firstServedOn({ memoryMb: 5120, vcores: 64 }), "cores");
});

Deno.test("under Fair, an ask reserves its own node once another node's joining has raised its share", () => {
  const pool = new TestPool({ "yarn.resourcemanager.scheduler.class": "fair" }).addNodes(1, { memoryMb: 5120 });
  pool.submit({ user: "bob", asks: [{ memoryMb: 1024 }] });
  const app = pool.submit({ asks: [{ memoryMb: 3072, count: 2, nodes: ["n1"], relaxLocality: false }] });
  pool.settle();
  assert.deepEqual([pool.count(app), pool.state.holds.size], [1, 0]);
  pool.addNodes(1).settle();
  assert.deepEqual([pool.count(app), pool.state.holds.size], [1, 1]);
});
