import assert from "node:assert/strict";
import { containerStarted, stopContainer } from "../../engine/commands/containers.ts";
import * as nodes from "../../engine/commands/nodes.ts";
import { waitReason } from "../../engine/explain/explain.ts";
import { capacity } from "../support/engine.ts";
import { HOUR_MS, launch, MINUTE_MS, ServedPool } from "./served_pool.ts";

const EXPIRY_MS = 45_000;
const STEP_MS = 15_000;
const GIVEN_UP = /^FAILED,(Task \d+|The master) failed: Its node went down 4 times while it ran.* The last time: ./;

const poolOf = (count) =>
  new ServedPool({
    "yarn.nm.liveness-monitor.expiry-interval-ms": `${EXPIRY_MS}`,
    ...capacity({ "maximum-am-resource-percent": 1 }),
  }).addNodes(count);
const liveOn = (pool, node) => pool.state.nodes.get(node).containers.map(({ record }) => record);

function hear(pool, node, report = "") {
  const { incarnation, healthRevision } = pool.state.nodes.get(node).record;
  pool.run(nodes.hearNode, node, incarnation, report, healthRevision + 1);
}

function rejoin(pool, node, known = []) {
  pool.addNode(node, { session: `after ${pool.state.nodes.get(node).record.incarnation}`, known });
}

function confirmStops(pool) {
  for (const { record } of [...pool.state.containers.values()]) {
    if (record.state === "STOPPING") pool.end(record, record.stop.cause, 143);
  }
}

/** Lets time pass, with every node but `silent` reporting. */
function pass(pool, ms, silent?) {
  for (let left = ms; left > 0; left -= STEP_MS) {
    for (const { record } of pool.state.nodes.values()) if (record.id !== silent) hear(pool, record.id);
    pool.core.setTime(pool.state.nowMs + STEP_MS, pool.state.nowMs + STEP_MS);
    for (const { record } of pool.core.step().granted) pool.run(containerStarted, record.node, record.id);
  }
}

/** The ways in which a node goes down. Each leaves it back in use. */
const FALLS = {
  "falls silent"(pool, node) {
    pass(pool, EXPIRY_MS + STEP_MS, node);
    rejoin(pool, node);
  },
  "restarts with nothing": rejoin,
  "restarts with its journal"(pool, node) {
    const lost = liveOn(pool, node);
    rejoin(pool, node, lost.map(({ id }) => id));
    for (const record of lost) pool.end(record, "node-lost", -100, { diagnostics: "Lost in a restart" });
  },
  "turns unhealthy"(pool, node) {
    hear(pool, node, "Too hot");
    confirmStops(pool);
    hear(pool, node);
  },
  "runs out of disk"(pool, node) {
    hear(pool, node, "The disk is full");
    for (const record of liveOn(pool, node)) pool.end(record, "node-failed", 1, { diagnostics: "No space left" });
    hear(pool, node);
  },
};

/** Runs until all applications have ended, and returns how many nodes went down. */
function play(pool, fall, kills, { killAfterMs = STEP_MS, taskMs = 20 * MINUTE_MS } = {}) {
  let falls = 0;
  while (pool.state.unfinished.size > 0) {
    assert.ok(pool.state.nowMs < 48 * HOUR_MS, "they never end");
    pass(pool, STEP_MS);
    const live = [...pool.state.nodes.values()].flatMap(({ record }) => liveOn(pool, record.id));
    const hasRun = ({ grantedMs }, ms) => pool.state.nowMs >= grantedMs + ms;
    for (const record of live) if (!kills(record) && hasRun(record, taskMs)) pool.complete(record);
    const killer = live.find((record) => kills(record) && hasRun(record, killAfterMs));
    if (killer) falls++;
    if (killer) fall(pool, killer.node);
    confirmStops(pool);
  }
  assert.deepEqual(pool.core.audit(), []);
  return falls;
}

for (const [how, fall] of Object.entries(FALLS)) {
  Deno.test(`a task, gang or master whose node ${how} each time fails the fourth time, and its neighbours do not`, () => {
    for (const count of [1, 3]) {
      for (
        const submission of [
          { asks: [{ launch }] },
          { asks: [{ launch, gang: true, count: 2 }] },
          { master: { launch }, plainMaster: true },
        ]
      ) {
        for (const killerFirst of [true, false]) {
          const pool = poolOf(count);
          const early = killerFirst && pool.submit(submission);
          const neighbours = pool.submit({ asks: [{ launch, count: 4 * count - 2 }] });
          const killer = early || pool.submit(submission);
          assert.equal(play(pool, fall, ({ app, index }) => app === killer && index === 0), 4);
          assert.match(pool.outcome(killer).join(), GIVEN_UP);
          assert.deepEqual(pool.outcome(neighbours), ["SUCCEEDED", ""]);
        }
      }
    }
  });
}

