import assert from "node:assert/strict";
import { capacity, TestPool } from "../support/engine.ts";

const nodesOf = ({ granted }) => granted.map(({ record }) => record.node);
const heartbeatDriven = (more) => capacity({ "multi-node-placement-enabled": false, ...more });
const asynchronous = (more) => capacity({ "schedule-asynchronously.enable": true, ...more });

function waitingPool(properties, ask = { count: 8 }, options = {}) {
  const pool = new TestPool(properties, options).addNodes(8);
  pool.app1 = pool.submit({ asks: [ask] });
  return pool;
}

function turnOf(pool, node) {
  pool.core.heartbeat(node);
  return nodesOf(pool.core.step());
}

Deno.test("global scheduling grants at once, and spreads by default", () => {
  for (const properties of [{}, capacity({ "multi-node-placement-enabled": true })]) {
    assert.equal(new Set(nodesOf(waitingPool(properties).core.step())).size, 8);
  }
});

Deno.test("global scheduling packs on request", () => {
  const pool = waitingPool(capacity({ "multi-node-sorting.policy": "pack" }));
  assert.equal(new Set(nodesOf(pool.core.step())).size, 2);
});

Deno.test("a node order that throws is reported, and spreading takes over", () => {
  const nodeOrders = [{ name: "broken", score: () => JSON.parse("{") }];
  const pool = waitingPool(capacity({ "multi-node-sorting.policy": "broken" }), { count: 8 }, { nodeOrders });
  assert.equal(new Set(nodesOf(pool.core.step())).size, 8);
  assert.match(pool.core.takePluginFaults()[0], /"broken" failed/);
});

Deno.test("heartbeat-driven scheduling grants only on the node that reported, one container by default", () => {
  const pool = waitingPool(heartbeatDriven());
  assert.deepEqual(nodesOf(pool.core.step()), []);
  assert.deepEqual(turnOf(pool, "n3"), ["n3"]);
  assert.deepEqual(turnOf(pool, "n3"), ["n3"]);
});

Deno.test("each limit on a heartbeat's assignments binds", () => {
  const given = (limits, ask) => {
    const named = Object.entries(limits).map(([name, value]) => [`per-node-heartbeat.${name}`, value]);
    return turnOf(waitingPool(heartbeatDriven(Object.fromEntries(named)), ask), "n1").length;
  };
  const local = { count: 8, nodes: ["n1"] };
  assert.equal(given({ "maximum-offswitch-assignments": 3 }), 3);
  assert.equal(given({}, local), 4);
  assert.equal(given({ "maximum-container-assignments": 2 }, local), 2);
  assert.equal(given({ "multiple-assignments-enabled": false }, local), 1);
});

Deno.test("asynchronous scheduling commits at most a backlog in each step, and needs no heartbeat", () => {
  const pool = waitingPool(asynchronous({ "schedule-asynchronously.maximum-pending-backlogs": 3 }));
  assert.deepEqual([1, 2, 3, 4, 5].map(() => pool.core.step().granted.length), [3, 3, 2, 0, 0]);
});

Deno.test("asynchronous scheduling goes round the nodes from a start that the seed picks", () => {
  const order = (seed, more) =>
    waitingPool(asynchronous(more), { count: 8 }, { seed }).settle().map(({ node }) => Number(node[1]));
  const isRound = (nodes) => nodes.every((node, index) => index === 0 || node === nodes[index - 1] % 8 + 1);
  assert.deepEqual(order(1), order(1));
  assert.ok(new Set([1, 2, 3, 4].map((seed) => order(seed)[0])).size > 1);
  assert.ok(isRound(order(1)));
  const two = order(1, { "schedule-asynchronously.maximum-threads": 2 });
  assert.ok(isRound(two.filter((_, turn) => turn % 2 === 0)) && isRound(two.filter((_, turn) => turn % 2 === 1)));
  assert.ok(!isRound(two));
});

Deno.test("asynchronous planners see each other's grants, so several grant no more than fits", () => {
  const pool = waitingPool(asynchronous({ "schedule-asynchronously.maximum-threads": 4 }), { count: 99 });
  assert.deepEqual([1, 2].map(() => pool.core.step().granted.length), [32, 0]);
});

Deno.test("asynchronous scheduling decides the same whatever a step's budget", () => {
  const [whole, piecemeal] = [Infinity, 1].map((budget) => {
    const pool = waitingPool(asynchronous(), { count: 20 });
    return Array.from({ length: 25 }, () => nodesOf(pool.core.step(budget))).flat();
  });
  assert.equal(whole.length, 20);
  assert.deepEqual(piecemeal, whole);
});

Deno.test("with room for all, finishing one leaf at a time grants what the strict order does", () => {
  const queues = { "root.queues": "a,b,c", "root.a.capacity": 60, "root.b.capacity": 30, "root.c.capacity": 10 };
  const pool = new TestPool(capacity({ ...queues, "root.c.maximum-capacity": 10 })).addNodes(250, { memoryMb: 16384 });
  const apps = ["a", "b", "c"].map((queue) => pool.submit({ queue, asks: [{ count: 900 }] }));
  pool.settle();
  assert.deepEqual(apps.map((app) => pool.count(app)), [900, 900, 400]);
});

Deno.test("without room for all, queues grow in proportion from the first grant to the last", () => {
  const queues = { "root.queues": "a,b", "root.a.capacity": 75, "root.b.capacity": 25 };
  const pool = new TestPool(capacity({ ...queues, "root.b.user-limit-factor": -1 })).addNodes(250, { memoryMb: 16384 });
  const [, second] = ["a", "b"].map((queue) => pool.submit({ queue, asks: [{ count: 3000 }] }));
  let ofSecond = 0;
  pool.settle().forEach(({ app }, index) => {
    ofSecond += app === second ? 1 : 0;
    assert.ok(Math.abs(ofSecond - (index + 1) / 4) <= 1);
  });
  assert.equal(ofSecond, 1000);
});
