import assert from "node:assert/strict";
import { systemClock } from "../../../sdk/clock.ts";
import { openKv, Store } from "../../../server/store/mod.ts";
import { count, increment } from "../../store/pool.ts";
import { checkSharedDatabase } from "../../store/real_kv.ts";
import { Pool } from "../../../harness/pool.ts";
import { denokvOf, KV_ACCESS } from "../../../harness/denokv.ts";

Deno.env.set("DENO_KV_ACCESS_TOKEN", KV_ACCESS.DENO_KV_ACCESS_TOKEN);

Deno.test("three processes share one denokv, with operations that fill its limits", async () => {
  await using pool = new Pool();
  const denokv = denokvOf(pool);
  await denokv.start();
  await checkSharedDatabase(denokv.url);
});

Deno.test("with 100 ms added to its calls, an instance completes all its requests beside one that commits flat out", async () => {
  await using pool = new Pool();
  const denokv = denokvOf(pool);
  await denokv.start();
  const [nearKv, farKv] = [await openKv(denokv.url), await openKv(denokv.url)];
  const slowed = (call) => (...operands) => systemClock.sleep(100).then(() => call(...operands));
  const near = await Store.open({ kv: nearKv });
  const far = await Store.open({
    kv: { ...farKv, get: slowed(farKv.get), list: slowed(farKv.list), commit: slowed(farKv.commit) },
  });
  let nearWrites = 0;
  let stopped = false;
  const flatOut = (async () => {
    for (; !stopped; nearWrites++) await near.write(increment);
  })();
  const requests = [];
  while (requests.length < 200) {
    const startMs = performance.now();
    requests.push(far.write(increment).then(() => performance.now() - startMs));
    await systemClock.sleep(37);
  }
  const latenciesMs = (await Promise.all(requests)).sort((a, b) => a - b);
  stopped = true;
  await flatOut;
  console.log(`p99 of the far instance: ${Math.round(latenciesMs[197])} ms, beside ${nearWrites} commits`);
  assert.equal(await far.read(count), nearWrites + 200);
  assert.ok(far.status().conflicts > 0);
  await Promise.all([near.close(), far.close()]);
  nearKv.close();
  farKv.close();
});
