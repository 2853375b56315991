import assert from "node:assert/strict";
import { ARCHIVE_INDEX, submitOnce } from "../../server/store/mod.ts";
import { steadyLink } from "../../harness/memory_kv.ts";
import { noise } from "../../harness/noise.ts";
import { addNode, increment, poolTest, submit, submitAndKill } from "./pool.ts";

const DAY_MS = 86_400_000;
const archivedIds = (engine) => Array.from(engine.table(ARCHIVE_INDEX).values(), ({ id }) => id).sort((a, b) => a - b);
const piece = (bytes) => ({ container: 1, origin: [1, "task", 0], stream: "stdout", offset: 0, bytes });
const appsBelow = (pool, family) => [...new Set(pool.database.below(family).map(({ key }) => key[1]))];

poolTest("an ended application moves to the archive whole, and its submission key outlives the move", async (pool) => {
  const [a, b] = [await pool.open(), await pool.open()];
  const keyed = (user) => (engine) => submitOnce(engine, user, "key", () => submit()(engine));
  await pool.wait(a.store.write(addNode("n")));
  const id = await pool.wait(a.store.write(keyed("ann")));
  await pool.wait(a.store.write((engine) => {
    const [{ record }] = engine.nodes.containers("n");
    engine.containers.reportEnded("n", record.id, { cause: "exited", exitCode: 7, diagnostics: "" });
  }));
  const inMemory = a.store.peek((engine) => engine.applications.report(id));
  assert.equal(inMemory.containers[0].end.exitCode, 7);
  await pool.pass(90_000);
  assert.equal(
    await pool.wait(
      b.store.read((engine) =>
        engine.entries().filter(([kind]) => kind === "application" || kind === "container").length
      ),
    ),
    0,
  );
  assert.deepEqual(await pool.wait(b.store.archive.get(id)), JSON.parse(JSON.stringify(inMemory)));
  const summaries = await pool.wait(b.store.archive.summaries([99, id]));
  assert.deepEqual(summaries.map(({ record }) => [record.id, record.exitCode]), [[id, 7]]);
  assert.equal(await pool.wait(b.store.archive.get(99)), undefined);
  assert.equal(await pool.wait(b.store.write(keyed("ann"))), id);
  assert.notEqual(await pool.wait(b.store.write(keyed("bob"))), id);
});

poolTest("an application stays in memory while a container of it is still stopping", async (pool) => {
  const { store } = await pool.open({ limits: { lingerMs: 100 } });
  await pool.wait(store.write(addNode("n")));
  const id = await pool.wait(store.write(submit()));
  await pool.wait(store.write((engine) => engine.applications.kill(id, "")));
  await pool.pass(5000);
  assert.deepEqual(store.peek(archivedIds), []);
  await pool.pass(120_000);
  assert.deepEqual(store.peek(archivedIds), [id]);
});

for (const step of [1, 2, 3]) {
  poolTest(`another instance finishes the move when one dies at its commit number ${step}`, async (pool) => {
    const limits = { archivedApplications: 1, uploadLifetimeMs: 400_000 };
    const a = await pool.open({ limits });
    await pool.wait(Promise.all([a.store.write(submitAndKill), a.store.write(submitAndKill)]));
    await pool.pass(70_000);
    let commits = 0;
    a.link = (call) => (call === "commit" && ++commits === step && a.life.die(), steadyLink()(call));
    await pool.pass(20_000);
    assert.equal(a.life.alive, false);
    const { store } = await pool.open({ limits });
    for (let beat = 0; beat < 50; beat++) await pool.wait(store.write(increment)).then(() => pool.pass(5000));
    assert.deepEqual(store.peek(archivedIds), [2]);
    assert.equal((await pool.wait(store.archive.get(2))).record.state, "KILLED");
    assert.deepEqual(appsBelow(pool, "archive"), [2]);
  });
}

