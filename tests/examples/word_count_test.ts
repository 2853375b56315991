import assert from "node:assert/strict";
import { parseSettings } from "../../examples/word_count/job.ts";
import { fetchCounts, submitWordCount } from "../../examples/word_count/submit.ts";
import { ROOT, startPool, until } from "../../harness/pool.ts";

const TEXTS = {
  "licence.txt": Deno.readTextFileSync(`${ROOT}LICENSE`),
  "saved on Windows.txt": "\ufeffthe 资源 调度\r\n__proto__ constructor\tthe  资源 🚀\r\nno-line-end",
  "empty.txt": "",
};

function directCount() {
  const words = Object.values(TEXTS).flatMap((text) => text.split(/\s+/)).filter((word) => word !== "");
  return new Map(Array.from(Map.groupBy(words, (word) => word), ([word, all]) => [word, all.length]));
}

function writeInputs(folder) {
  return Object.entries(TEXTS).map(([name, text]) => {
    Deno.writeTextFileSync(`${folder}/${name}`, text);
    return `${folder}/${name}`;
  });
}

Deno.test("the word count equals a direct count on two agents, though a map and then the master are killed", async () => {
  // Neither node can hold both the master and a task of the other's size, or two tasks.
  await using pool = await startPool({ agents: [{ memoryMb: 1536 }, { memoryMb: 1536 }] });
  const { client, folder } = pool;
  // In place of Deno: it holds maps other than the first until the gate opens, so that each kill lands mid-job.
  const gated = `#!/bin/sh
case "$*" in *"map.ts "[1-9]*) echo held; until [ -e '${folder}/gate' ]; do sleep 0.05; done;; esac
exec "$HEDDLE_DENO" "$@"`;
  await Deno.writeTextFile(`${folder}/deno`, gated, { mode: 0o755 });
  const id = await submitWordCount(
    client,
    writeInputs(folder),
    parseSettings([
      `word-count.deno=${folder}/deno`,
      `mapreduce.input.fileinputformat.split.maxsize=${Math.ceil(TEXTS["licence.txt"].length / 2)}`,
      "mapreduce.reduce.memory.mb=896",
    ]),
  );
  const logs = client.logs(id, { follow: true });
  let printed = "";
  async function untilPrinted(pattern) {
    while (!pattern.test(printed)) printed += new TextDecoder().decode((await logs.next()).value.data);
  }
  async function kill(master) {
    const pids = await until("a process to kill", async () => {
      const running = (await client.containers(id, { live: true })).find((one) => one.master === master);
      return running && pool.pidsOf(running.id).length > 1 && pool.pidsOf(running.id);
    });
    // The first is the agent's supervising shell, which lives to tell how the process ended.
    for (const pid of pids.sort((a, b) => a - b).slice(1)) {
      try {
        Deno.kill(pid, "SIGKILL");
      } catch {
        // One of the gate's own short sleeps has ended.
      }
    }
  }
  await untilPrinted(/map 0 is done/);
  await kill(false);
  await untilPrinted(/map \d on node-\d: exited, status 137/);
  await kill(true);
  await until("the second master", async () => (await client.application(id)).attempts.length === 2);
  await Deno.writeTextFile(`${folder}/gate`, "");

  assert.deepEqual(await fetchCounts(client, await client.wait(id)), directCount());
  for await (const { data } of logs) printed += new TextDecoder().decode(data);
  assert.equal(printed.match(/map 0 is done/g).length, 1, "finished work is not repeated");
  const succeeded = (await client.containers(id)).filter(({ master, end }) => !master && end.exitCode === 0);
  assert.deepEqual(new Set(succeeded.map(({ node }) => node)), new Set(["node-1", "node-2"]));
  assert.deepEqual(
    succeeded.map(({ ask, size }) => `${ask} ${size.memoryMb}`),
    ["map 1024", "map 1024", "map 1024", "reduce 896", "reduce 896"],
  );
});

Deno.test("the word count's command prints every count, and says why a job cannot run", async () => {
  await using pool = await startPool();
  const run = (...args) =>
    pool.spawn(Deno.execPath(), ["run", "-A", "--quiet", "--frozen", `${ROOT}examples/word_count/main.ts`, ...args])
      .result();
  const [, input] = writeInputs(pool.folder);
  const { code, stdout, stderr } = await run("-D", "mapreduce.job.reduces=1", input);
  assert.equal(code, 0, stderr);
  assert.equal(stdout, "__proto__\t1\nconstructor\t1\nno-line-end\t1\nthe\t2\n调度\t1\n资源\t2\n🚀\t1\n");

  const oversized = await run("-D", "mapreduce.map.memory.mb=999999999", input);
  assert.equal(oversized.code, 1);
  assert.match(oversized.stderr, /Invalid resource request/);
  assert.throws(() => parseSettings(["mapreduce.map.memory=1"]), /Cannot set mapreduce.map.memory: the settings are/);
  assert.throws(() => parseSettings(["mapreduce.job.reduces=0"]), /above 0/);
});
