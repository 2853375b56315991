import assert from "node:assert/strict";
import { containerStarted } from "../../engine/commands/containers.ts";
import { drainNode, shutdownNode } from "../../engine/commands/nodes.ts";
import { waitReason } from "../../engine/explain/explain.ts";
import { Core } from "../../engine/core/core.ts";
import { HOUR_MS, launch, MINUTE_MS, ServedPool } from "./served_pool.ts";

const SCHEDULERS = ["capacity", "fair", "fifo"].map((name) => ({ "yarn.resourcemanager.scheduler.class": name }));
const ASYNCHRONOUS = { "yarn.scheduler.capacity.schedule-asynchronously.enable": "true" };
const nodesOf = (containers) => containers.map(({ node }) => node);

/** Runs until the application ends. What `fails` picks exits with 1 at once; the rest succeed after `taskMs`. */
function play(pool, app, fails, taskMs = 10 * MINUTE_MS) {
  const failures = [];
  while (!pool.app(app).over) {
    assert.ok(pool.state.nowMs < 200 * HOUR_MS, "the application never ends");
    pool.settle();
    const live = pool.containers(app);
    for (const { node, id } of live) pool.run(containerStarted, node, id);
    const next = live.find(fails) ?? live.find(({ grantedMs }) => pool.state.nowMs >= grantedMs + taskMs);
    if (!next) pool.advance(5 * MINUTE_MS);
    else pool.complete(next, fails(next) ? 1 : 0);
    if (next && fails(next)) failures.push(next);
  }
  return failures;
}

/** Fills the node with a job that runs until the test ends it. */
function occupy(pool, node) {
  pool.submit({ user: "bo", asks: [{ launch, memoryMb: 4096, nodes: [node], relaxLocality: false }] });
  return pool.start()[0];
}

Deno.test("a node that fails tasks at once loses an array few of them, and none that may be retried", () => {
  for (const properties of [...SCHEDULERS, ASYNCHRONOUS]) {
    for (const [retries, failed] of [[2, 0], [1, 0], [0, 6]]) {
      const pool = new ServedPool(properties).addNodes(2);
      const app = pool.submit({ asks: [{ launch, count: 40, retries }] });
      const failures = play(pool, app, ({ node }) => node === "n1", retries === 2 ? 3 * HOUR_MS : 10 * MINUTE_MS);
      const { tally } = pool.app(app).asks.get("0");
      assert.deepEqual([tally.succeeded, tally.failed, failures.length], [40 - failed, failed, 6]);
    }
  }
});

Deno.test("a retry waits for a busy node rather than return to the one that failed it, and says so", () => {
  for (const submission of [{ asks: [{ launch, retries: 1 }] }, { master: { launch }, plainMaster: true }]) {
    const pool = new ServedPool().addNodes(2);
    const other = occupy(pool, "n2");
    const app = pool.submit(submission);
    pool.complete(pool.start()[0], 1);
    assert.deepEqual(pool.advance(50 * MINUTE_MS), []);
    const { code, text } = waitReason(pool.core, pool.app(app));
    assert.equal(code, "avoided-nodes");
    assert.match(text, /avoids 1 node with room, and waits for room elsewhere: n1 has failed it before/);
    pool.complete(other);
    assert.deepEqual(nodesOf(pool.settle()), ["n2"]);
  }
});

Deno.test("a retry that waits for another node holds up neither its array nor other jobs", () => {
  const pool = new ServedPool().addNodes(2);
  occupy(pool, "n2");
  pool.submit({ asks: [{ launch, count: 5, retries: 1 }] });
  const [first, second] = pool.start();
  pool.complete(first, 1);
  assert.deepEqual(pool.start().map(({ node, index }) => [node, index]), [["n1", 4]]);
  pool.complete(second);
  const later = pool.submit({ asks: [{ launch }] });
  assert.deepEqual(pool.start().map(({ app }) => app), [later]);
});

Deno.test("retries try every node, and then the one that failed longest ago", () => {
  const pool = new ServedPool().addNodes(3);
  const tried = nodesOf(play(pool, pool.submit({ asks: [{ launch, retries: 5 }] }), () => true));
  assert.deepEqual([new Set(tried).size, tried.slice(3), pool.state.nowMs], [3, tried.slice(0, 3), 0]);
});

