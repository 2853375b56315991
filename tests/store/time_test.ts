import assert from "node:assert/strict";
import { steadyLink } from "../../harness/memory_kv.ts";
import { addNode, increment, poolTest } from "./pool.ts";

const HOUR_MS = 3_600_000;
const stateOf = (engine) => engine.nodes.get("n").state;
const expiryOf = (engine) => engine.config.nodeExpiryMs;

poolTest("a silent node expires on time without any request", async (pool) => {
  const { store } = await pool.open();
  await pool.wait(store.write(addNode("n")));
  await pool.pass(store.peek(expiryOf) - 1000);
  assert.equal(store.peek(stateOf), "RUNNING");
  await pool.pass(2000);
  assert.equal(store.peek(stateOf), "LOST");
});

const absences = {
  "no instance runs": (pool, a) => (a.life.die(), pool.pass(HOUR_MS).then(() => pool.open())),
  "the instance is frozen": (pool, a) => (a.life.frozenUntilMs = HOUR_MS, pool.pass(HOUR_MS).then(() => a)),
  async "the database is down"(pool, a) {
    a.link = () => ({ thereMs: Infinity, backMs: Infinity });
    await pool.pass(HOUR_MS);
    return Object.assign(a, { link: steadyLink() });
  },
};
for (const [name, absence] of Object.entries(absences)) {
  poolTest(`an hour in which ${name} is no evidence against a node`, async (pool) => {
    const a = await pool.open();
    await pool.wait(a.store.write(addNode("n")));
    const { store } = await absence(pool, a);
    await pool.pass(10_000);
    assert.equal(await pool.wait(store.read(stateOf)), "RUNNING");
    await pool.pass(store.peek(expiryOf));
    assert.equal(await pool.wait(store.read(stateOf)), "LOST");
  });
}

poolTest("the service clock ignores wall clocks, never goes back and counts no time twice", async (pool) => {
  const instances = [
    await pool.open({ clock: { wallOffsetMs: -5 * HOUR_MS, startMs: 9e9 } }),
    await pool.open({ clock: { wallOffsetMs: 48 * HOUR_MS } }),
  ];
  let lastMs = 0;
  for (let turn = 0; turn < 100; turn++) {
    const nowMs = await pool.wait(instances[turn % 2].store.write((engine) => (increment(engine), engine.nowMs)));
    assert.ok(nowMs >= lastMs && nowMs <= pool.timeline.nowMs);
    lastMs = nowMs;
    await pool.pass(1000);
  }
  assert.ok(lastMs > 98_000);
});

poolTest("a long expiry still comes when no instance lives that long", async (pool) => {
  const seed = {
    properties: {
      "yarn.scheduler.capacity.root.queues": "default",
      "yarn.scheduler.capacity.root.default.capacity": "100",
      "yarn.nm.liveness-monitor.expiry-interval-ms": "600000",
    },
  };
  let instance = await pool.open({ seed });
  await pool.wait(instance.store.write(addNode("n")));
  for (let lives = 0; lives < 7; lives++) {
    await pool.pass(130_000);
    instance.life.die();
    instance = await pool.open();
  }
  assert.equal(instance.store.peek(stateOf), "LOST");
});

poolTest("heartbeats without news write only when the stored time is stale", async (pool) => {
  const { store } = await pool.open();
  const { incarnation } = await pool.wait(store.write(addNode("n")));
  const before = store.status().commits;
  for (let beat = 0; beat < 600; beat++) {
    await pool.pass(store.peek(expiryOf) / 60);
    await pool.wait(store.write((engine) => engine.nodes.heartbeat("n", { incarnation })));
  }
  assert.equal(store.peek(stateOf), "RUNNING");
  assert.ok(store.status().commits - before <= 40);
});

poolTest("a pool without nodes or work does not touch the database", async (pool) => {
  const { store } = await pool.open();
  const before = store.status();
  await pool.pass(HOUR_MS);
  assert.deepEqual(store.status(), before);
});
