/** What tasks print arrives whole, through real pipes and files. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { shellWord } from "../../cli/text.ts";
import { HEDDLE, startPool, until } from "../../harness/pool.ts";

const heddle = [Deno.execPath(), ...HEDDLE].map(shellWord).join(" ");

async function sha256(path) {
  const hash = createHash("sha256");
  for await (const chunk of (await Deno.open(path)).readable) hash.update(chunk);
  return hash.digest("hex");
}

Deno.test("tasks' output", async (t) => {
  await using pool = await startPool({ agents: [{ vcores: 8, memoryMb: 8192 }] });
  const { client, folder } = pool;
  const sh = (script) => pool.spawn("sh", ["-c", script]);

  await t.step("150 MB of binary output reach a file exactly, from run and from logs", async () => {
    const task = `head -c 150000000 /dev/urandom | tee ${folder}/written`;
    const script = `${heddle} run -- sh -c '${task}' > followed && ${heddle} logs 1 > read`;
    assert.deepEqual(await sh(script).result(180_000), { code: 0, stdout: "", stderr: "" });
    const [written, ...copies] = await Promise.all(
      ["written", "followed", "read"].map((name) => sha256(`${folder}/${name}`)),
    );
    assert.deepEqual([Deno.statSync(`${folder}/written`).size, ...copies], [150e6, written, written]);
  });

  await t.step("100 tasks of 1 MB lose no line to a reader that starts after they have ended", async () => {
    const task = 'seq -f "$(printf %03d $HEDDLE_TASK_INDEX) %095.0f" 10000';
    const reading = sh(`{ ${heddle} run --name many --count 100 -- sh -c ${shellWord(task)}; echo $? > status; } |
      { until [ -e awake ]; do sleep 0.1; done; cat > lines; }`);
    const { id } = await until("the job", async () => (await client.applications({ search: "many" }))[0]);
    await client.wait(id);
    Deno.writeTextFileSync(`${folder}/awake`, "");
    const { stderr } = await reading.result(180_000);
    assert.equal(Deno.readTextFileSync(`${folder}/status`), "0\n", stderr);
    const text = Deno.readTextFileSync(`${folder}/lines`);
    assert.equal(text.length, 100e6);
    const counts = Array(100).fill(0);
    for (let at = 0; at < text.length; at += 100) {
      const expected = `${String(++counts[Number(text.slice(at, at + 3))]).padStart(95, "0")}\n`;
      if (!text.startsWith(expected, at + 4)) assert.fail(`At byte ${at}: ${text.slice(at, at + 100)}`);
    }
    assert.deepEqual(counts, Array(100).fill(10_000));
  });

  await t.step("two tasks' progress bars show while they run, in run and in logs --follow", async () => {
    const task = `printf '\\r%s at 10%%' $HEDDLE_TASK_INDEX; until [ -e ${folder}/seen ]; do sleep 0.05; done`;
    const run = pool.start(["run", "--name", "bars", "--count", "2", "--", "sh", "-c", task]);
    const { id } = await until("the job", async () => (await client.applications({ search: "bars" }))[0]);
    const logs = pool.start(["logs", id, "--follow"]);
    for (const follower of [run, logs]) {
      for (const index of [0, 1]) await follower.printed(new RegExp(`\r${index} at 10%`));
    }
    Deno.writeTextFileSync(`${folder}/seen`, "");
    assert.deepEqual([(await run.result()).code, (await logs.result()).code], [0, 0]);
  });

  await t.step({
    name: "a full disk fails the command",
    ignore: Deno.build.os !== "linux",
    async fn() {
      for (const command of ["run -- echo result", "logs 1"]) {
        const { code, stderr } = await sh(`${heddle} ${command} > /dev/full`).result();
        assert.equal(code, 1, command);
        assert.match(stderr, /Cannot write to standard output/);
      }
    },
  });

  await t.step("a signal is heard while the reader sleeps", async () => {
    const script = `mkfifo asleep; exec ${heddle} run --name unread -- sh -c 'seq 500000; sleep 600' 1<>asleep`;
    const run = sh(script);
    const { id } = await until("the job", async () => (await client.applications({ search: "unread" }))[0]);
    for await (const { offset, data } of client.logs(id, { follow: true })) if (offset + data.length > 3e6) break;
    run.signal("SIGINT");
    assert.equal((await client.wait(id, { signal: AbortSignal.timeout(60_000) })).state, "KILLED");
    assert.equal((await run.kill("SIGINT")).code, 130);
  });

  await t.step("a reader that leaves ends the job, whose outputs still come back", async () => {
    const task = "echo kept > note; while :; do echo more; sleep 0.05; done";
    const { stdout } = await sh(`${heddle} run --output note -- sh -c '${task}' 2>&1 | head -n 1`).result();
    assert.deepEqual([stdout, Deno.readTextFileSync(`${folder}/note`)], ["more\n", "kept\n"]);
  });
});
