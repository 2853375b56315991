import assert from "node:assert/strict";
import {
  forgetApplication,
  killApplication,
  moveApplication,
  setPriority,
} from "../../engine/commands/applications.ts";
import { containerEnded, containerStarted } from "../../engine/commands/containers.ts";
import * as masters from "../../engine/commands/masters.ts";
import * as nodes from "../../engine/commands/nodes.ts";
import { capacity, DOMINANT, TestPool } from "../support/engine.ts";
import { recordsOf } from "./checkers.ts";

const launch = { command: ["true"] };
const HOUR_MS = 3_600_000;
const PATIENT_NODES = { "yarn.nm.liveness-monitor.expiry-interval-ms": `${100 * HOUR_MS}` };
const served = (properties, count = 2) =>
  new TestPool({ ...PATIENT_NODES, ...properties }, { instant: false }).addNodes(count);
const stateOf = (pool, app) => pool.app(app).record.state;
const confirmStop = (pool, { node, id }) =>
  pool.run(containerEnded, node, id, { cause: "killed", exitCode: 143, diagnostics: "" });

function startMaster(pool, app) {
  const master = pool.settle().findLast((record) => record.app === app);
  pool.run(containerStarted, master.node, master.id);
  pool.run(masters.registerMaster, app, master.attempt, { session: `s${master.attempt}` });
  return master;
}

Deno.test("an application passes through Hadoop's states, and keeps their times", () => {
  const pool = served();
  const app = pool.submit({ master: { launch } });
  pool.core.setTime(1000, 1000);
  const master = startMaster(pool, app);
  pool.advance(1000);
  pool.run(masters.finishMaster, app, 1, "s1", "SUCCEEDED", "");
  pool.advance(1000);
  pool.complete(master);
  assert.deepEqual(
    pool.app(app).record.transitions.join(" "),
    "NEW,0 NEW_SAVING,0 SUBMITTED,0 ACCEPTED,0 RUNNING,1000 FINAL_SAVING,2000 FINISHING,2000 FINISHED,3000",
  );
});

Deno.test("a master is restarted until max-attempts, and the old one is fenced", () => {
  const pool = served({ "yarn.resourcemanager.am.max-attempts": "2" });
  const app = pool.submit({ master: { launch }, maxAttempts: 9 });
  pool.complete(startMaster(pool, app), 1);
  const second = startMaster(pool, app);
  assert.throws(() => pool.run(masters.hearMaster, app, 1, "s1"), { code: "fenced" });
  assert.throws(() => pool.run(masters.registerMaster, app, 2, { session: "twin" }), { code: "fenced" });
  pool.complete(second, 3);
  assert.equal(stateOf(pool, app), "FAILED");
  assert.match(pool.app(app).record.diagnostics, /failed 2 times.*status 3/);
});

Deno.test("a lost node is no failure of the master, and its containers are kept only if it asked", () => {
  for (const keepContainers of [true, false]) {
    const pool = served();
    const app = pool.submit({ master: { launch }, maxAttempts: 1, keepContainers });
    const master = startMaster(pool, app);
    pool.run(masters.updateAsks, app, [{}]);
    const [task] = pool.settle();
    pool.run(nodes.shutdownNode, master.node);
    assert.equal(startMaster(pool, app).attempt, 2);
    assert.equal(pool.state.containers.get(task.id).live, keepContainers);
  }
});

Deno.test("silent masters, silent nodes and containers never launched expire", () => {
  const pool = served({
    "yarn.nm.liveness-monitor.expiry-interval-ms": "90000",
    "yarn.am.liveness-monitor.expiry-interval-ms": "60000",
    "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms": "30000",
  });
  const app = pool.submit({ unmanaged: true });
  pool.run(masters.registerMaster, app, 1, { session: "s" });
  pool.run(masters.updateAsks, app, [{}]);
  const container = pool.state.containers.get(pool.settle()[0].id);
  const seen = () => [container.record.state, stateOf(pool, app), pool.state.nodes.get("n1").record.state].join();
  const after = (ms) => (pool.advance(ms), seen());
  assert.deepEqual([29_999, 1, 29_999, 1, 29_999, 1].map(after), [
    "ALLOCATED,RUNNING,RUNNING",
    "EXPIRED,RUNNING,RUNNING",
    "EXPIRED,RUNNING,RUNNING",
    "EXPIRED,FAILED,RUNNING",
    "EXPIRED,FAILED,RUNNING",
    "EXPIRED,FAILED,LOST",
  ]);
});

