import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Refusal } from "../../engine/values/errors.ts";
import { Database } from "../../server/store/kv/database.ts";
import { StoreUnavailable } from "../../server/store/mod.ts";
import { Turn } from "../../server/store/commit_log/turn.ts";
import { connect, steadyLink } from "../../harness/memory_kv.ts";
import { Life } from "../../harness/virtual_time.ts";
import { noise } from "../../harness/noise.ts";
import { addNode, count, COUNTER, increment, LARGE, poolTest } from "./pool.ts";

/** A link on which the next commit has this fate. */
function nextCommit(fate) {
  let spent = false;
  return (call) =>
    call === "commit" && !spent ? (spent = true, { ...steadyLink()(call), ...fate }) : steadyLink()(call);
}

poolTest("requests that arrive together share one commit, and each gets its own result", async (pool) => {
  const { store } = await pool.open();
  const before = store.status().kvWrites;
  const results = await pool.wait(Promise.all(Array.from({ length: 500 }, () => store.write(increment))));
  assert.deepEqual(results, Array.from({ length: 500 }, (_, at) => at + 1));
  assert.equal(store.status().kvWrites - before, 1);
});

poolTest("a write that throws changes nothing and does not disturb its batch", async (pool) => {
  const { store } = await pool.open();
  const refused = store.write((engine) => {
    increment(engine);
    throw new Refusal("conflict", "No.");
  });
  const [first, second] = await pool.wait(Promise.allSettled([refused, store.write(increment)]));
  assert.equal(first.reason.message, "No.");
  assert.equal(second.value, 1);
});

poolTest("a batch that changes nothing reads the head once and writes nothing", async (pool) => {
  const { store } = await pool.open();
  const before = store.status();
  await pool.wait(Promise.all([store.write(count), store.read(count)]));
  assert.equal(store.status().kvWrites, before.kvWrites);
  assert.equal(store.status().kvReads, before.kvReads + 1);
});

poolTest("reads and refusals rest on what other instances have acknowledged", async (pool) => {
  const [a, b] = [await pool.open(), await pool.open()];
  await pool.wait(a.store.write(increment));
  assert.equal(await pool.wait(b.store.read(count)), 1);
  await pool.wait(a.store.write(increment));
  const unlessOne = (engine) => count(engine) === 1 ? assert.fail("refused on stale state") : "accepted";
  assert.equal(await pool.wait(b.store.write(unlessOne)), "accepted");
});

poolTest("a read does not see a batch whose commit is still on its way", async (pool) => {
  const [a, b] = [await pool.open(), await pool.open()];
  a.link = nextCommit({ thereMs: 50 });
  const doomed = a.store.write((engine) => count(engine) === 0 && engine.table(COUNTER).put(0, { value: -1 }));
  await pool.pass(5);
  const seen = a.store.read(count);
  await pool.wait(Promise.all([b.store.write(increment), doomed]));
  assert.equal(await pool.wait(seen), 1);
});

poolTest("racing instances lose no write and repeat none", async (pool) => {
  const instances = [];
  for (const roundTripMs of [1, 2, 3, 7]) instances.push(await pool.open({ link: steadyLink(roundTripMs) }));
  const results = await pool.wait(Promise.all(instances.map(async ({ store }) => {
    const own = [];
    while (own.length < 50) own.push(await store.write(increment));
    return own;
  })));
  assert.deepEqual(results.flat().sort((a, b) => a - b), Array.from({ length: 200 }, (_, at) => at + 1));
  assert.ok(instances.some(({ store }) => store.status().conflicts > 0));
});

for (
  const [name, fate] of Object.entries({
    "fails": { fault: "refused" },
    "succeeds and reports failure": { fault: "reported-failed" },
    "is sent twice by the client": { fault: "sent-twice" },
    "is never answered": { backMs: Infinity },
    "arrives after its deadline": { thereMs: 6000 },
  })
) {
  poolTest(`a commit that ${name} takes effect once`, async (pool) => {
    const [a, b] = [await pool.open(), await pool.open()];
    a.link = nextCommit(fate);
    const first = a.store.write(increment);
    await pool.pass(3);
    const results = await pool.wait(Promise.all([first, b.store.write(increment)]));
    await pool.pass(10_000);
    assert.deepEqual(results.sort(), [1, 2]);
    assert.equal(await pool.wait(a.store.read(count)), 2);
  });
}

poolTest("while the database is down requests fail, and a commit that lands afterwards counts", async (pool) => {
  const a = await pool.open();
  a.link = () => ({ thereMs: 60_000, backMs: 1 });
  await assert.rejects(pool.wait(a.store.write(increment)), StoreUnavailable);
  assert.match(a.store.status().problem, /Cannot reach the database/);
  a.link = steadyLink();
  assert.equal(await pool.wait(a.store.read(count)), 0);
  assert.equal(a.store.status().ready, true);
  await pool.pass(60_000);
  assert.equal(await pool.wait(a.store.write(increment)), 2);
});

const putLarge = (seed) => (engine) => {
  for (let key = 0; key < 30; key++) {
    engine.table(LARGE).put(key, { text: Buffer.from(noise(75_000, seed + key)).toString("base64") });
  }
  return increment(engine);
};

