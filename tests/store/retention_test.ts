import assert from "node:assert/strict";
import { ARCHIVE_INDEX } from "../../server/store/mod.ts";
import { steadyLink } from "../../harness/memory_kv.ts";
import { noise } from "../../harness/noise.ts";
import { addNode, backEndTest, poolTest, submit, submitAndKill } from "./pool.ts";

const DAY_MS = 86_400_000;
const SWEEP_MS = 1_860_000;
const piece = (bytes) => ({ container: 1, origin: [1, "task", 0], stream: "stdout", offset: 0, bytes });
const lineOf = (store, app) => store.peek((engine) => engine.table(ARCHIVE_INDEX).get(app));

async function leaveResults(pool, store, sizeBytes, owner = "ann") {
  const app = await pool.wait(
    store.write((engine) => engine.applications.submit({ user: owner, unmanaged: true })),
  );
  await pool.wait(store.logs.append(app, owner, [piece(noise(200_000))]));
  try {
    await pool.wait(store.uploads.put({ owner, app, name: "out" }, [noise(sizeBytes)]));
  } finally {
    await pool.wait(store.write((engine) => engine.applications.kill(app, "")));
  }
  return app;
}

async function hasResults(pool, store, app) {
  const [log, files] = await pool.wait(Promise.all([store.logs.read(app, 0), store.files.list(app)]));
  assert.equal(log.pieces.length > 0, files.length > 0);
  return files.length > 0 && (await pool.wait(store.files.part(files[0], 0))).length > 0;
}

backEndTest("results are kept for a week whatever else comes, and then as there is room", async (pool) => {
  const a = await pool.open({ limits: { archivedBlobBytes: 1e6, archivedApplications: 5 } });
  const { store } = a;
  const [small, large] = [await leaveResults(pool, store, 10), await leaveResults(pool, store, 5e6, "bob")];
  for (let made = 0; made < 20; made++) await pool.wait(store.write(submitAndKill));
  const newest = await leaveResults(pool, store, 10);
  const keptAfter = async (days) => {
    a.life.wallOffsetMs = days * DAY_MS;
    await pool.keepBusy(store, SWEEP_MS, 5000);
    return [
      await hasResults(pool, store, small),
      await hasResults(pool, store, large),
      await hasResults(pool, store, newest),
    ];
  };
  assert.deepEqual(await keptAfter(6.9), [true, true, true]);
  assert.deepEqual(await keptAfter(7), [false, false, true]);
  assert.deepEqual(await keptAfter(30), [false, false, false]);
  assert.equal(pool.resultBytes, 0);
});

backEndTest("a full store refuses new bytes and evicts nothing, until a job is purged", async (pool) => {
  const { store } = await pool.open({ limits: { totalFileBytes: 4e6 } });
  const first = await leaveResults(pool, store, 3e6);
  await pool.keepBusy(store, 400_000, 5000);
  await assert.rejects(leaveResults(pool, store, 3e6, "bob"), /all files and logs would be over 4000000 bytes/);
  assert.ok(await hasResults(pool, store, first));
  await pool.wait(store.deleteResults(first));
  assert.deepEqual([lineOf(store, first).resultsGone, await hasResults(pool, store, first)], ["deleted", false]);
  assert.ok(await hasResults(pool, store, await leaveResults(pool, store, 3e6, "bob")));
});

poolTest("outputs that a job of their user names outlast their lifetime, and cannot be purged", async (pool) => {
  const a = await pool.open();
  const { store } = a;
  const [own, others] = [await leaveResults(pool, store, 10), await leaveResults(pool, store, 10, "bob")];
  const files = [own, others].map((app) => ({ id: `${app}-out`, path: String(app) }));
  const waiting = await pool.wait(store.write(submit({ command: ["x"], files })));
  await assert.rejects(pool.wait(store.deleteResults(waiting)), /still running/);
  await assert.rejects(pool.wait(store.deleteResults(own)), /has not ended needs them/);
  a.life.wallOffsetMs = 40 * DAY_MS;
  await pool.keepBusy(store, SWEEP_MS, 5000);
  assert.deepEqual([await hasResults(pool, store, own), await hasResults(pool, store, others)], [true, false]);
});