Deno.test("a heartbeat without news writes only once a quarter of the expiry has passed", () => {
  const pool = served({}, 1);
  const writesAfter = (ms) => {
    pool.advance(ms);
    pool.core.takeChanges();
    pool.run(nodes.hearNode, "n1", 1, "");
    return pool.core.takeChanges().length;
  };
  assert.deepEqual([24 * HOUR_MS, HOUR_MS, HOUR_MS].map(writesAfter), [0, 1, 0]);
});

Deno.test("a report of illness that arrives after the recovery is ignored", () => {
  const pool = served({}, 1);
  pool.run(nodes.hearNode, "n1", 1, "", 2);
  pool.run(nodes.hearNode, "n1", 1, "the disk is full", 1);
  assert.equal(pool.state.nodes.get("n1").record.state, "RUNNING");
  pool.run(nodes.hearNode, "n1", 1, "the disk is full", 3);
  assert.equal(pool.state.nodes.get("n1").record.state, "UNHEALTHY");
});

Deno.test("a killed application's process keeps its space until the node confirms that it is gone", () => {
  const pool = served({}, 1);
  const app = pool.submit({ asks: [{ memoryMb: 4096, launch }] });
  const [container] = pool.settle();
  pool.submit({ asks: [{ memoryMb: 4096 }] });
  pool.run(killApplication, app, "enough");
  assert.deepEqual([stateOf(pool, app), pool.settle().length], ["KILLED", 0]);
  confirmStop(pool, container);
  assert.equal(pool.settle().length, 1);
  assert.deepEqual(pool.state.containers.get(container.id).record.end, {
    cause: "killed",
    diagnostics: "enough",
    exitCode: 143,
  });
});

Deno.test("tasks are retried, and the application takes the status of the first that fails for good", () => {
  const pool = served();
  const app = pool.submit({ asks: [{ count: 3, retries: 1, launch }] });
  const [good, flaky, bad] = pool.settle();
  pool.complete(good);
  pool.complete(flaky, 2);
  pool.complete(bad, 5);
  const again = pool.settle();
  assert.deepEqual(again.map(({ index }) => index), [1, 2]);
  pool.complete(again[1], 7);
  assert.equal(stateOf(pool, app), "RUNNING");
  pool.complete(again[0]);
  assert.deepEqual([stateOf(pool, app), pool.app(app).record.exitCode], ["FAILED", 7]);
});

Deno.test("putting a task back writes a record of its own, so that losing many costs no more for each", () => {
  const pool = served({}, 2);
  pool.submit({ asks: [{ count: 8, launch }] });
  pool.settle();
  pool.run(nodes.shutdownNode, "n1");
  pool.core.takeChanges();
  pool.run(nodes.shutdownNode, "n2");
  const reruns = pool.core.takeChanges().filter(({ kind }) => kind === "rerun");
  assert.deepEqual(reruns.map(({ after }) => after.index).sort(), [1, 3, 5, 7]);
  assert.deepEqual(pool.addNodes(2).settle().map(({ index }) => index), [0, 1, 2, 3, 4, 5, 6, 7]);
});

Deno.test("a draining node takes no work, and its tasks move when the timeout passes unless they succeed first", () => {
  const pool = served({}, 1);
  const app = pool.submit({ asks: [{ count: 2, launch }] });
  const [slow, quick] = pool.settle();
  pool.addNode("n2");
  pool.run(nodes.drainNode, "n1", 5000);
  assert.deepEqual(pool.advance(5000), []);
  pool.complete(quick);
  confirmStop(pool, slow);
  assert.deepEqual(pool.settle().map(({ node, index, failures }) => [node, index, failures]), [["n2", 0, 0]]);
  assert.equal(pool.state.nodes.get("n1").record.state, "DECOMMISSIONED");
  pool.run(nodes.recommissionNode, "n1");
  pool.submit({ asks: [{}] });
  assert.deepEqual([pool.settle()[0].node, pool.count(app)], ["n1", 1]);
});

Deno.test("an agent that restarts keeps what it knows, loses the rest, and fences its earlier start", () => {
  const pool = served({}, 1);
  pool.submit({ asks: [{ count: 2, launch }] });
  const [kept, lost] = pool.settle();
  for (const { node, id } of [kept, lost]) pool.run(containerStarted, node, id);
  const restart = { session: "second", known: [kept.id, 999], lineage: { id: "folder", starts: 2 } };
  assert.deepEqual(pool.addNode("n1", restart), { incarnation: 2, disowned: [999] });
  assert.equal(pool.addNode("n1", restart).incarnation, 2);
  assert.deepEqual(pool.settle().map(({ index }) => index), [lost.index]);
  assert.throws(() => pool.run(nodes.hearNode, "n1", 1, ""), { code: "fenced" });
  assert.throws(() => pool.addNode("n1", { lineage: { id: "folder", starts: 1 } }), { code: "fenced" });
});

