import assert from "node:assert/strict";
import { startPool, until } from "../../harness/pool.ts";
import { logOf, outputsOf, submitScript } from "./results.ts";

const SAVES_ON_SIGTERM = "trap 'echo saved >model; echo bye; exit 143' TERM; echo ready; while :; do sleep 0.05; done";

Deno.test("outputs and last words are stored however a task ends", async (t) => {
  await using pool = await startPool({ serverArgs: ["--max-file", "40M"] });
  const { client } = pool;
  async function started(script, ask = {}) {
    const id = await submitScript(client, script, { outputs: ["model"], ...ask });
    await until("its first line", async () => (await logOf(client, id)).length > 0);
    return { id, container: (await client.containers(id))[0].id };
  }
  async function resultsOf({ id, container }) {
    const end = await until(
      "its end",
      async () => (await client.containers(id)).find((each) => each.id === container).end,
    );
    await client.kill(id);
    return [end.cause, String(await logOf(client, id, "stdout", container)), await outputsOf(client, id, container)];
  }
  const saved = (cause) => [cause, "ready\nbye\n", { model: "saved\n" }];

  await t.step("killed", async () => {
    const task = await started(SAVES_ON_SIGTERM);
    await client.kill(task.id);
    assert.deepEqual(await resultsOf(task), saved("killed"));
  });

  await t.step("out of memory", async () => {
    const hog = "echo early >model; echo ready; a=x; while [ ${#a} -lt 200000000 ]; do a=$a$a; done; sleep 600";
    assert.deepEqual(await resultsOf(await started(hog, { memoryMb: 128 })), [
      "out-of-memory",
      "ready\n",
      { model: "early\n" },
    ]);
  });

  await t.step("drained", async () => {
    const task = await started(SAVES_ON_SIGTERM);
    await client.nodes.drain("node-1", { timeoutMs: 0 });
    assert.deepEqual(await resultsOf(task), saved("node-lost"));
    await client.nodes.recommission("node-1");
  });

  await t.step("an output that is too large costs neither the others nor a rerun", async () => {
    const script = "head -c 42000000 /dev/zero >big; echo small >small; printf 'own words\\n' >&2";
    const id = await submitScript(client, script, { outputs: ["big", "missing", "small"], retries: 1 });
    assert.equal((await client.wait(id)).finalStatus, "FAILED");
    const [{ end }, ...reruns] = await client.containers(id);
    assert.deepEqual([end.cause, end.exitCode, end.lostOutputs, reruns], ["output-lost", 1, 1, []]);
    assert.match(end.diagnostics, /^Cannot store the output "big": .*limit/);
    assert.deepEqual(await outputsOf(client, id), { small: "small\n" });
    assert.match(
      String(await logOf(client, id, "stderr")),
      /^own words\nheddle: The output "missing" is left out.*\nheddle: Cannot store the output "big".*\n$/,
    );
  });

  await t.step("the agent leaves, and waits for a server that is restarting", async () => {
    const task = await started(`head -c 30000000 /dev/zero >data; ${SAVES_ON_SIGTERM}`, { outputs: ["model", "data"] });
    const agent = pool.agents.get("node-1");
    await pool.server.kill();
    agent.signal("SIGTERM");
    await agent.printed(/Storing the containers' logs and outputs before leaving/);
    await pool.startServer();
    assert.equal((await agent.result()).code, 0);
    const [cause, log, { model, data }] = await resultsOf(task);
    assert.deepEqual([cause, log, { model }], saved("node-lost"));
    assert.equal(data.length, 30_000_000);
    assert.equal((await client.nodes.get("node-1")).state, "SHUTDOWN");
  });
});
