import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { isGone, startPool, until } from "../../harness/pool.ts";
import { gatedTasks } from "./gated.ts";
import { logOf, submitScript } from "./results.ts";

const outputOf = (count) =>
  Array.from({ length: count }, (_, index) => [`began ${index}`, `done ${index}`]).flat().sort();
const lines = (text) => text.trimEnd().split("\n").sort();

Deno.test("after kill -9 of the server in mid-job, the job finishes and no task has run twice", async () => {
  await using pool = await startPool({ agents: [{ vcores: 3 }] });
  const tasks = gatedTasks(pool);
  const run = pool.start(["run", "--count", "6", "--", ...tasks.command]);
  const [first] = await tasks.started(3);
  await run.printed(/began/);

  await pool.server.kill();
  tasks.finish(first.index);
  await until("a task to end while the server is away", () => isGone(first.pid));
  await pool.startServer();
  for (let index = 0; index < 6; index++) tasks.finish(index);

  const { code, stdout, stderr } = await run.result();
  assert.equal(code, 0, stderr);
  assert.deepEqual(tasks.starts().map(({ index }) => index), [0, 1, 2, 3, 4, 5]);
  assert.deepEqual(lines(stdout), outputOf(6));
});

Deno.test("a killed agent's successor adopts its containers, and each exit status is reported once", async () => {
  await using pool = await startPool();
  const { client } = pool;
  const tasks = gatedTasks(pool);
  const { id } = await client.submit({ asks: [{ count: 4, launch: { command: tasks.command } }] });
  const starts = await tasks.started(4);

  await pool.agents.get("node-1").kill();
  tasks.finish(0, 3);
  tasks.finish(1, 0);
  await until("two tasks to end while the agent is away", () => isGone(starts[0].pid) && isGone(starts[1].pid));
  // It needs no token but the one that it has saved.
  await (await pool.startAgent({ name: "node-1", env: { HEDDLE_TOKEN: "" } })).kill();
  await pool.startAgent({ name: "node-1" });
  tasks.finish(2, 42);
  tasks.finish(3, 0);

  const { containers: counts } = await client.wait(id);
  assert.deepEqual([counts.succeeded, counts.failed], [2, 2]);
  const containers = (await client.containers(id)).sort((a, b) => a.index - b.index);
  assert.deepEqual(containers.map(({ end }) => `${end.cause} ${end.exitCode}`), [
    "exited 3",
    "exited 0",
    "exited 42",
    "exited 0",
  ]);
  assert.deepEqual(tasks.starts(), starts);
  const logs = await Array.fromAsync(client.logs(id), ({ data }) => new TextDecoder().decode(data));
  assert.deepEqual(lines(logs.join("")), outputOf(4));
  await until(
    "an empty journal",
    () => Array.from(Deno.readDirSync(`${pool.agentFolder("node-1")}/journal`)).length === 0,
  );
});

Deno.test("a lost node's task runs again without a retry, and its agent kills the first copy on its return", async () => {
  await using pool = await startPool();
  const { client } = pool;
  const tasks = gatedTasks(pool);
  const { id } = await client.submit({ asks: [{ launch: { command: tasks.command } }] });
  const [first] = await tasks.started(1);
  await pool.agents.get("node-1").kill();
  await client.nodes.remove("node-1");

  await pool.startAgent({ name: "node-1" });
  assert.ok(isGone(first.pid));
  await tasks.started(2);
  tasks.finish(0);
  assert.equal((await client.wait(id)).finalStatus, "SUCCEEDED");
});

Deno.test("a log arrives byte for byte through kills of the agent and of the server while it flows", async () => {
  await using pool = await startPool();
  const { client } = pool;
  const data = randomBytes(10_000_000);
  Deno.writeFileSync(`${pool.folder}/data`, data);
  // Each round is more than the node keeps, so the task is blocked while its agent or the server is away.
  const round =
    `until [ -e ${pool.folder}/go.$round ]; do sleep 0.02; done; cat ${pool.folder}/data; echo $round >/dev/stderr`;
  const id = await submitScript(client, `echo 0 >&2; for round in 1 2 3 4; do ${round}; done`);
  for (const round of [1, 2, 3, 4]) {
    await until("the round before", async () => String(await logOf(client, id, "stderr")).endsWith(`${round - 1}\n`));
    Deno.writeTextFileSync(`${pool.folder}/go.${round}`, "");
    await until("bytes in flight", async () => {
      const [last] = (await Array.fromAsync(client.logs(id, { stream: "stdout" }))).slice(-1);
      return last && last.offset + last.data.length > (round - 1) * data.length;
    });
    await (round === 2 ? pool.server : pool.agents.get("node-1")).kill();
    await (round === 2 ? pool.startServer() : pool.startAgent({ name: "node-1" }));
  }
  assert.equal((await client.wait(id)).finalStatus, "SUCCEEDED");
  assert.equal(String(await logOf(client, id, "stderr")), "0\n1\n2\n3\n4\n");
  assert.ok((await logOf(client, id)).equals(Buffer.concat([data, data, data, data])));
});
