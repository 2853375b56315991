import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { startPool, until } from "../../harness/pool.ts";
import { logOf } from "./results.ts";

const [TASKS, KILLS] = [300, 3];
/** Most print little. The others take a supervisor's spool round its ring. */
const linesOf = (index) => index % 10 === 0 ? 100_000 + index : index % 3;

Deno.test("short tasks that share supervisors run once each, with their own logs, through kills of the agent", async () => {
  await using pool = await startPool({ agents: [{ vcores: 3 }] });
  const { client } = pool;
  const record = `${pool.folder}/record`;
  const script = `i=$HEDDLE_TASK_INDEX; echo $i $PPID >>"$0"; echo $i >&2
    seq -f $i:%g $((i % 10 == 0 ? 100000 + i : i % 3))`;
  const launch = { command: ["sh", "-c", script, record] };
  const { id } = await client.submit({ asks: [{ count: TASKS, memoryMb: 128, launch }] });
  const starts = () => existsSync(record) ? Deno.readTextFileSync(record).trimEnd().split("\n") : [];
  for (let kill = 1; kill <= KILLS; kill++) {
    await until("more tasks to start", () => starts().length >= kill * TASKS / (KILLS + 2));
    await pool.agents.get("node-1").kill();
    await pool.startAgent({ name: "node-1", vcores: 3 });
  }

  assert.equal((await client.wait(id)).finalStatus, "SUCCEEDED");
  const ran = starts().map((line) => line.split(" ").map(Number));
  const everyIndex = Array.from({ length: TASKS }, (_, index) => index);
  assert.deepEqual(ran.map(([index]) => index).sort((a, b) => a - b), everyIndex);
  if (Deno.build.os === "linux") assert.ok(new Set(ran.map(([, runner]) => runner)).size < TASKS);
  for (const { id: container, index, end } of await client.containers(id)) {
    // One that was held when its agent died has not run.
    const lines = end.cause === "exited" ? linesOf(index) : 0;
    const expected = Array.from({ length: lines }, (_, line) => `${index}:${line + 1}\n`).join("");
    assert.ok(String(await logOf(client, id, "stdout", container)) === expected, `the output of task ${index}`);
    assert.equal(String(await logOf(client, id, "stderr", container)), end.cause === "exited" ? `${index}\n` : "");
  }
});
