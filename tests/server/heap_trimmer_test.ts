import assert from "node:assert/strict";
import { Life, Timeline } from "../../harness/virtual_time.ts";
import { HeapTrimmer } from "../../server/heap_trimmer.ts";

/** The sizes, in MiB, at which a collection was started, where the heap has these sizes a second apart. */
async function collectedAt(sizes) {
  const timeline = new Timeline();
  const started = [];
  let size;
  const heap = { usedBytes: () => size * 2 ** 20, startCollection: () => started.push(size) };
  const trimmer = new HeapTrimmer(new Life(timeline).clock, heap);
  for (size of sizes) {
    trimmer.look();
    await timeline.pass(1000);
  }
  return started;
}

Deno.test("a small heap is left to V8", async () => {
  assert.deepEqual(await collectedAt([20, 150, 30, 150]), []);
});

Deno.test("a large heap is collected once it has grown past what the last collection left", async () => {
  assert.deepEqual(await collectedAt([100, 250, 255, 200, 230, 245, 240, 400, 430, 460]), [250, 245, 400, 460]);
});

Deno.test("V8 collects when the trimmer asks", async () => {
  const script = `
    import { HeapTrimmer } from ${JSON.stringify(import.meta.resolve("../../server/heap_trimmer.ts"))};
    import { systemClock } from ${JSON.stringify(import.meta.resolve("../../sdk/clock.ts"))};
    const trimmer = new HeapTrimmer(systemClock);
    globalThis.garbage = Array.from({ length: 25 }, () => new Array(2 ** 20).fill(0.5));
    await systemClock.sleep(1);
    globalThis.garbage = undefined;
    trimmer.look();
    while (Deno.memoryUsage().heapUsed > 100e6) await systemClock.sleep(10);`;
  const args = ["eval", "--no-config", "--v8-flags=--no-memory-reducer,--initial-old-space-size=400", script];
  const { code } = await new Deno.Command(Deno.execPath(), { args, signal: AbortSignal.timeout(60_000) }).output();
  assert.equal(code, 0);
});
