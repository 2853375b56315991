import assert from "node:assert/strict";
import { killApplication } from "../../engine/commands/applications.ts";
import { configure, sourceAtVersion } from "../../engine/commands/configure.ts";
import { Core } from "../../engine/core/core.ts";
import { entriesAfter } from "../../engine/records/changes.ts";
import { describeQueue } from "../../engine/reports/queue_report.ts";
import { capacity, TestPool } from "../support/engine.ts";
import { recordsOf } from "./checkers.ts";

const BOTH = capacity({ "root.queues": "a,b", "root.a.capacity": 50, "root.b.capacity": 50 });
const WITHOUT_B = capacity({
  "root.queues": "a",
  "root.a.capacity": 100,
  "root.b.capacity": null,
  "root.b.state": null,
});

function restarted(core) {
  const copy = new Core({ expiries: false });
  copy.apply(JSON.parse(JSON.stringify([...core.entries()])));
  assert.deepEqual(copy.audit(), []);
  return copy;
}

function drainingPool() {
  const pool = new TestPool(BOTH).addNodes(1);
  const app = pool.submit({ queue: "b", asks: [{ count: 6 }] });
  pool.settle();
  assert.throws(() => pool.reconfigure(WITHOUT_B), /root\.b/);
  pool.reconfigure(capacity({ "root.b.state": "STOPPED" }));
  const follower = restarted(pool.core);
  pool.core.takeChanges();
  pool.reconfigure(WITHOUT_B);
  follower.apply(entriesAfter(pool.core.takeChanges()));
  assert.deepEqual(follower.audit(), []);
  assert.equal(follower.state.queues.get("root.b").containers, 3);
  return { pool, app };
}

Deno.test("a stopped queue that is dropped takes no new work, finishes what it has, and then disappears", () => {
  const { pool, app } = drainingPool();
  assert.throws(() => pool.submit({ queue: "b", asks: [{}] }), { code: "queue-stopped" });
  for (pool.settle(); !pool.app(app).over; pool.settle()) {
    assert.equal(describeQueue(pool.core, pool.state.queues.get("root.b"), "").state, "DRAINING");
    pool.complete(pool.containers(app)[0]);
  }
  assert.equal(pool.state.queues.get("root.b"), undefined);
  assert.equal(restarted(pool.core).state.applications.get(app).record.queue, "root.b");
});

Deno.test("a queue that is added again before it has drained stays", () => {
  const { pool, app } = drainingPool();
  pool.reconfigure(BOTH);
  pool.run(killApplication, app, "");
  pool.submit({ queue: "b", asks: [{}] });
  assert.equal(pool.settle().length, 1);
});

Deno.test("a refused refresh changes nothing, so what was accepted still boots", () => {
  const pool = new TestPool(BOTH);
  const before = recordsOf(pool.core);
  assert.throws(() => pool.reconfigure(capacity({ "root.a.capacity": 60, "root.b.capacity": 60 })), /120/);
  assert.deepEqual(recordsOf(restarted(pool.core)), before);
});

Deno.test("an application stays in its queue over a restart, though another has the same short name", () => {
  const children = {
    "root.a.queues": "test",
    "root.a.test.capacity": 100,
    "root.b.queues": "test",
    "root.b.test.capacity": 100,
  };
  const pool = new TestPool({ ...BOTH, ...capacity(children) }).addNodes(1);
  pool.submit({ queue: "root.a.test", asks: [{}] });
  pool.settle();
  assert.equal(restarted(pool.core).state.queues.get("root.a.test").containers, 1);
  assert.throws(() => pool.submit({ queue: "test", asks: [{}] }), /root\.a\.test.*root\.b\.test/);
});

Deno.test("an absolute queue's share is worked out again as nodes join", () => {
  const absolute = "[memory=4096,vcores=4]";
  const pool = new TestPool({ ...BOTH, ...capacity({ "root.a.capacity": absolute, "root.b.capacity": absolute }) });
  const app = pool.submit({ queue: "a", asks: [{ count: 20 }] });
  const afterJoining = (count) => {
    pool.addNodes(count).settle();
    const { guaranteed, absoluteCapacity } = describeQueue(pool.core, pool.state.queues.get("root.a"), "");
    return [guaranteed.memoryMb, absoluteCapacity, pool.count(app)];
  };
  assert.deepEqual([1, 3].map(afterJoining), [[2048, 0.5, 3], [4096, 0.25, 5]]);
});

Deno.test("the newest versions are kept, each as it was, and an edit made against an old one is refused", () => {
  const pool = new TestPool({ ...BOTH, "yarn.scheduler.configuration.max.version": "3" });
  const sources = [10, 20, 30, 40].map((share) => {
    pool.reconfigure(
      capacity({
        "root.a.capacity": share,
        "root.b.capacity": 100 - share,
        "root.a.priority": share === 30 ? 1 : null,
      }),
    );
    return { properties: pool.state.configRecord.properties };
  });
  assert.deepEqual([3, 4, 5].map((version) => sourceAtVersion(pool.state, version)), sources.slice(1));
  assert.throws(() => sourceAtVersion(pool.state, 2), { code: "not-found" });
  assert.throws(() => pool.run(configure, sources[0], { author: "bob", ifVersion: 4 }), { code: "conflict" });
  assert.equal(pool.run(configure, sources[3], { author: "bob" }).version, 5);
});

Deno.test("a created queue is removed once it has been idle for its expiry", () => {
  const pool = new TestPool(capacity({
    "root.queues": "home",
    "root.home.capacity": "1w",
    "root.home.auto-queue-creation-v2.enabled": true,
    "auto-queue-creation-v2.queue-expiration-time": 60,
  })).addNodes(1);
  pool.submit({ queue: "root.home.team.ann", asks: [{}] });
  pool.complete(pool.settle()[0]);
  const after = (ms) => (pool.advance(ms), pool.state.queues.size);
  assert.deepEqual([59_999, 1, 60_000].map(after), [4, 3, 2]);
});
