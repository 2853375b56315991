import assert from "node:assert/strict";
import { Pool, ROOT } from "../../harness/pool.ts";

/** Processes that have the folder in their arguments or their environment. */
async function processesIn(folder) {
  const { stdout } = await new Deno.Command("ps", { args: ["axeww"] }).output();
  return new TextDecoder().decode(stdout).split("\n").filter((line) => line.includes(folder));
}

function startDemo(sandbox, args) {
  const temporary = `${sandbox.folder}/tmp`;
  Deno.mkdirSync(temporary);
  const demo = sandbox.spawn(Deno.execPath(), args, { TMPDIR: temporary });
  async function assertNothingLeft() {
    assert.deepEqual(await processesIn(temporary), []);
    assert.deepEqual(Array.from(Deno.readDirSync(temporary)), []);
  }
  return { demo, temporary, assertNothingLeft };
}

Deno.test("the demo runs the word count on the example queues, prints it and leaves nothing behind", async () => {
  await using sandbox = new Pool();
  const { demo, temporary, assertNothingLeft } = startDemo(sandbox, ["task", "--config", `${ROOT}deno.json`, "demo"]);
  await demo.printed(/Submitted/);
  assert.notDeepEqual(await processesIn(temporary), []);
  const { code, stdout, stderr } = await demo.result();
  assert.equal(code, 0, stderr);
  for (const queue of ["dev.training", "dev.services", "test", "support", "default"]) {
    assert.ok(stdout.includes(`root.${queue} `), queue);
  }
  const input = `${ROOT}examples/word_count/input`;
  const texts = Array.from(Deno.readDirSync(input), ({ name }) => Deno.readTextFileSync(`${input}/${name}`));
  const words = texts.flatMap((text) => text.trim().split(/\s+/));
  assert.ok(stdout.includes(`${words.length} words in 3 files, ${new Set(words).size} of them different`), stdout);
  assert.ok(stdout.includes(` ${words.filter((word) => word === "the").length}  the\n`), stdout);
  await assertNothingLeft();
});

Deno.test("the demo leaves nothing behind when it is interrupted", async () => {
  await using sandbox = new Pool();
  const args = ["run", "-A", "--quiet", "--frozen", `${ROOT}examples/word_count/demo.ts`];
  const { demo, assertNothingLeft } = startDemo(sandbox, args);
  await demo.printed(/Submitted/);
  assert.equal((await demo.kill("SIGINT")).code, 1);
  await assertNothingLeft();
});
