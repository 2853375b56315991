import assert from "node:assert/strict";
import { isGone, startPool, until } from "../../harness/pool.ts";

const lines = (text) => text.trimEnd().split("\n").sort();

Deno.test("heddle run, on two agents", async (t) => {
  await using pool = await startPool({
    agents: [
      {
        args: ["--advertise", "first.test", "--gpus", "2"],
        env: { AGENTS_OWN: "private", CUDA_VISIBLE_DEVICES: "3,5,6" },
      },
      {
        args: ["--advertise", "second.test", "--gpus", "0", "--attribute", "disk=ssd"],
        env: { AGENTS_OWN: "private" },
      },
    ],
  });
  const { client, folder } = pool;
  const sh = (flags, script) => pool.heddle("run", ...flags, "--", "sh", "-c", script);

  await t.step("streams five outputs, in whole lines", async () => {
    const { code, stdout, stderr } = await sh(
      ["--count", "5"],
      'printf "task "; echo oops >&2; printf $HEDDLE_TASK_INDEX',
    );
    assert.deepEqual([code, lines(stdout)], [0, ["task 0", "task 1", "task 2", "task 3", "task 4"]]);
    assert.equal(stderr, "oops\n".repeat(5));
  });

  await t.step("passes on the status of the task that failed for good, after its retries", async () => {
    const script = "echo try; [ $HEDDLE_TASK_INDEX = 0 ] || exit 7";
    const { code, stdout, stderr } = await sh(["--count", "2", "--retries", "1", "--prefix"], script);
    assert.deepEqual([code, lines(stdout)], [7, ["[0] try", "[1] try", "[1] try"]]);
    assert.match(stderr, /Task 1 on node-\d exited with status 7/);
  });

  await t.step("leaves quotes, $, spaces and Chinese as they are", async () => {
    const words = [`it's "quoted"`, "$HOME $(id) `id`", "  two  spaces ", "", "你好，世界", "--count", "--", "a\\b\nc"];
    const { stdout } = await pool.heddle("run", "printf", "%s|", ...words);
    assert.equal(stdout, `${words.join("|")}|`);
  });

  await t.step("gives a task its variables and a token of its own, and nothing of the agent's", async () => {
    const { stdout } = await pool.heddle(
      "run",
      "--env",
      "GREETING=a=b 你好",
      "--env",
      "HEDDLE_TASK_INDEX=9",
      "--",
      "env",
    );
    assert.match(stdout, /^GREETING=a=b 你好$/m);
    assert.match(stdout, /^HEDDLE_TASK_INDEX=0$/m);
    assert.match(stdout, /^CUDA_VISIBLE_DEVICES=$/m);
    assert.ok(!stdout.includes("AGENTS_OWN") && !stdout.includes(pool.token));
    assert.match(stdout, /^HEDDLE_TOKEN=./m);
  });

  await t.step("sends a folder up and brings outputs back", async () => {
    Deno.mkdirSync(`${folder}/project/数据`, { recursive: true });
    Deno.writeTextFileSync(`${folder}/project/数据/in.txt`, "input ");
    const script = "#!/bin/sh\nmkdir out; echo $HEDDLE_TASK_INDEX | cat 数据/in.txt - >'out/结果 1.txt'";
    Deno.writeTextFileSync(`${folder}/project/go.sh`, script, { mode: 0o755 });
    const flags = ["--count", "2", "--send", "project", "--output", "out", "--output-dir", "back"];
    const { code, stderr } = await pool.heddle("run", ...flags, "--", "./go.sh");
    assert.equal(code, 0, stderr);
    for (const index of [0, 1]) {
      assert.equal(Deno.readTextFileSync(`${folder}/back/task-${index}/out/结果 1.txt`), `input ${index}\n`);
    }
  });

  await t.step("kills a task that exceeds its memory, and says so", async () => {
    const hog = "const kept = new Uint8Array(400e6).fill(1); setInterval(() => kept.at(0), 1000)";
    const { code, stderr } = await sh(["--memory-mb", "128"], `"$HEDDLE_DENO" eval '${hog}'; echo survived`);
    assert.equal(code, 137);
    assert.match(stderr, /exceeding its memory limit: it used \d+ MiB, and has 128 MiB/);
  });

  await t.step("gives each task GPUs that no other has", async () => {
    const script =
      `touch ${folder}/gpu$HEDDLE_TASK_INDEX; until [ -e ${folder}/gpu0 -a -e ${folder}/gpu1 ]; do sleep 0.05; done`;
    const { stdout } = await sh(["--count", "2", "--gpus", "1"], `${script}; echo $CUDA_VISIBLE_DEVICES`);
    assert.deepEqual(lines(stdout), ["3", "5"]);
  });

  await t.step("tells a gang's members their ranks and hosts", async () => {
    const flags = ["--count", "2", "--gang", "--tag", "ring", "--constraint", "NOTIN,NODE,ring"];
    const { stdout } = await sh(flags, "echo $HEDDLE_GANG_RANK $HEDDLE_NODE $HEDDLE_GANG_HOSTS");
    const members = lines(stdout).map((line) => line.split(" "));
    const hosts = members.map(([, node]) => node === "node-1" ? "first.test" : "second.test");
    assert.deepEqual(hosts.toSorted(), ["first.test", "second.test"]);
    assert.deepEqual(members.map(([rank, , peers]) => [rank, peers]), [["0", hosts.join()], ["1", hosts.join()]]);
  });

  await t.step("says why it waits", async () => {
    const run = pool.start(["run", "--constraint", "disk=tape", "--", "true"]);
    await run.printed(/application_\w+ is waiting\. \w/);
    assert.equal((await run.kill("SIGTERM")).code, 143);
  });

  await t.step("says once that waiting cannot help, and what would", async () => {
    const run = pool.start(["run", "--vcores", "64", "--", "true"]);
    await run.printed(/would start it: Add 1 node/);
    assert.equal((await run.kill("SIGTERM")).stderr.match(/Waiting/g).length, 1);
  });

  await t.step("says so when its priority is lowered, detached or not", async () => {
    const [followed, detached, allowed] = await Promise.all([
      sh(["--priority", "101"], "true"),
      sh(["--priority", "101", "--detach"], "true"),
      sh(["--priority", "100"], "true"),
    ]);
    for (const { stderr } of [followed, detached]) assert.match(stderr, /priority is 100: yarn.cluster.max-app/);
    assert.match(detached.stdout, /^application_\w+\n$/);
    assert.equal(allowed.stderr, "");
  });

  await t.step("points to sh -c when the program that is not found is a line for a shell", async () => {
    const [line, variable, plain] = await Promise.all([
      pool.heddle("run", "echo 'a b'"),
      pool.heddle("run", "A=1", "env"),
      pool.heddle("run", "no-such-program", "a b"),
    ]);
    assert.deepEqual([line.code, variable.code, plain.code], [127, 127, 127]);
    const [, advice] = line.stderr.match(/heddle run -- (sh -c .*)/);
    assert.equal((await pool.spawn("sh", ["-c", advice]).result()).stdout, "a b\n");
    assert.match(variable.stderr, /sh -c 'A=1 env'/);
    assert.doesNotMatch(plain.stderr, /sh -c/);
  });

  await t.step("Ctrl-C sends SIGTERM, then SIGKILL, and leaves no process", async () => {
    const script = "trap 'echo saving' TERM; echo $HEDDLE_CONTAINER_ID; while :; do sleep 60 & wait; done";
    const run = pool.start(["run", "--name", "stubborn", "--grace", "300ms", "--", "sh", "-c", script]);
    const [container] = await run.printed(/container_\w+/);
    const pids = pool.pidsOf(container);
    assert.ok(pids.length >= 2);
    const { code, stdout } = await run.kill("SIGINT");
    assert.deepEqual([code, stdout], [130, `${container}\nsaving\n`]);
    assert.equal((await client.applications({ search: "stubborn" }))[0].state, "KILLED");
    await until("its processes to be gone", () => pool.pidsOf(container).length === 0 && pids.every(isGone));
  });

  await t.step("--detach prints only the id, and the logs outlive the node", async () => {
    const { stdout } = await sh(["--detach", "--constraint", "disk=ssd"], "echo from $HEDDLE_NODE");
    assert.match(stdout, /^application_\d+_\d+\n$/);
    await client.wait(stdout.trim());
    await pool.agents.get("node-2").kill();
    const pieces = await Array.fromAsync(client.logs(stdout.trim()), ({ data }) => new TextDecoder().decode(data));
    assert.equal(pieces.join(""), "from node-2\n");
  });

  await t.step("refuses what it cannot run", async () => {
    const [queue, size, send, usage] = await Promise.all([
      sh(["--queue", "nowhere"], "true"),
      sh(["--memory-mb", "2000000000"], "true"),
      sh(["--send", "missing"], "true"),
      sh(["--output", "../up"], "true"),
    ]);
    assert.deepEqual([queue.code, size.code, send.code, usage.code], [1, 1, 1, 2]);
    assert.match(queue.stderr, /nowhere/);
    assert.match(size.stderr, /Invalid resource request/);
    assert.match(send.stderr, /Cannot send missing: it does not exist/);
  });
});
