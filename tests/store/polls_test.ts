import assert from "node:assert/strict";
import { addNode, count, COUNTER, increment, poolTest, submit } from "./pool.ts";

const NOTHING_IN_HAND = { launching: new Set<number>(), stopping: new Set<number>() };

const ordersOf = (id) => (engine) => {
  const { launch, stop } = engine.nodes.orders(id, NOTHING_IN_HAND, { containers: 100, launchGroups: 100 });
  return launch.flatMap(({ containers }) => containers).length + stop.length || undefined;
};

for (const [kind, watches, withinMs] of [["a watch", true, 10], ["polling a shared file", false, 300]]) {
  poolTest(`a parked poll wakes for another instance's commit, by ${kind}`, async (pool) => {
    const [a, b] = [await pool.open({ watches }), await pool.open({ watches })];
    const poll = a.store.poll({ write: addNode("n"), topics: [{ node: "n" }], view: ordersOf("n"), timeoutMs: 20_000 });
    await pool.pass(1000);
    assert.equal(a.store.status().parked, 1);
    await pool.wait(b.store.write(submit()));
    assert.equal(await pool.wait(poll, withinMs), 1);
    assert.equal(a.store.status().parked, 0);
  });
}

poolTest("a poll sees the grants of the batch that it wrote in", async (pool) => {
  const { store } = await pool.open();
  await pool.wait(store.write(submit()));
  assert.equal(await pool.wait(store.poll({ write: addNode("n"), topics: [], view: ordersOf("n"), timeoutMs: 0 })), 1);
});

poolTest("of 5,000 parked polls a commit looks only at those that it concerns", async (pool) => {
  const { store } = await pool.open();
  const app = await pool.wait(store.write(submit()));
  const looks = [];
  const park = (topic) => store.poll({ topics: [topic], view: () => void looks.push(topic), timeoutMs: 20_000 });
  for (let id = 0; id < 5000; id++) park({ node: `n${id}` });
  for (const topic of [{ application: app }, { application: app + 1 }, { kind: COUNTER }]) park(topic);
  await pool.pass(100);
  const looksFor = async (work) => (looks.length = 0, await pool.wait(store.write(work)), new Set(looks));
  assert.deepEqual(await looksFor(increment), new Set([{ kind: COUNTER }]));
  assert.deepEqual(await looksFor(addNode("n7")), new Set([{ node: "n7" }, { application: app }]));
  const kill = (engine) => engine.applications.kill(app, "");
  assert.deepEqual(await looksFor(kill), new Set([{ node: "n7" }, { application: app }]));
});

poolTest("a poll ends with nothing at its timeout or abort, and with its view's error", async (pool) => {
  const { store } = await pool.open();
  const abort = new AbortController();
  const quiet = { topics: [{ kind: COUNTER }], view: () => undefined, timeoutMs: 5000 };
  const [timed, aborted] = [store.poll(quiet), store.poll({ ...quiet, endedBy: abort })];
  const failing = store.poll({ ...quiet, view: (engine) => count(engine) > 0 ? assert.fail("revoked") : undefined });
  const failed = assert.rejects(failing, /revoked/);
  await pool.pass(100);
  abort.abort();
  assert.equal(await pool.wait(aborted, 1), undefined);
  await pool.wait(store.write(increment));
  await failed;
  assert.equal(await pool.wait(timed, 5000), undefined);
  assert.equal(store.status().parked, 0);
});

const summary = (
  { sequence, gap, changes },
) => [sequence, gap, ...changes.map((c) => [c.before?.value, c.after.value])];

poolTest("a listener hears every instance's commits in order, with each record before and after", async (pool) => {
  const [a, b] = [await pool.open(), await pool.open()];
  const heard = [];
  const unsubscribe = a.store.subscribe((commit) => heard.push(summary(commit)));
  for (const { store } of [b, b, a]) await pool.wait(store.write(increment));
  unsubscribe();
  await pool.wait(a.store.write(increment));
  assert.deepEqual(heard, [[2, false, [undefined, 1]], [3, false, [1, 2]], [4, false, [2, 3]]]);
});

poolTest("a listener resumes on a new instance, or is told of the gap", async (pool) => {
  const a = await pool.open();
  for (let done = 0; done < 150; done++) await pool.wait(a.store.write(increment));
  const { store } = await pool.open();
  await pool.wait(a.store.write(increment));
  const resume = (after) => {
    const heard = [];
    store.subscribe((commit) => heard.push(summary(commit)), after);
    return heard;
  };
  const [recent, ahead, old, foreign] = [150, 152, 3, 9999].map(resume);
  await pool.pass(10);
  assert.deepEqual(recent, [[151, false, [149, 150]], [152, false, [150, 151]]]);
  assert.deepEqual(ahead, []);
  assert.deepEqual([old, foreign], [[[152, true]], [[152, true]]]);
});
