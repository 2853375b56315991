import assert from "node:assert/strict";
import { SyncPace } from "../../server/sync_pace.ts";
import { Life, Timeline } from "../../harness/virtual_time.ts";
import { CALM } from "./plan.ts";
import { startRun } from "./run_seed.ts";

Deno.test("syncs are spaced out only above the rate, and no pause or debt exceeds the longest", async () => {
  const timeline = new Timeline();
  const pace = new SyncPace(new Life(timeline).clock, 100);
  const burst = (count) => Array.from({ length: count }, () => pace.book(1000));
  const pauses = burst(500);
  assert.deepEqual([pauses[24], pauses[25], pauses[26], pauses[124], pauses[499]], [undefined, 10, 20, 1000, 1000]);
  await timeline.pass(1010);
  assert.deepEqual(burst(2), [undefined, 10]);
});

Deno.test("the rate falls while the instance's timers run late, never below 2,000 a second, and recovers", async () => {
  const timeline = new Timeline();
  const life = new Life(timeline);
  const pace = new SyncPace(life.clock);
  const lastPause = async (perSecond) => {
    let pause;
    for (let count = 0; count < 5 * perSecond; count++) {
      pause = pace.book(1000);
      await timeline.pass(1000 / perSecond);
    }
    return pause;
  };
  assert.equal(await lastPause(2900), undefined);
  life.slackMs = 30;
  assert.equal(await lastPause(1900), undefined);
  assert.equal(Math.round(await lastPause(2900) / 10), 100);
  life.slackMs = 0;
  assert.equal(await lastPause(2200), undefined);
  assert.equal(await lastPause(2900), undefined);
  assert.equal(Math.round(await lastPause(4000) / 10), 100);
  pace.close();
  pace.book(1000);
  assert.equal(timeline.pending, 0);
});

Deno.test("an agent waits as long as its server asks before it syncs again", async () => {
  const parkedAfter = async (syncsPerSecond) => {
    const { world, service } = await startRun(1, { ...CALM, machines: 1, instances: 1, syncsPerSecond });
    assert.ok(await world.timeline.until(() => service.serving[0]?.store.status().parked === 1, 60_000));
    return world.timeline.nowMs;
  };
  const laterMs = await parkedAfter(0.1) - await parkedAfter(undefined);
  assert.ok(Math.abs(laterMs - 1000) < 50, `${laterMs} ms later, with the network's jitter`);
});
