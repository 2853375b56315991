/** With `--full`, 1,000 tasks through 30 kills; without it, a short form. */
import assert from "node:assert/strict";
import { openKv, Store } from "../../../server/store/mod.ts";
import { Pool, until } from "../../../harness/pool.ts";
import { denokvOf, freePort, KV_ACCESS } from "../../../harness/denokv.ts";
import { startProxy } from "./proxy.ts";

const [TASKS, KILLS] = Deno.args.includes("--full") ? [1000, 30] : [120, 7];
const PATIENCE_MS = 180_000;

Deno.test(`three servers on denokv run ${TASKS} tasks once each through ${KILLS} kills`, async () => {
  const ports = [freePort(), freePort(), freePort()];
  await using proxy = startProxy(ports.map((port) => `http://127.0.0.1:${port}`));
  await using pool = new Pool();
  pool.url = proxy.url;
  const denokv = denokvOf(pool);

  const server = (index) => async () => {
    const flags = ["--port", String(ports[index]), "--kv", denokv.url, "--data", `${pool.folder}/server-${index}`];
    const child = pool.start(["serve", ...flags], { ...KV_ACCESS, HEDDLE_ADMIN_TOKEN: pool.token });
    await child.printed(/is ready/);
    return child;
  };
  const agent = (index) => () => pool.startAgent({ name: `node-${index}`, vcores: 3 });
  const starters = [denokv.start, server(0), agent(0), server(1), agent(1), server(2), agent(2)];
  const running = [await denokv.start(), ...await Promise.all(starters.slice(1).map((start) => start()))];

  const record = `${pool.folder}/starts`;
  Deno.writeTextFileSync(record, "");
  const starts = () => Deno.readTextFileSync(record).split("\n").slice(0, -1).map(Number);
  const script = 'echo $HEDDLE_TASK_INDEX >>"$0"; sleep 0.$((HEDDLE_TASK_INDEX % 4)); echo $HEDDLE_TASK_INDEX';
  const run = pool.start(["run", "--count", String(TASKS), "--memory-mb", "128", "--", "sh", "-c", script, record]);

  // Each kill waits for its share of the tasks, so all of them fall within the job; restarts overlap with later kills.
  const restarts = running.map((child) => Promise.resolve(child));
  for (let kill = 0; kill < KILLS; kill++) {
    await until("more tasks to start", () => starts().length >= (kill + 1) * TASKS / (KILLS + 2), PATIENCE_MS);
    const victim = (kill + 1) % starters.length;
    const { code } = await (await restarts[victim]).kill();
    assert.equal(code, 137, "it had ended by itself");
    restarts[victim] = starters[victim]();
  }
  await Promise.all(restarts);

  const { code, stdout, stderr } = await run.result(PATIENCE_MS);
  const everyIndex = Array.from({ length: TASKS }, (_, index) => index);
  assert.equal(code, 0, stderr);
  assert.deepEqual(starts().sort((a, b) => a - b), everyIndex);
  assert.deepEqual(stdout.trim().split("\n").map(Number).sort((a, b) => a - b), everyIndex);
  assert.ok(proxy.answered.every((count) => count > 0));

  Deno.env.set("DENO_KV_ACCESS_TOKEN", KV_ACCESS.DENO_KV_ACCESS_TOKEN);
  const kv = await openKv(denokv.url);
  const store = await Store.open({ kv });
  try {
    assert.deepEqual(await store.read((engine) => engine.audit()), []);
    assert.deepEqual(
      await store.read((engine) => engine.nodes.list().map(({ id }) => engine.nodes.report(id).containers)),
      [0, 0, 0],
    );
  } finally {
    await store.close();
    kv.close();
  }
});
