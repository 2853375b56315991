import assert from "node:assert/strict";
import { killApplication } from "../../engine/commands/applications.ts";
import { containerEnded, containerStarted } from "../../engine/commands/containers.ts";
import { addLabel } from "../../engine/commands/labels.ts";
import { registerMaster, updateAsks } from "../../engine/commands/masters.ts";
import { DOMINANT } from "../support/engine.ts";
import { INTERVAL_MS, ROUND_AND_WAIT_MS, start, twoQueues, victims, WAIT_MS, warned } from "./preemption_pools.ts";

const MINUTE_MS = 60_000;

/** Queue `a` fills the pool and wants more. */
function lentPool(nodes, ...configuration) {
  const pool = twoQueues(...configuration).addNodes(nodes);
  return [pool, start(pool, "a", { count: 100 })];
}

Deno.test("a queue gets its guarantee back after the warning and the wait, and each victim is recorded", () => {
  const [pool, borrower] = lentPool(2);
  const owner = start(pool, "b", { count: 100 });
  pool.advance(INTERVAL_MS);
  assert.deepEqual(warned(pool).map(({ index }) => index).sort(), [4, 5, 6, 7], "the newest go");
  pool.advance(WAIT_MS - 1);
  assert.deepEqual([pool.count(borrower), pool.count(owner)], [8, 0]);
  pool.advance(1);
  assert.deepEqual([pool.count(borrower), pool.count(owner)], [4, 4]);
  pool.advance(MINUTE_MS);
  assert.deepEqual(
    victims(pool).map(({ app, queue, forApp, forQueue, outcome }) => [app, queue, forApp, forQueue, outcome]),
    Array(4).fill([borrower, "root.a", owner, "root.b", "used"]),
  );
});

Deno.test("a lone job in a queue of 1% is not preempted", () => {
  const queues = { "root.queues": "a,b,c", "root.a.capacity": 1, "root.b.capacity": 19, "root.c.capacity": 80 };
  const pool = twoQueues(queues, {}, DOMINANT).addNodes(6, { memoryMb: 28 * 1024, vcores: 8 });
  const job = start(pool, "a", { count: 100, memoryMb: 2048 });
  pool.advance(MINUTE_MS);
  assert.equal(pool.count(job), 48);
  assert.deepEqual([warned(pool), victims(pool)], [[], []]);
});

Deno.test("victims come from one node, which is held for the asker", () => {
  const [pool, borrower] = lentPool(4);
  const owner = start(pool, "b", { memoryMb: 4096 });
  pool.advance(INTERVAL_MS);
  const [first, ...others] = warned(pool);
  assert.deepEqual(others.map(({ node }) => node), Array(3).fill(first.node));
  pool.complete(first);
  assert.deepEqual(pool.settle(), [], "the borrower does not get the freed part");
  pool.advance(WAIT_MS);
  assert.deepEqual(pool.containers(owner).map(({ node }) => node), [first.node]);
  assert.equal(pool.count(borrower), 12);
  assert.equal(victims(pool).length, 3);
});

Deno.test("when the asker goes away the warnings are withdrawn and the space is let go", () => {
  const pool = twoQueues().addNodes(4);
  const borrower = start(pool, "a", { count: 16 });
  const owner = start(pool, "b", { memoryMb: 4096 });
  pool.advance(INTERVAL_MS);
  const [{ id, revision }] = warned(pool);
  pool.run(killApplication, owner, "No longer needed");
  pool.advance(INTERVAL_MS);
  assert.deepEqual([warned(pool), pool.state.holds.size], [[], 0]);
  assert.equal(pool.state.containers.get(id).record.revision, revision + 1, "its master hears of it");
  pool.advance(MINUTE_MS);
  assert.equal(pool.count(borrower), 16);
  assert.equal(pool.core.nextDeadlineMs(), Infinity);
});

Deno.test("between siblings under a parent below its guarantee the kills stop", () => {
  const pool = twoQueues({
    "root.a.capacity": 45,
    "root.a.queues": "x,y",
    "root.a.x.capacity": 50,
    "root.a.y.capacity": 50,
    "root.b.capacity": 55,
    "root.b.disable_preemption": true,
  }).addNodes(5);
  start(pool, "b", { count: 13 });
  const [x, y] = ["x", "y"].map((queue) => start(pool, queue, { count: 100 }));
  pool.advance(MINUTE_MS);
  const kills = victims(pool).length;
  assert.deepEqual([pool.count(x), pool.count(y), kills], [4, 3, 3]);
  pool.advance(5 * MINUTE_MS);
  assert.equal(victims(pool).length, kills);
});