poolTest(
  "past their lifetime, the oldest applications' logs and outputs go first, then the applications",
  async (pool) => {
    const { store } = await pool.open({
      limits: { lingerMs: 1000, resultLifetimeMs: 1000, archivedApplications: 4, archivedBlobBytes: 250_000 },
    });
    for (let made = 0; made < 6; made++) {
      const app = await pool.wait(store.write(submitAndKill));
      await pool.wait(store.logs.append(app, "ann", [piece(noise(50_000))]));
      await pool.wait(store.uploads.put({ owner: "ann", app, name: "out" }, [noise(50_000)]));
      await pool.pass(2000);
      assert.equal((await pool.wait(store.archive.summaries([app]))).length, 1);
    }
    assert.deepEqual(store.peek(archivedIds), [3, 4, 5, 6]);
    const remembered = await pool.wait(store.archive.summaries([1, 2, 3]));
    assert.deepEqual(remembered.map(({ record }) => record.id), [3], "a summary leaves memory with its application");
    assert.deepEqual(["archive", "blob", "file"].map((each) => appsBelow(pool, each)), [[3, 4, 5, 6], [5, 6], [5, 6]]);
  },
);

poolTest("a sweep removes what is too old, and logs that came for an application after it had gone", async (pool) => {
  const a = await pool.open({ limits: { uploadLifetimeMs: 200_000 } });
  const [gone, live] = await pool.wait(Promise.all([a.store.write(submitAndKill), a.store.write(submit())]));
  for (const app of [gone, live, 77]) await pool.wait(a.store.logs.append(app, "ann", [piece(noise(10))]));
  await pool.pass(80_000);
  assert.deepEqual(a.store.peek(archivedIds), [gone]);
  a.life.wallOffsetMs = 31 * DAY_MS;
  for (let beat = 0; beat < 8; beat++) await pool.wait(a.store.write(increment)).then(() => pool.pass(5000));
  assert.deepEqual([a.store.peek(archivedIds), appsBelow(pool, "archive"), appsBelow(pool, "blob")], [[], [], [live]]);
});

poolTest("under churn on two instances the store and the state stay flat", async (pool) => {
  const limits = {
    lingeringApplications: 8,
    archivedApplications: 20,
    resultLifetimeMs: 30_000,
    snapshotAfterBytes: 2000,
    uploadLifetimeMs: 60_000,
  };
  const stores = [(await pool.open({ limits })).store, (await pool.open({ limits })).store];
  const peaks = [];
  for (let round = 0; round < 4; round++) {
    let peak = { bytes: 0, records: 0 };
    for (let made = 0; made < 200; made++) {
      const store = stores[made % 2];
      const app = await pool.wait(store.write(submitAndKill));
      await pool.wait(store.logs.append(app, "ann", [piece(noise(500))]));
      await pool.wait(
        store.uploads.put({ owner: "ann", app: made % 3 ? app : 0, name: `f${made}.${round}` }, [noise(500)]),
      );
      await pool.pass(1000);
      const records = store.peek((engine) => engine.entries().length);
      peak = { bytes: Math.max(peak.bytes, pool.database.bytes), records: Math.max(peak.records, records) };
    }
    peaks.push(peak);
  }
  assert.ok(
    peaks[3].bytes < 1.15 * peaks[1].bytes && peaks[3].records < 1.15 * peaks[1].records,
    JSON.stringify(peaks),
  );
});

poolTest("a damaged application is named when it is read, and does not fail a list of the others", async (pool) => {
  const { store } = await pool.open({ limits: { lingerMs: 0 } });
  await pool.wait(Promise.all([store.write(submitAndKill), store.write(submitAndKill)]));
  await pool.pass(1000);
  for (const item of pool.database.below("archive", 1)) pool.corrupt(item);
  assert.deepEqual((await pool.wait(store.archive.summaries([1, 2]))).map(({ record }) => record.id), [2]);
  await assert.rejects(pool.wait(store.archive.get(1)), /archive\/1\/.* checksum/);
});