Deno.test("a retry returns at once where no other node could take it", () => {
  for (
    const [ask, prepare] of [
      [{}, () => {}],
      [{}, (pool) => pool.addNode("small", { memoryMb: 1024 })],
      [{ nodes: ["n1"], relaxLocality: false }, (pool) => pool.addNodes(1)],
      [{ constraint: "os!=bsd" }, (pool) => pool.addNode("n2", { attributes: { os: "bsd" } })],
      [{}, (pool) => pool.addNodes(1).run(drainNode, "n2")],
      [{ gang: true, count: 3 }, (pool) => pool.addNodes(1)],
      [{ gang: true, count: 2, tags: ["a"], constraint: "NOTIN,NODE,a" }, (pool) => pool.addNodes(1)],
    ]
  ) {
    const pool = new ServedPool().addNodes(1);
    prepare(pool);
    const app = pool.submit({ asks: [{ launch, memoryMb: 2048, retries: 4, ...ask }] });
    play(pool, app, () => true);
    assert.deepEqual([pool.outcome(app)[0], pool.state.nowMs], ["FAILED", 0], JSON.stringify(ask));
  }
});

Deno.test("a waiting retry returns when the other node leaves, or has had no room for an hour", () => {
  for (const wait of [(pool) => (pool.run(shutdownNode, "n2"), pool.settle()), (pool) => pool.advance(HOUR_MS)]) {
    const pool = new ServedPool().addNodes(2);
    occupy(pool, "n2");
    const app = pool.submit({ asks: [{ launch, retries: 1 }] });
    pool.complete(pool.start()[0], 1);
    assert.deepEqual(pool.settle(), []);
    assert.deepEqual(nodesOf(wait(pool).filter((record) => record.app === app)), ["n1"]);
  }
});

Deno.test("a retry returns after twelve hours where its own job fills the other node for ever", () => {
  const pool = new ServedPool().addNodes(2);
  pool.submit({ asks: [{ launch, count: 8, retries: 1 }] });
  const [first] = pool.start();
  pool.complete(first, 1);
  assert.deepEqual(pool.advance(12 * HOUR_MS - 1), []);
  assert.deepEqual(nodesOf(pool.advance(1)), [first.node]);
});

Deno.test("an array that fails everywhere ends without waiting for the nodes that are busy", () => {
  const pool = new ServedPool().addNodes(10);
  for (const node of ["n1", "n2", "n3"]) occupy(pool, node);
  const app = pool.submit({ asks: [{ launch, count: 60, retries: 2 }] });
  assert.deepEqual([play(pool, app, () => true).length, pool.state.nowMs], [180, 0]);
});

Deno.test("failures between successes do not take a node from a job", () => {
  const pool = new ServedPool().addNodes(2, { memoryMb: 1024 });
  const app = pool.submit({ asks: [{ launch, count: 100 }] });
  const used = [];
  for (let granted = pool.start(), turn = 0; granted.length > 0; granted = pool.start(), turn++) {
    used.push(granted.length);
    for (const task of granted) pool.complete(task, task.node === "n2" || turn % 5 === 1 ? 0 : 1);
  }
  assert.deepEqual([pool.app(app).over, used.length], [true, 50]);
});

Deno.test("a gang starts again without the node whose member failed", () => {
  const pool = new ServedPool().addNodes(3);
  const app = pool.submit({ asks: [{ launch, gang: true, count: 6, retries: 1 }] });
  play(pool, app, ({ node }) => node === "n2");
  assert.deepEqual(pool.outcome(app), ["SUCCEEDED", ""]);
});

Deno.test("space held on a node that the job has come to avoid goes to others", () => {
  const pool = new ServedPool({ "heddle.scheduler.head-of-line-blocking": "false" }).addNodes(2);
  occupy(pool, "n2");
  const app = pool.submit({ asks: [{ launch, memoryMb: 3072, count: 10 }] });
  for (let count = 0; count < 3; count++) {
    const [task] = pool.start();
    assert.equal(pool.state.nodes.get("n1").holds.length, 1);
    pool.complete(task, 1);
  }
  const other = pool.submit({ asks: [{ launch, memoryMb: 4096 }] });
  assert.deepEqual([pool.start().map(({ app }) => app), pool.count(app)], [[other], 0]);
});

Deno.test("a server that loads the stored records avoids the same nodes", () => {
  const pool = new ServedPool().addNodes(2);
  occupy(pool, "n2");
  const app = pool.submit({ asks: [{ launch, count: 40, retries: 1 }] });
  for (const task of pool.start()) pool.complete(task, 1);
  const loaded = new Core();
  loaded.apply(JSON.parse(JSON.stringify([...pool.core.entries()])));
  assert.deepEqual(loaded.step().granted, []);
  assert.match(waitReason(loaded, loaded.state.applications.get(app)).text, /n1 keeps failing this job/);
});