for (const [words, ask] of [["one container", { memoryMb: 2048 }], ["two", { count: 2 }]]) {
  Deno.test(`of 8, 1 and 1 GB, the two small ones go to make 2 GB for ${words}`, () => {
    const pool = twoQueues({ "root.a.capacity": 80, "root.b.capacity": 20 }).addNodes(1, { memoryMb: 10_240 });
    start(pool, "a", [{ count: 2 }, { memoryMb: 8192 }]);
    const owner = start(pool, "b", ask);
    pool.advance(MINUTE_MS);
    assert.deepEqual(victims(pool).map(({ size }) => size.memoryMb), [1024, 1024]);
    assert.equal(pool.app(owner).pending, 0);
  });
}

Deno.test("one victim of the right size goes rather than several", () => {
  const pool = twoQueues().addNodes(1, { memoryMb: 6144 });
  start(pool, "a", [{ memoryMb: 2048 }, { count: 4 }]);
  start(pool, "b", { memoryMb: 2048 });
  pool.advance(MINUTE_MS);
  assert.deepEqual(victims(pool).map(({ size }) => size.memoryMb), [2048]);
});

Deno.test("nobody is killed for an ask that could not start", () => {
  const asks = [
    { memoryMb: 8192 },
    { constraint: "os=plan9" },
    { count: 6, gang: true },
    { nodes: ["elsewhere"], relaxLocality: false },
  ];
  for (const ask of asks) {
    const [pool] = lentPool(2, { "root.b.maximum-capacity": 50 });
    start(pool, "b", ask);
    pool.advance(ROUND_AND_WAIT_MS * 2);
    assert.deepEqual(victims(pool), [], JSON.stringify(ask));
  }
});

Deno.test("an ask that keeps its containers apart takes one victim a node", () => {
  const [pool] = lentPool(3);
  const owner = start(pool, "b", { count: 6, tags: ["db"], constraint: "NOTIN,NODE,db" });
  pool.advance(MINUTE_MS);
  assert.deepEqual(pool.containers(owner).map(({ node }) => node).sort(), ["n1", "n2", "n3"]);
  assert.equal(victims(pool).length, 3);
});

Deno.test("a gang gets all its places in one preemption", () => {
  const [pool] = lentPool(4, {}, { natural_termination_factor: 0.1 });
  const owner = start(pool, "b", { count: 3, memoryMb: 2048, gang: true });
  pool.advance(ROUND_AND_WAIT_MS);
  assert.equal(pool.count(owner), 3);
  assert.deepEqual(victims(pool).map(({ outcome }) => outcome), Array(6).fill("used"));
});

Deno.test("a gang member costs its whole gang, so it goes last and is warned with its peers", () => {
  const pool = twoQueues({ "root.a.capacity": 25, "root.b.capacity": 75 }).addNodes(2);
  const plain = start(pool, "a", { count: 2 });
  const gang = start(pool, "a", { count: 6, gang: true });
  start(pool, "b", { count: 2 });
  pool.advance(ROUND_AND_WAIT_MS);
  assert.deepEqual(victims(pool).map(({ app }) => app), [plain, plain]);
  start(pool, "b", { count: 1 });
  pool.advance(INTERVAL_MS);
  assert.deepEqual(warned(pool).map(({ app }) => app), Array(6).fill(gang));
  pool.advance(MINUTE_MS);
  assert.deepEqual([pool.count(gang), victims(pool).length], [0, 8]);
});

Deno.test("masters go last, and their preemption is no failure", () => {
  const pool = twoQueues({ "root.a.capacity": 25, "root.b.capacity": 75, "maximum-am-resource-percent": 0.75 });
  pool.addNodes(1);
  const [older, newer] = ["ann", "bob"].map((user) => pool.submit({ user, queue: "a", master: { memoryMb: 1024 } }));
  pool.settle();
  pool.run(registerMaster, older, 1, { session: "s" });
  pool.run(updateAsks, older, [{ count: 2, memoryMb: 1024 }]);
  pool.settle();
  start(pool, "b", { count: 2 });
  pool.advance(ROUND_AND_WAIT_MS);
  assert.deepEqual([pool.count(older), pool.count(newer)], [1, 1]);
  start(pool, "b", { count: 2 });
  pool.advance(MINUTE_MS);
  assert.deepEqual([pool.count(older), pool.count(newer)], [1, 0]);
  assert.deepEqual([pool.app(newer).record.attempt, pool.app(newer).record.failures], [2, 0]);
});

Deno.test("space that comes free elsewhere spares a victim", () => {
  const [pool, borrower] = lentPool(2);
  const owner = start(pool, "b", { count: 100 });
  pool.advance(INTERVAL_MS);
  pool.complete(pool.containers(borrower)[0]);
  pool.advance(MINUTE_MS);
  assert.deepEqual([pool.count(owner), victims(pool).length], [4, 3]);
});

