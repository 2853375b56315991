import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import { defineTable } from "../../engine/host.ts";
import { decode, encode } from "../../server/store/kv/format.ts";
import { StoreDamaged } from "../../server/store/mod.ts";
import { steadyLink } from "../../harness/memory_kv.ts";
import { noise } from "../../harness/noise.ts";
import { addNode, count, COUNTER, increment, LARGE, poolTest, submit } from "./pool.ts";

const limits = { snapshotAfterBytes: 300 };
const kept = (pool) => decode(pool.database.get(["catalog"])).kept;
const valuesOf = (pool, { head, id }) => pool.database.below("snapshot", head.sequence, id);

async function commitUntilSnapshots(pool, store, snapshots) {
  while (store.status().snapshots < snapshots) await pool.wait(store.write(increment));
  await pool.pass(100);
}

async function withSnapshots(pool, snapshots) {
  const instance = await pool.open({ limits });
  await pool.wait(Promise.all([addNode("n"), submit(), submit()].map((work) => instance.store.write(work))));
  await commitUntilSnapshots(pool, instance.store, snapshots);
  await pool.wait(instance.store.write(increment));
  return instance;
}

poolTest("two snapshots and the log since the older are kept, and a cold start gives the same state", async (pool) => {
  const { store } = await withSnapshots(pool, 5);
  const [newest, older] = kept(pool);
  assert.equal(pool.database.below("snapshot").length, newest.values + older.values);
  assert.equal(pool.database.below("log")[0].key[1], older.head.sequence + 1);
  const cold = (await pool.open()).store;
  assert.deepEqual(await pool.records(cold), await pool.records(store));
  assert.deepEqual(cold.peek((engine) => engine.audit()), []);
});

poolTest("a snapshot of many slices shows one moment, though commits go on while it is written", async (pool) => {
  const { store } = await pool.open({ limits });
  const text = (key) => Buffer.from(noise(key % 500 === 0 ? 900_000 : 300, key + 1)).toString("base64");
  await pool.wait(store.write((engine) => {
    for (let key = 0; key < 2000; key++) engine.table(LARGE).put(key, { text: text(key) });
  }));
  await commitUntilSnapshots(pool, store, 1);
  assert.ok(kept(pool)[0].values > 50 && kept(pool)[0].head.sequence < store.sequence - 3);
  const heard = [];
  const cold = (await pool.open()).store;
  cold.subscribe(
    ({ changes: [{ before, after }] }) => heard.push(after.value - (before?.value ?? 0)),
    kept(pool)[0].head.sequence,
  );
  assert.deepEqual(await pool.records(cold), await pool.records(store));
  assert.deepEqual(new Set(heard), new Set([1]));
});

poolTest("an instance that has fallen behind the log reloads, and tells its polls and listeners", async (pool) => {
  const behind = await pool.open();
  const gaps = [];
  behind.store.subscribe(({ gap }) => gaps.push(gap));
  const poll = behind.store.poll({ topics: [{ kind: COUNTER }], view: (c) => count(c) || undefined, timeoutMs: 1e6 });
  await pool.pass(10);
  behind.life.frozenUntilMs = 20_000;
  const { store } = await withSnapshots(pool, 4);
  assert.equal(await pool.wait(poll), store.peek(count));
  assert.deepEqual(gaps, [true]);
});

for (const [name, snapshots] of [["the older one", 3], ["the whole log", 1]]) {
  for (const harm of ["corrupt", "missing"]) {
    poolTest(`with a value of the newest snapshot ${harm}, a start falls back to ${name}`, async (pool) => {
      const first = await withSnapshots(pool, snapshots);
      const expected = await pool.records(first.store);
      first.life.die();
      const [damaged] = kept(pool);
      const [value] = valuesOf(pool, damaged);
      if (harm === "corrupt") pool.corrupt(value);
      else pool.database.commit({ deletes: [value.key] });
      const { store } = await pool.open();
      assert.deepEqual(await pool.records(store), expected);
      assert.match(pool.logged.join(), /warn: Cannot read snapshot.*nothing is lost/);
      await commitUntilSnapshots(pool, store, 1);
      assert.ok(kept(pool).every(({ id }) => id !== damaged.id));
    });
  }
}