poolTest("change sets far over KV's limits race, and are published whole", async (pool) => {
  const [a, b] = [await pool.open(), await pool.open()];
  await pool.wait(Promise.all([a.store.write(putLarge(100)), b.store.write(putLarge(200))]));
  const records = await pool.records(a.store);
  assert.deepEqual(await pool.records(b.store), records);
  assert.deepEqual(await pool.records((await pool.open()).store), records);
  assert.equal(await pool.wait(a.store.read(count)), 2);
});

poolTest("an instance that dies between the parts of an entry publishes none of it", async (pool) => {
  const a = await pool.open();
  let commits = 0;
  a.link = (call) => (call === "commit" && ++commits === 3 && a.life.die(), steadyLink()(call));
  a.store.write(putLarge(1));
  await pool.pass(1000);
  assert.ok(pool.database.below("log", 2).length > 10);
  const { store } = await pool.open();
  assert.equal(await pool.wait(store.write(increment)), 1);
  assert.equal(await pool.wait((await pool.open()).store.read((engine) => engine.table(LARGE).size)), 0);
});

poolTest("an instance 100 ms from the database is not starved by one that commits flat out", async (pool) => {
  const [near, far] = [await pool.open(), await pool.open({ link: steadyLink(101) })];
  let stopped = false;
  const flatOut = (async () => {
    while (!stopped) await near.store.write(increment);
  })();
  const latenciesMs = [];
  const requests = [];
  for (let sent = 0; sent < 200; sent++) {
    const startMs = pool.timeline.nowMs;
    requests.push(far.store.write(increment).then(() => latenciesMs.push(pool.timeline.nowMs - startMs)));
    await pool.pass(37);
  }
  await pool.wait(Promise.all(requests));
  stopped = true;
  await pool.wait(flatOut);
  const p99Ms = latenciesMs.sort((a, b) => a - b)[197];
  console.log(`p99 of the far instance: ${Math.round(p99Ms)} ms of virtual time`);
  assert.ok(p99Ms < 2500);
  assert.ok(near.store.status().commits > 2000);
  assert.equal(await pool.wait(far.store.read(count)), near.store.status().commits - 1 + 200);
});

poolTest("the turn of an instance that has died holds the others up only briefly", async (pool) => {
  const [near, far] = [await pool.open(), await pool.open({ link: steadyLink(100) })];
  far.store.write(increment);
  while (!pool.database.get(["turn"])) await pool.wait(near.store.write(increment));
  far.life.die();
  await pool.wait(near.store.write(increment), 3000);
  assert.equal(pool.database.get(["turn"]), undefined);
});

poolTest("closing answers what is in hand, refuses what comes later and leaves no timer", async (pool) => {
  const { store } = await pool.open();
  const parked = store.poll({ topics: [{ kind: "nothing" }], view: () => undefined, timeoutMs: 60_000 });
  await pool.pass(10);
  const inHand = store.write(increment);
  await pool.wait(store.close(), 100);
  assert.equal(await inHand, 1);
  assert.equal(await parked, undefined);
  await assert.rejects(store.read(count), StoreUnavailable);
  await pool.pass(10);
  assert.equal(pool.timeline.pending, 0);
});

poolTest("closing takes under five seconds when the database does not answer", async (pool) => {
  const a = await pool.open();
  a.link = () => ({ thereMs: Infinity, backMs: Infinity });
  const inHand = assert.rejects(a.store.write(increment), /shutting down/);
  await pool.wait(a.store.close(), 4000);
  await inHand;
  assert.equal(pool.timeline.pending, 0);
});

poolTest("a late copy of a commit that a turn has failed cannot land once the turn is given up", async (pool) => {
  const a = await pool.open();
  const delaysMs = [6000, 1, 3000];
  a.link = (call) => ({ thereMs: call === "commit" ? delaysMs.shift() ?? 1 : 1, backMs: 1 });
  const result = a.store.write(increment);
  await pool.pass(3900);
  const life = new Life(pool.timeline);
  const turn = new Turn(new Database(connect(pool.database, life), life.clock), "other");
  await pool.wait(turn.claim(0, false));
  await pool.pass(300);
  turn.see(pool.database.get(["turn"]));
  await pool.wait(turn.release());
  assert.equal(await pool.wait(result), 1);
});

poolTest(
  "a large ask is granted over several commits with no further request, in fewer where they are slow",
  async (pool) => {
    const commitsFor = async (name, link) => {
      const { store, life } = await pool.open({ link });
      await pool.wait(store.write(addNode(name, { memoryMb: 6000 * 1024, vcores: 6000 })));
      const before = store.status().commits;
      await pool.wait(
        store.write((engine) => engine.applications.submit({ user: "ann", asks: [{ count: 6000 }] })),
      );
      await pool.pass(500);
      assert.equal(store.peek((engine) => engine.nodes.report(name).containers), 6000);
      life.die();
      return store.status().commits - before;
    };
    assert.deepEqual([await commitsFor("near", steadyLink(1)), await commitsFor("far", steadyLink(100))], [3, 1]);
  },
);

poolTest("requests past the limit of those that may wait are refused at once", async (pool) => {
  const { store } = await pool.open({ limits: { waitingRequests: 3 } });
  const results = await pool.wait(Promise.allSettled([1, 2, 3, 4].map(() => store.write(increment))));
  assert.deepEqual(results.map(({ value, reason }) => value ?? reason.name), [1, 2, 3, "StoreUnavailable"]);
});