Deno.test("a repeated or overtaken heartbeat asks for nothing more", () => {
  const pool = served({}, 4);
  const app = pool.submit({ unmanaged: true });
  pool.run(masters.registerMaster, app, 1, { session: "s" });
  const ask = (revision, count) => (pool.run(masters.updateAsks, app, [{ id: "a", revision, count }]), pool.settle());
  pool.complete(ask(1, 10)[0], 1);
  assert.deepEqual([ask(2, 11), ask(2, 11), ask(1, 10)].map(({ length }) => length), [1, 0, 0]);
});

Deno.test("where only memory counts, a grant has Hadoop's one vcore and still names its ask", () => {
  const pool = served();
  pool.submit({ asks: [{ id: "wide", memoryMb: 1500, vcores: 4 }] });
  const { record } = pool.state.asks.get(pool.settle()[0].ask);
  assert.deepEqual([record.name, record.size], ["wide", { memoryMb: 2048, vcores: 1 }]);
});

Deno.test("moving takes the containers along, and priority changes who is next", () => {
  const queues = capacity({
    "root.queues": "a,b",
    "root.a.capacity": 50,
    "root.b.capacity": 50,
    "root.b.user-limit-factor": -1,
  });
  const pool = served({ ...queues, "yarn.cluster.max-application-priority": "5" });
  const first = pool.submit({ queue: "a", asks: [{ count: 20 }] });
  assert.equal(pool.settle().length, 5);
  pool.run(moveApplication, first, "b");
  assert.deepEqual([pool.settle().length, pool.state.queues.get("root.b").containers], [3, 8]);
  const second = pool.submit({ queue: "b", asks: [{}] });
  pool.run(setPriority, second, 99);
  pool.complete(pool.containers(first)[0]);
  assert.deepEqual([pool.settle()[0].app, pool.app(second).record.priority], [second, 5]);
});

Deno.test("a lifetime kills the application, and the queue's maximum caps it", () => {
  const pool = served(capacity({ "root.default.maximum-application-lifetime": 60 }));
  const apps = [10_000, HOUR_MS].map((lifetimeMs) => pool.submit({ lifetimeMs, asks: [{}] }));
  const after = (ms) => (pool.advance(ms), apps.map((app) => stateOf(pool, app)).join());
  assert.deepEqual([9999, 1, 50_000].map(after), ["RUNNING,RUNNING", "KILLED,RUNNING", "KILLED,KILLED"]);
});

Deno.test("ended containers are forgotten beyond a bound, but never before their master has heard", () => {
  const pool = new TestPool(PATIENT_NODES, { instant: false, endedKept: 10 }).addNodes(1, { memoryMb: 65536 });
  const app = pool.submit({ unmanaged: true });
  pool.run(masters.registerMaster, app, 1, { session: "s" });
  pool.run(masters.updateAsks, app, [{ count: 40 }]);
  const [last, ...others] = pool.settle();
  others.forEach((container) => pool.complete(container));
  pool.forgetOffered();
  assert.equal(pool.app(app).ended.size, 39);
  pool.run(masters.acknowledge, app, others.map(({ id }) => ({ container: id, revision: 2 })));
  pool.complete(last);
  pool.forgetOffered();
  assert.equal(pool.app(app).ended.size, 10);
  pool.run(killApplication, app, "");
  pool.run(forgetApplication, app);
  assert.deepEqual([...recordsOf(pool.core).keys()], ["cluster 0", "config 0", "configVersion 1", "node n1"]);
});

Deno.test("a bad submission is refused with its cause, and changes nothing", () => {
  const pool = served(DOMINANT);
  const before = recordsOf(pool.core);
  for (
    const [submission, cause] of [
      [{ queue: "nowhere", asks: [{}] }, /nowhere/],
      [
        { asks: [{}, { memoryMb: 9000 }] },
        /InvalidResourceRequestException: Invalid resource request.*9000.*maximum-allocation-mb/,
      ],
      [{ master: { vcores: 5 } }, /maximum-allocation-vcores/],
      [{ asks: [{ memoryMb: -1 }] }, /not a whole number/],
      [{ asks: [{ count: 1.5 }] }, /count 1.5/],
      [{ asks: [{ resources: { "yarn.io/gpu": 1 } }] }, /not declared in yarn.resource-types/],
      [{ asks: [{ label: "gpu" }] }, /no label "gpu"/],
      [{ asks: [{ id: "a" }, { id: "a" }] }, /same id/],
      [{ asks: [{}], master: {} }, /one of master, unmanaged and asks/],
    ]
  ) {
    assert.throws(() => pool.submit(submission), cause);
    assert.deepEqual(recordsOf(pool.core), before);
  }
});