Deno.test("of an array, only the task that takes its node down fails, even if it takes hours to", () => {
  const pool = poolOf(1);
  const app = pool.submit({ asks: [{ launch, count: 6 }] });
  const times = { killAfterMs: 2 * HOUR_MS, taskMs: 3 * HOUR_MS };
  assert.equal(play(pool, rejoin, ({ index }) => index === 2, times), 4);
  const { succeeded, failed } = pool.app(app).asks.get("0").tally;
  assert.deepEqual([succeeded, failed], [5, 1]);
  assert.match(pool.outcome(app)[1], /^Task 2 failed/);
});

Deno.test("a job outlives an array whose every task takes its node down", () => {
  for (const fall of Object.values(FALLS)) {
    for (const count of [1, 3]) {
      const pool = poolOf(count);
      const innocent = pool.submit({ asks: [{ launch }] });
      const killers = pool.submit({ asks: [{ launch, count: 30 }] });
      play(pool, fall, ({ app }) => app === killers, { taskMs: HOUR_MS });
      assert.deepEqual([pool.outcome(innocent)[0], pool.app(killers).asks.get("0").tally.failed], ["SUCCEEDED", 30]);
    }
  }
});

Deno.test("tasks that have lost their node twice run apart, say so, and share it again once they have proved harmless", () => {
  const pool = poolOf(1);
  const app = pool.submit({ asks: [{ launch, count: 3 }] });
  for (let falls = 0; falls < 2; falls++) {
    assert.equal(pool.start().length, 3);
    pass(pool, MINUTE_MS);
    rejoin(pool, "n1");
  }
  assert.equal(pool.start().length, 1);
  assert.match(waitReason(pool.core, pool.app(app)).text, /n1 runs another task that.* has lost its node twice/);
  pass(pool, 2 * (2 * MINUTE_MS + EXPIRY_MS));
  assert.equal(pool.count(app), 3);
});

Deno.test("a task may lose as many nodes as it has retries", () => {
  const pool = poolOf(2);
  pool.submit({ asks: [{ launch, retries: 20 }] });
  assert.equal(play(pool, rejoin, () => true), 21);
});

Deno.test("what the pool or its operators do counts as no lost node", () => {
  const orderly = {
    drain(pool, { node }) {
      pool.run(nodes.drainNode, node, 0);
      pool.settle();
      confirmStops(pool);
      pool.run(nodes.recommissionNode, node);
    },
    "drain and switch off"(pool, { node }) {
      pool.run(nodes.drainNode, node);
      FALLS["falls silent"](pool, node);
      pool.run(nodes.recommissionNode, node);
    },
    preemption(pool, { id }) {
      pool.run(stopContainer, id, "preempted", "Preempted");
      confirmStops(pool);
    },
    leaving(pool, { node }) {
      pool.run(nodes.nodeLeaving, node);
      FALLS["turns unhealthy"](pool, node);
    },
    "shutdown, as after a restore"(pool, { node }) {
      pool.run(nodes.shutdownNode, node);
      rejoin(pool, node);
    },
  };
  for (const [name, interrupt] of Object.entries(orderly)) {
    const pool = poolOf(1);
    const app = pool.submit({ asks: [{ launch }] });
    for (let round = 0; round < 10; round++) interrupt(pool, pool.start()[0]);
    pool.complete(pool.start()[0]);
    assert.deepEqual(pool.outcome(app), ["SUCCEEDED", ""], name);
  }
});

Deno.test("a service that loses its node every other day is never given up", () => {
  const pool = new ServedPool().addNodes(1);
  const app = pool.submit({ asks: [{ launch }] });
  for (let round = 0; round < 10; round++) {
    assert.equal(pool.start().length, 1);
    pool.advance(48 * HOUR_MS);
    rejoin(pool, "n1");
  }
  assert.equal(pool.app(app).over, false);
});

Deno.test("40 tasks all succeed beside a node whose disk fails again whenever it is back", () => {
  const files = [{ id: "input", path: "input" }];
  const pool = poolOf(2);
  const app = pool.submit({ asks: [{ launch: { ...launch, files }, count: 40 }] });
  play(pool, FALLS["runs out of disk"], ({ node }) => node === "n1", { killAfterMs: 0 });
  assert.deepEqual(pool.outcome(app), ["SUCCEEDED", ""]);
});

Deno.test("a task that could not even be launched is not blamed, however many nodes fail it", () => {
  const pool = poolOf(6);
  const app = pool.submit({ asks: [{ launch }] });
  for (let broken = 0; broken < 5; broken++) {
    const [task] = pool.settle();
    hear(pool, task.node, "The disk is read-only");
    pool.end(task, "node-failed", -1000);
  }
  pool.complete(pool.start()[0]);
  assert.deepEqual(pool.outcome(app), ["SUCCEEDED", ""]);
});
