import assert from "node:assert/strict";
import { SMALL_POOL } from "../../engine/config/defaults.ts";
import { createHandler } from "../../server/handler.ts";
import { Store } from "../../server/store/mod.ts";
import { connect, MemoryDatabase } from "../../harness/memory_kv.ts";
import { ADMIN_TOKEN, callsTo, startTestServer } from "../support/server.ts";
import { Life, Timeline } from "../../harness/virtual_time.ts";
import { joinNode, refused, submit } from "./scene.ts";

// The first scrape loads prom-client, which takes real time.
{
  await using server = await startTestServer();
  await server.call("metrics");
}

/** A server in virtual time. `faults.commit` and `faults.read` may throw, or give a promise to wait for. */
async function startServer() {
  const timeline = new Timeline();
  const life = new Life(timeline);
  const { clock } = life;
  const database = new MemoryDatabase();
  const sound = connect(database, life);
  const faults = {};
  const kv = {
    ...sound,
    isDiskFull: () => faults.diskFull,
    get: async (keys) => (await faults.read?.(), sound.get(keys)),
    commit: async (operation) => (await faults.commit?.(operation), sound.commit(operation)),
  };
  const logs = [];
  const store = await timeline.wait(Store.open({ kv, clock, seed: SMALL_POOL, log: (_, text) => logs.push(text) }));
  const handler = createHandler({ store, clock, adminToken: ADMIN_TOKEN, log() {} });
  const { call } = callsTo("http://localhost", (request) => timeline.wait(handler.fetch(request)));
  return {
    call,
    faults,
    logs,
    store,
    timeline,
    database,
    readyMetric: async () => Number(/^heddle_ready (.*)$/m.exec(await call("metrics"))[1]),
    async [Symbol.asyncDispose]() {
      handler.close();
      await timeline.wait(store.close());
    },
  };
}

const throwing = (message) => () => Promise.reject(new Error(message));
const FULL = "database or disk is full";

for (const [cause, verb] of [[FULL, "write to"], ["connection reset", "reach"]]) {
  Deno.test(`while commits fail with "${cause}" the server is not ready, reads work, and it recovers unasked`, async () => {
    await using server = await startServer();
    await submit(server);
    assert.equal(await server.readyMetric(), 1);
    server.faults.commit = throwing(cause);
    await refused(submit(server), "unavailable", new RegExp(cause));
    for (let minute = 0; minute < 3; minute++) {
      assert.equal((await server.call("listApplications")).applications.length, 1);
      await refused(server.call("ready"), "unavailable", new RegExp(`Cannot ${verb} the database: ${cause}`));
      assert.equal(await server.readyMetric(), 0);
      await server.timeline.pass(60_000);
    }
    server.faults.commit = undefined;
    await server.timeline.pass(3000);
    assert.equal(server.store.status().ready, true);
    await server.call("ready");
    assert.equal(await server.readyMetric(), 1);
    assert.deepEqual(server.logs, [`Cannot ${verb} the database: ${cause}`, "The store works again"]);
    assert.deepEqual([server.database.below("probe"), server.database.breaches], [[], []]);
  });
}

Deno.test("a full disk shows before anything is written to it", async () => {
  await using server = await startServer();
  server.faults.diskFull = true;
  await refused(server.call("ready"), "unavailable", /disk is full/);
  assert.equal(await server.readyMetric(), 0);
  server.faults.diskFull = false;
  await server.call("ready");
});

Deno.test("a disk that still takes small writes is not taken for cured", async () => {
  await using server = await startServer();
  server.faults.commit = ({ sets = [] }) => sets.some(([, value]) => value.length > 5000) && throwing(FULL)();
  const noise = crypto.getRandomValues(new Uint8Array(12_000)).toHex();
  await refused(submit(server, { asks: [{ launch: { command: ["echo", noise] } }] }), "unavailable");
  await submit(server);
  await server.timeline.pass(10_000);
  await refused(server.call("ready"), "unavailable", /disk is full/);
  server.faults.commit = undefined;
  await server.timeline.pass(3000);
  await server.call("ready");
});

Deno.test("an hour of a full disk loses no node, and a silent node is still lost afterwards", async () => {
  await using server = await startServer();
  const node = await joinNode(server, "n1");
  const params = await submit(server);
  await node.start();
  server.faults.commit = throwing(FULL);
  for (let seconds = 0; seconds < 3600; seconds += 20) {
    await node.sync().catch(({ code }) => assert.equal(code, "unavailable"));
    await server.timeline.pass(20_000);
  }
  server.faults.commit = undefined;
  await server.timeline.pass(5000);
  const states = async () =>
    [await server.call("getNode", { params: node.params }), await server.call("getApplication", { params })].map((
      { state },
    ) => state);
  assert.deepEqual(await states(), ["RUNNING", "RUNNING"]);
  await server.timeline.pass(120_000);
  assert.equal((await states())[0], "LOST");
});

Deno.test("metrics come within a scrape's time from a server whose database is silent, and still need a token", async () => {
  await using server = await startServer();
  await joinNode(server, "n1");
  server.faults.read = server.faults.commit = () => new Promise(() => {});
  await refused(server.call("ready"), "unavailable", /does not answer/);
  const askedMs = server.timeline.nowMs;
  const text = await server.call("metrics");
  assert.ok(server.timeline.nowMs - askedMs < 3000);
  assert.match(text, /^heddle_ready 0$/m);
  assert.match(text, /^heddle_nodes\{state="RUNNING"\} 1$/m);
  await assert.rejects(server.call("metrics", { token: "unknown" }));
  await assert.rejects(server.call("metrics", { token: null }));
});

Deno.test("while the scheduling step throws the server is not ready, takes requests, and recovers unasked", async () => {
  await using server = await startServer();
  const engine = server.store.peek((engine) => engine);
  engine.step = () => {
    throw new Error("a broken invariant");
  };
  await refused(server.call("ready"), "unavailable", /Cannot schedule: a broken invariant/);
  await submit(server);
  await server.timeline.pass(60_000);
  await refused(server.call("ready"), "unavailable", /Cannot schedule/);
  assert.equal(await server.readyMetric(), 0);
  delete engine.step;
  await server.timeline.pass(2000);
  assert.equal(server.store.status().ready, true);
  assert.equal(await server.readyMetric(), 1);
  assert.deepEqual(server.logs.map((text) => text.split(":")[0]), ["Scheduling failed", "Scheduling works again"]);
});