const lastEntry = (pool) => pool.database.below("log").at(-1);
const harms = {
  "both snapshots": [
    (pool) => kept(pool).forEach((each) => pool.corrupt(valuesOf(pool, each)[0])),
    /snapshot.*snapshot/,
  ],
  "an entry of the log": [(pool) => pool.corrupt(lastEntry(pool)), /log\/\d+ in the store: its checksum is wrong/],
  "a missing entry": [(pool) => pool.database.commit({ deletes: [lastEntry(pool).key] }), /log\/\d+ .* is missing/],
  "the head": [(pool) => pool.corrupt(pool.database.get(["head"])), /head in the store: its checksum is wrong/],
  "a missing head": [(pool) => pool.database.commit({ deletes: [["head"]] }), /head in the store: it is missing/],
  "the catalog": [(pool) => pool.corrupt(pool.database.get(["catalog"])), /catalog in the store: its checksum/],
};
for (const [name, [harm, message]] of Object.entries(harms)) {
  poolTest(`damage is reported and nothing is written: ${name}`, async (pool) => {
    (await withSnapshots(pool, 3)).life.die();
    harm(pool);
    const before = [...pool.database.items];
    await assert.rejects(pool.open(), (error) => error instanceof StoreDamaged && message.test(error.message));
    assert.deepEqual(pool.database.items, before);
  });
}

function inFormat(format, { key, value }) {
  const newer = value.slice();
  newer[0] = format;
  new DataView(newer.buffer).setUint32(2, crc32(newer.subarray(6), (format << 8) | newer[1]));
  return { sets: [[key, newer]] };
}

poolTest(
  "a newer format is refused at a start and by a running instance, and is not taken for damage",
  async (pool) => {
    const [old, other] = [await pool.open(), await pool.open()];
    await pool.wait(other.store.write(increment));
    pool.database.commit(inFormat(99, lastEntry(pool)));
    await assert.rejects(pool.open(), /format 99, and this release reads up to 3; upgrade Heddle$/);
    await assert.rejects(pool.wait(old.store.write(increment)), /format 99/);
    assert.match(old.store.status().problem, /format 99/);
  },
);

poolTest("fields and kinds that this release does not know survive commits and snapshots", async (pool) => {
  const first = await pool.open();
  const later = defineTable<string, object>("of a later release");
  await pool.wait(first.store.write((engine) => engine.table(later).put("k", { a: [1] })));
  pool.database.commit({ sets: [[["head"], encode({ ...decode(pool.database.get(["head"])), later: true })]] });
  first.life.die();
  await withSnapshots(pool, 3);
  assert.equal(decode(pool.database.get(["head"])).later, true);
  assert.ok((await pool.records((await pool.open()).store)).includes('["of a later release","k",{"a":[1]}]'));
});

poolTest("what an instance leaves of a snapshot when it dies is taken over and cleared away", async (pool) => {
  const a = await withSnapshots(pool, 1);
  a.link = (
    call,
    operation,
  ) => (operation?.sets?.[0][0][0] === "snapshot" && a.life.after(0.7, () => a.life.die()), steadyLink()(call));
  while (a.life.alive) await (a.store.write(increment), pool.pass(2));
  assert.ok(pool.database.below("snapshot").length > kept(pool)[0].values);
  const { store } = await pool.open({ limits });
  for (let second = 0; second < 60; second++) await pool.wait(store.write(increment)).then(() => pool.pass(1000));
  assert.equal(pool.database.below("snapshot").length, kept(pool)[0].values + kept(pool)[1].values);
});
