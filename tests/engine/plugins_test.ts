import assert from "node:assert/strict";
import { waitReason } from "../../engine/explain/explain.ts";
import { Engine, simulate } from "../../engine/mod.ts";
import { capacity, TestPool } from "../support/engine.ts";
import { grantableAsks } from "./checkers.ts";
import { forEachSeed, operate, settle, tick } from "./driver.ts";
import { ROUND_AND_WAIT_MS, start, twoQueues } from "./preemption_pools.ts";
import { randomPool } from "./random_pool.ts";

const CLASS = "yarn.resourcemanager.scheduler.class";
const MEMORY = 0;

const memoryPerUser = (mostMb) => ({
  name: "memory-per-user",
  check: ({ user, need }) => user.used[MEMORY] + need[MEMORY] > mostMb ? { owner: user } : undefined,
  wakesOn: ({ user }) => [user],
  describe: ({ user }) => ({ text: `${user.name} holds ${user.used[MEMORY]}.`, limit: mostMb }),
});

/** Proposes the first thing that has room, and heeds no limit. */
const greedy = {
  name: "greedy",
  start: ({ state }) => {
    const dropped = new Set();
    return {
      update: () => dropped.clear(),
      dropped: ({ ask }) => dropped.add(ask),
      next() {
        for (const { record, demand, size, grantCount } of state.asks.values()) {
          const node = demand > 0 && !dropped.has(record.id) && state.partition(record.label).tree.find(size);
          if (node) return { type: "allocate", ask: record.id, nodes: Array(grantCount).fill(node.record.id) };
        }
      },
    };
  },
};

for (const scheduler of ["capacity", "fair", "fifo", "greedy"]) {
  Deno.test(`${scheduler}: a plug-in limit is never exceeded, and keeps nothing waiting that it allows`, () => {
    let refusals = 0;
    forEachSeed(10, (dice) => {
      const pool = randomPool(dice, scheduler, { grantLimits: [memoryPerUser(6144)], schedulers: [greedy] });
      for (let left = 60; left > 0; left--) {
        tick(pool, dice.pick([0, 500, 3000]));
        operate(pool, dice);
        settle(pool);
        const live = [...pool.state.containers.values()].filter(({ record }) => !record.end);
        for (const [user, own] of Map.groupBy(live, ({ app }) => app.record.user)) {
          assert.ok(own.reduce((sum, { ask }) => sum + ask.record.size.memoryMb, 0) <= 6144, user);
        }
        if (scheduler !== "greedy") assert.deepEqual(grantableAsks(pool.core), []);
      }
      refusals += [...pool.state.unfinished].filter((app) =>
        waitReason(pool.core, app)?.code === "memory-per-user"
      ).length;
      assert.deepEqual(pool.core.takePluginFaults(), []);
    });
    assert.ok(refusals > 0);
  });
}

Deno.test("nobody is preempted for more than a plug-in limit allows", () => {
  const limit = memoryPerUser(1024);
  const forBob = { ...limit, check: (request) => request.user.name === "bob" ? limit.check(request) : undefined };
  const pool = twoQueues({}, {}, {}, { grantLimits: [forBob] }).addNodes(2);
  const borrower = start(pool, "a", { count: 8 });
  const owner = start(pool, "b", { count: 4 }, { user: "bob" });
  pool.advance(3 * ROUND_AND_WAIT_MS);
  assert.deepEqual([pool.count(borrower), pool.count(owner), pool.state.victims.size], [7, 1, 1]);
});

Deno.test("a limit that names no owner holds up only the ask that it refuses, until the time that it gives", () => {
  const nightly = {
    name: "nightly",
    check: ({ state, ask }) => ask.app.record.name === "backup" && state.nowMs < 5000 ? {} : undefined,
    wakesOn: () => [5000],
    describe: () => ({ text: "It waits for the night." }),
  };
  const pool = new TestPool({}, { grantLimits: [nightly] }).addNodes(1);
  const apps = ["backup", "build"].map((name) => pool.submit({ name, asks: [{}] }));
  const countsAfter = (ms) => (pool.advance(ms), apps.map((app) => pool.count(app)));
  assert.deepEqual(countsAfter(4999), [0, 1]);
  assert.equal(pool.core.nextDeadlineMs(), 5000);
  assert.equal(pool.app(apps[0]).record.pastReasons[0].text, "It waits for the night.");
  assert.deepEqual(countsAfter(1), [1, 1]);
});

Deno.test("a limit that throws refuses, is reported, and is tried again", () => {
  let broken = true;
  const flaky = { name: "flaky", check: () => broken ? JSON.parse("{") : undefined };
  const engine = new Engine({ grantLimits: [flaky] });
  engine.addNode({ id: "n1", memoryMb: 4096, vcores: 4 });
  const app = engine.submit({ user: "ann", asks: [{}] });
  const { granted, faults } = engine.step(0);
  assert.deepEqual(granted, []);
  assert.match(faults[0], /"flaky" failed/);
  assert.match(engine.explain(app).reason.text, /"flaky" has failed/);
  broken = false;
  assert.equal(engine.step(60_000).granted.length, 1);
});

