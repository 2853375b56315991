import assert from "node:assert/strict";
import { acknowledge, updateAsks } from "../../engine/commands/masters.ts";
import { waitReason } from "../../engine/explain/explain.ts";
import { endedToForget, forgetEnded } from "../../engine/lifecycle/forgetting.ts";
import { capacity } from "../support/engine.ts";
import { launch, ServedPool } from "./served_pool.ts";

const poolOf = (slots) =>
  new ServedPool(capacity({ "maximum-am-resource-percent": 1 })).addNodes(1, { memoryMb: 1024 * slots });

function master(pool, count) {
  const app = pool.register(pool.submit({ unmanaged: true }));
  pool.run(updateAsks, app, [{ count, launch }]);
  return app;
}

/** Completes whatever is granted until nothing is, and returns how many those were. */
function churn(pool) {
  for (let total = 0;;) {
    const { granted, more } = pool.core.step();
    if (granted.length === 0 && !more) return total;
    for (const { record } of granted) pool.complete(record);
    total += granted.length;
  }
}

function acknowledgeAll(pool, app) {
  const heard = Array.from(pool.app(app).news, ({ record }) => ({ container: record.id, revision: record.revision }));
  pool.run(acknowledge, app, heard);
}

Deno.test("a host is offered the oldest ended containers past the bound, and loses none", () => {
  const pool = poolOf(50);
  const within = pool.submit({ asks: [{ launch, count: 1100 }] });
  churn(pool);
  assert.deepEqual(endedToForget(pool.state), []);
  const beyond = pool.submit({ asks: [{ launch, count: 1500 }] });
  churn(pool);
  assert.equal(pool.app(beyond).ended.size, 1500);
  const offered = endedToForget(pool.state).map(({ record }) => record);
  assert.deepEqual(offered.map(({ app, index }) => [app, index]), Array.from({ length: 500 }, (_, i) => [beyond, i]));
  pool.submit({ asks: [{ launch }] });
  const [live] = pool.settle();
  pool.run(forgetEnded, [...offered.map(({ id }) => id), offered[0].id, live.id, 1e9]);
  assert.deepEqual([pool.app(within).ended.size, pool.app(beyond).ended.size, pool.count(live.app)], [1100, 1000, 1]);
  assert.deepEqual([endedToForget(pool.state), pool.core.audit()], [[], []]);
});

Deno.test("an end that a master never acknowledges is kept, and the pool's bound holds all the same", () => {
  const pool = poolOf(50);
  const deaf = master(pool, 1);
  churn(pool);
  for (let job = 0; job < 25; job++) pool.submit({ asks: [{ launch, count: 1000 }] });
  assert.equal(churn(pool), 25_000);
  pool.forgetOffered();
  assert.ok(pool.state.ended.size >= 20_000 && pool.state.ended.size <= 22_000, `${pool.state.ended.size}`);
  assert.equal(pool.app(deaf).news.size, 1);
});

Deno.test("a master that acknowledges nothing gets no more containers until it does, and is told why", () => {
  const pool = poolOf(50);
  const app = master(pool, 1_000_000);
  assert.equal(churn(pool), 1000);
  assert.match(waitReason(pool.core, pool.app(app)).text, /has not acknowledged the ends of 1000 containers/);
  assert.deepEqual(pool.core.audit(), []);
  acknowledgeAll(pool, app);
  assert.equal(churn(pool), 1000);
  pool.forgetOffered();
  assert.ok(pool.app(app).ended.size <= 1100);
});

Deno.test("many masters that acknowledge nothing stay within the bound together, beside one that does", () => {
  const pool = poolOf(50);
  for (let count = 0; count < 100; count++) master(pool, 1_000_000);
  churn(pool);
  assert.ok(pool.state.ended.size <= 20_000, `${pool.state.ended.size}`);
  const sound = master(pool, 2000);
  while (churn(pool) > 0) acknowledgeAll(pool, sound);
  assert.equal(pool.app(sound).asks.get("0").tally.succeeded, 2000);
});

Deno.test("past the pool's bound the masters that have kept it waiting fail, but not one told of many ends at once", () => {
  const pool = poolOf(21_000);
  const deaf = master(pool, 2000);
  churn(pool);
  pool.core.setTime(30_000, 30_000);
  const sound = master(pool, 21_000);
  churn(pool);
  assert.deepEqual(pool.outcome(deaf), [
    "FAILED",
    "The master failed: It did not acknowledge the ends of 2000 containers",
  ]);
  assert.deepEqual([pool.app(sound).record.state, pool.app(sound).news.size], ["RUNNING", 21_000]);
  acknowledgeAll(pool, sound);
  pool.settle();
  pool.forgetOffered();
  assert.ok(pool.state.ended.size <= 2200);
});
