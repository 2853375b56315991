import assert from "node:assert/strict";
import { SyncPace } from "../../server/sync_pace.ts";
import { CALM } from "./plan.ts";
import { startRun } from "./run_seed.ts";

Deno.test("syncs are spaced out only above the rate, and no pause or debt exceeds the longest", () => {
  const pace = new SyncPace(100);
  const burst = (atMs, count) => Array.from({ length: count }, () => pace.book(atMs, 1000));
  for (let atMs = 0; atMs < 1000; atMs += 10) assert.equal(pace.book(atMs, 1000), undefined);
  const pauses = burst(2000, 500);
  assert.deepEqual([pauses[24], pauses[25], pauses[26], pauses[124], pauses[499]], [undefined, 10, 20, 1000, 1000]);
  assert.deepEqual(burst(3010, 2), [undefined, 10]);
});

Deno.test("an agent waits as long as its server asks before it syncs again", async () => {
  const parkedAfter = async (syncsPerSecond) => {
    const { world, service } = await startRun(1, { ...CALM, machines: 1, instances: 1, syncsPerSecond });
    assert.ok(await world.timeline.until(() => service.serving[0]?.store.status().parked === 1, 5000));
    return world.timeline.nowMs;
  };
  const laterMs = await parkedAfter(0.1) - await parkedAfter(undefined);
  assert.ok(Math.abs(laterMs - 1000) < 50, `${laterMs} ms later, with the network's jitter`);
});
