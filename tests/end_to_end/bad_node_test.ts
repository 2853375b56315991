import assert from "node:assert/strict";
import { startPool, until } from "../../harness/pool.ts";
import { gatedTasks } from "./gated.ts";
import { outputsOf, submitScript } from "./results.ts";

Deno.test("a node whose data folder is deleted is out at once, costs no retry, and returns with the folder", async () => {
  await using pool = await startPool({ agents: [{ name: "bad" }] });
  const { client } = pool;
  const tasks = gatedTasks(pool);
  const command = ["sh", "-c", '"$@" && echo result >out || :', "sh", ...tasks.command];
  const running = await client.submit({ asks: [{ launch: { command, outputs: ["out"] } }] });
  await tasks.started(1);
  await pool.startAgent({ name: "good" });
  Deno.removeSync(pool.agentFolder("bad"), { recursive: true });
  tasks.finish(0);

  const array = await submitScript(client, "true", { count: 40, retries: 0 });
  for (const id of [array, running.id]) assert.equal((await client.wait(id)).finalStatus, "SUCCEEDED");
  const { state, healthReport } = await client.nodes.get("bad");
  assert.equal(state, "UNHEALTHY");
  assert.match(healthReport, /data folder .* is gone/);
  assert.deepEqual(await outputsOf(client, running.id), { out: "result\n" });
  const containers = [...await client.containers(array), ...await client.containers(running.id)];
  const failed = containers.filter(({ node }) => node === "bad");
  assert.ok(failed.length <= 5, "no more than it had been given");
  assert.ok(failed.some(({ end }) => end.cause === "node-failed"));
  assert.ok(containers.every(({ failures }) => failures === 0));

  Deno.mkdirSync(pool.agentFolder("bad"));
  await until("its return", async () => (await client.nodes.get("bad")).state === "RUNNING");
  await pool.agents.get("good").kill("SIGTERM");
  await pool.agents.get("bad").kill("SIGTERM");
  await pool.startAgent({ name: "bad", env: { HEDDLE_TOKEN: "" } });
});

Deno.test("a job's own failures stay its own, and leave the node in use", async () => {
  await using pool = await startPool();
  const { client } = pool;
  const archive = await client.upload("in", "no archive", { unpack: true });
  const launches = [{ command: ["no-such-program"] }, { command: ["true"], files: [archive] }];
  const ends = [];
  for (const launch of launches) {
    const { id } = await client.submit({ asks: [{ launch }] });
    await client.wait(id);
    ends.push(...(await client.containers(id)).map(({ end }) => `${end.cause} ${end.exitCode}`));
  }
  assert.deepEqual(ends, ["exited 127", "launch-failed -1000"]);
  assert.equal((await client.nodes.get("node-1")).state, "RUNNING");
});