Deno.test("a thousand asks that a limit refuses for one owner cost one check when that owner's use falls", () => {
  let checks = 0;
  const limit = memoryPerUser(2048);
  const counting = { ...limit, check: (request) => (checks++, limit.check(request)) };
  const pool = new TestPool({}, { grantLimits: [counting] }).addNodes(4);
  const running = pool.submit({ asks: [{ count: 2 }] });
  pool.settle();
  for (let left = 1000; left > 0; left--) pool.submit({ asks: [{ memoryMb: 2048 }] });
  pool.settle();
  checks = 0;
  pool.complete(pool.containers(running)[0]);
  pool.core.step();
  assert.equal(checks, 1);
});

Deno.test("a simulation obeys plug-in limits and orderings, also in queues made from a template", () => {
  const newestFirst = { name: "newest", score: ({ record }) => -record.id };
  const scenario = {
    config: capacity({
      "root.queues": "default",
      "root.default.capacity": "1w",
      "root.auto-queue-creation-v2.enabled": true,
      "root.auto-queue-creation-v2.template.ordering-policy": "newest",
    }),
    nodes: [{ memoryMb: 16384, vcores: 16 }],
    apps: ["old", "new"].map((name) => ({ name, queue: "root.made", asks: [{ count: 9 }] })),
    observe: [2],
  };
  const { apps } = simulate(scenario, { orderings: [newestFirst], grantLimits: [memoryPerUser(6144)] }).observations[0];
  assert.deepEqual([apps.old.containers, apps.new.containers], [1, 5]);
  assert.throws(() => simulate(scenario), /ordering-policy/);
});

Deno.test("an application that an ordering fails on goes last", () => {
  const orderings = [{ name: "by-name", score: ({ record }) => Number(record.name) }];
  const pool = new TestPool(capacity({ "root.default.ordering-policy": "by-name" }), { orderings }).addNodes(1);
  const apps = ["none", "2", "1"].map((name) => pool.submit({ name, asks: [{}] }));
  assert.deepEqual(pool.settle().map(({ app }) => app), apps.toReversed());
  assert.match(pool.core.takePluginFaults()[0], /"by-name" failed: its score is not a finite number/);
});

function poolSeenByPlugIn() {
  let seen;
  const spy = { name: "spy", start: (pool) => (seen = pool, greedy.start(pool)) };
  const pool = new TestPool({ [CLASS]: "spy" }, { schedulers: [spy] }).addNodes(2);
  pool.submit({ asks: [{ count: 3 }] });
  pool.settle();
  return [pool, seen.state];
}

Deno.test("a plug-in's view is the live state, in which each entity is always the same object", () => {
  const [pool, state] = poolSeenByPlugIn();
  const [app] = state.applications.values();
  assert.equal(app.containers[0].ask.app, app);
  assert.ok(app.queue.apps.has(app));
  assert.deepEqual(state.toSize(state.partition("").usageOf(app.queue).used), { memoryMb: 3072, vcores: 3 });
  assert.equal(
    state.partition("").tree.bestOf([state.nodes.get("n2")], app.allAsks[0].size, () => true).record.id,
    "n2",
  );
  pool.complete(pool.containers(app.record.id)[0]);
  assert.equal(app.containers.length, 2);
});

Deno.test("a plug-in cannot change the state through its view", () => {
  const [pool, state] = poolSeenByPlugIn();
  const [app] = state.applications.values();
  const attempts = [
    () => state.nodes.get("n1").free[MEMORY] = 1e9,
    () => app.record.priority = 9,
    () => delete app.record.user,
    () => app.containers.pop(),
    () => app.containers.sort((a, b) => b.record.id - a.record.id),
    () => app.queue.apps.clear(),
    () => state.containers.delete(app.containers[0].record.id),
    () => state.partition("").tree.find([1], (node) => node.holds.push(1)),
    () => [...state.nodes.values()].map((node) => node.used.fill(0)),
    () => state.config.minimumAllocation[MEMORY] = 1,
  ];
  for (const attempt of attempts) assert.throws(attempt, /may only read/, `${attempt}`);
  assert.deepEqual(pool.core.audit(), []);
});

Deno.test("a scheduler may still work from the pool's lists alone", () => {
  const smallestFirst = {
    name: "smallest",
    start: (pool) => ({
      next() {
        const [ask] = pool.waiting().sort((a, b) => a.size.memoryMb - b.size.memoryMb).filter(({ id }) =>
          pool.place(id)
        );
        const hasRoom = pool.containers().length < 2 * pool.nodes().length;
        return ask && hasRoom ? { type: "allocate", ask: ask.id, nodes: pool.place(ask.id) } : undefined;
      },
    }),
  };
  const engine = new Engine({ schedulers: [smallestFirst], config: { [CLASS]: "smallest" } });
  engine.addNode({ id: "n1", memoryMb: 8192, vcores: 8 });
  engine.submit({ user: "ann", asks: [{ id: "large", memoryMb: 2048, count: 5 }, { id: "small" }] });
  assert.deepEqual(engine.step(0).granted.map(({ ask }) => ask), ["small", "large"]);
});