Deno.test("siblings share a parent that is at its maximum, although nodes are free", () => {
  const pool = twoQueues({
    "root.a.maximum-capacity": 50,
    "root.a.queues": "x,y",
    "root.a.x.capacity": 50,
    "root.a.y.capacity": 50,
  }).addNodes(8);
  const x = start(pool, "x", { count: 100 });
  const y = start(pool, "y", { count: 2, memoryMb: 4096 });
  pool.advance(MINUTE_MS);
  assert.deepEqual([pool.count(x), pool.count(y)], [8, 2]);
  assert.deepEqual(victims(pool).map(({ outcome }) => outcome), Array(8).fill("used"));
});

Deno.test("a parent's share may exceed its guarantee", () => {
  const pool = twoQueues({
    "root.queues": "a,b,idle",
    "root.a.capacity": 25,
    "root.b.capacity": 25,
    "root.idle.capacity": 50,
    "root.b.queues": "x",
    "root.b.x.capacity": 100,
  }).addNodes(4);
  const [borrower, x] = ["a", "x"].map((queue) => start(pool, queue, { count: 100 }));
  pool.advance(2 * MINUTE_MS);
  assert.deepEqual([pool.count(borrower), pool.count(x), victims(pool).length], [8, 8, 8]);
});

Deno.test("a borrower's reservations do not stand in the way", () => {
  const pool = twoQueues({}, {}, { "heddle.scheduler.head-of-line-blocking": "false" }).addNodes(2);
  start(pool, "a", { count: 10, memoryMb: 3072 });
  const owner = start(pool, "b", { count: 1, memoryMb: 4096 });
  assert.equal(pool.state.holds.size, 2);
  pool.advance(MINUTE_MS);
  assert.equal(pool.count(owner), 1);
});

Deno.test("a shared label's owner takes its nodes back from borrowers, and nothing elsewhere", () => {
  const pool = twoQueues({
    "root.accessible-node-labels.big.capacity": 100,
    "root.a.accessible-node-labels": " ",
    "root.b.accessible-node-labels": "big",
    "root.b.accessible-node-labels.big.capacity": 100,
  });
  pool.run(addLabel, "big", false);
  pool.addNodes(1).addNodes(1, { label: "big" });
  const borrower = start(pool, "a", { count: 100 });
  assert.equal(pool.count(borrower), 8);
  const owner = start(pool, "b", { count: 100, label: "big" });
  pool.advance(MINUTE_MS);
  assert.deepEqual([pool.count(borrower), pool.count(owner)], [4, 4]);
  assert.deepEqual(victims(pool).map(({ node }) => node), Array(4).fill("n2"));
});

Deno.test("under Dominant, cores are taken back although memory is free", () => {
  const pool = twoQueues({}, {}, DOMINANT).addNodes(2, { memoryMb: 65_536 });
  const [borrower, owner] = ["a", "b"].map((queue) => start(pool, queue, { count: 100, vcores: 2 }));
  pool.advance(MINUTE_MS);
  assert.deepEqual([pool.count(borrower), pool.count(owner), victims(pool).length], [2, 2, 2]);
});

Deno.test("while victims are stopping nobody else is taken, and space that is never claimed counts as unused", () => {
  const [pool, borrower] = lentPool(2, {}, {}, {}, { instant: false });
  for (const { node, id } of pool.containers(borrower)) pool.run(containerStarted, node, id);
  const owner = start(pool, "b", { count: 2 });
  pool.advance(4 * ROUND_AND_WAIT_MS);
  const stopping = pool.containers(borrower).filter(({ state }) => state === "STOPPING");
  assert.deepEqual([stopping.length, warned(pool).length, pool.count(owner)], [2, 0, 0]);
  pool.run(containerEnded, stopping[0].node, stopping[0].id, { cause: "exited", exitCode: 143, diagnostics: "" });
  pool.settle();
  assert.equal(pool.count(owner), 1);
  pool.run(killApplication, owner, "No longer needed");
  pool.advance(INTERVAL_MS);
  assert.deepEqual(victims(pool).map(({ outcome }) => outcome).sort(), ["unused", "used"]);
});

Deno.test("only the newest 1,000 victims are kept", () => {
  const pool = twoQueues().addNodes(192, { memoryMb: 16_384 });
  start(pool, "a", { count: 3072 });
  start(pool, "b", { count: 900 });
  pool.advance(ROUND_AND_WAIT_MS);
  const second = start(pool, "b", { count: 300 });
  pool.advance(ROUND_AND_WAIT_MS);
  assert.equal(victims(pool).length, 1000);
  assert.equal(victims(pool).filter(({ forApp }) => forApp === second).length, 300);
});