poolTest(
  "purging a job deletes its uploads, but none that has been sent again or is named by another",
  async (pool) => {
    const { store } = await pool.open();
    const names = ["again", "own", "shared"];
    for (const name of names) await pool.wait(store.uploads.put({ owner: "ann", app: 0, name }, [noise(9)]));
    const naming = (chosen) =>
      submit({ command: ["x"], files: chosen.map((name) => ({ id: `0-${name}`, path: name })) });
    const app = await pool.wait(store.write(naming(names)));
    await pool.wait(store.write(naming(["shared"])));
    await pool.keepBusy(store, 5000);
    await pool.wait(store.uploads.begin({ owner: "ann", app: 0, name: "again" }));
    await pool.wait(store.write((engine) => engine.applications.kill(app, "")));
    await pool.wait(store.deleteResults(app));
    assert.deepEqual((await pool.wait(store.files.list(0))).map(({ name }) => name), ["again", "shared"]);
  },
);

backEndTest("the sweep deletes the bytes that a crash in a deletion has left", async (pool) => {
  const a = await pool.open();
  const app = await leaveResults(pool, a.store, 2e6);
  await pool.keepBusy(a.store, SWEEP_MS, 5000);
  a.link = (call) => (lineOf(a.store, app).resultsGone && call === "list" && a.life.die(), steadyLink()(call));
  a.store.deleteResults(app);
  await pool.pass(1000);
  assert.ok(!a.life.alive && pool.resultBytes > 2e6);
  await pool.keepBusy((await pool.open()).store, SWEEP_MS, 5000);
  assert.equal(pool.resultBytes, 0);
});

poolTest("every container of a wide job is kept through crashes, while memory holds few", async (pool) => {
  let { store, life } = await pool.open();
  await pool.wait(store.write(addNode("n", { memoryMb: 1e6, vcores: 500 })));
  const asks = [{ count: 6000, memoryMb: 1, launch: { command: ["x"] } }];
  const app = await pool.wait(store.write((engine) => engine.applications.submit({ user: "ann", asks })));
  const endAll = (engine) => {
    for (const { record: { id, index } } of engine.nodes.containers("n")) {
      engine.containers.reportEnded("n", id, { cause: "exited", exitCode: index % 500 === 7 ? 3 : 0, diagnostics: "" });
    }
  };
  for (let round = 0; !store.peek((engine) => engine.applications.isComplete(app)); round++) {
    await pool.wait(store.write(endAll));
    assert.ok(
      store.peek((engine) => engine.applications.report(app).containers.filter(({ end }) => end).length) <= 2500,
    );
    // Each round's instance dies a little further into storing them.
    await pool.pass(round % 6);
    life.die();
    ({ store, life } = await pool.open());
    await pool.keepBusy(store, 1000);
  }
  await pool.pass(90_000);
  const query = { afterId: 0, count: Infinity };
  const { containers } = await pool.wait(store.archive.get(app));
  const indexes = async (failedOnly) => {
    const all = [...containers, ...await pool.wait(store.archive.containers(app, { ...query, failedOnly }))];
    return new Set(all.filter(({ end }) => !failedOnly || end.exitCode === 3).map(({ index }) => index));
  };
  assert.deepEqual([(await indexes(false)).size, (await indexes(true)).size], [6000, 12]);
});

poolTest("a wide job's stored containers leave the archive with it, and wait for no sweep", async (pool) => {
  const { store } = await pool.open({ limits: { archivedApplications: 1 } });
  await pool.wait(store.write(addNode("n", { memoryMb: 1e7, vcores: 2000 })));
  const asks = [{ count: 2000, memoryMb: 1, launch: { command: ["x"] } }];
  const app = await pool.wait(store.write((engine) => engine.applications.submit({ user: "ann", asks })));
  while (!store.peek((engine) => engine.applications.isComplete(app))) {
    await pool.wait(store.write((engine) => {
      for (const { record: { id } } of engine.nodes.containers("n")) {
        engine.containers.reportEnded("n", id, { cause: "exited", exitCode: 0, diagnostics: "" });
      }
    }));
  }
  const stored = () => pool.wait(store.archive.containers(app, { afterId: 0, count: Infinity, failedOnly: false }));
  await pool.keepBusy(store, 90_000, 5000);
  assert.ok(lineOf(store, app) && (await stored()).length > 0);
  await pool.wait(store.write(submitAndKill));
  await pool.keepBusy(store, 90_000, 5000);
  assert.deepEqual([lineOf(store, app), (await stored()).length], [undefined, 0]);
});
