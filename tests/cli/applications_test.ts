import assert from "node:assert/strict";
import { Task } from "../../sdk/mod.ts";
import { stage } from "../sdk/stage.ts";
import { shell, TWO_QUEUES } from "./shell.ts";

const job = (name, count = 1) => ({ name, asks: [{ id: "task", count, launch: { command: ["echo", "a b"] } }] });
const bytes = (text) => new TextEncoder().encode(text);

Deno.test("applications are listed, inspected, moved, raised and killed, by id or by number", async () => {
  await using pool = await stage({ config: TWO_QUEUES });
  const heddle = shell(pool.connection);
  assert.equal(await heddle.text("apps"), "No applications.\n");
  const first = await pool.client.submit(job("训练\x1b[2J\nforged"));
  const second = await pool.client.submit(job("nightly", 2));

  const lines = (await heddle.text("apps")).trimEnd().split("\n");
  assert.equal(lines.length, 3);
  assert.match(lines[2], /_0001 {2}训练\\u001b\[2J\\nforged {2}admin {2}root.default/);
  assert.deepEqual((await heddle.json("apps", "--search", "NIGHT")).map(({ id }) => id), [second.id]);
  assert.match((await heddle("apps", "--limit", "1")).stderr, /raise --limit/);
  assert.match(await heddle.text("inspect", "2"), /echo 'a b'[^]*task:1 +n1/);

  assert.equal(await heddle.text("move", "1", "batch"), `${first.id} is in root.batch.\n`);
  assert.equal((await heddle.json("priority", first.id, "3")).priority, 3);
  await heddle.fails(1, /nowhere/, "move", "1", "nowhere");

  const { containers: [container] } = await heddle.json("inspect", "2");
  assert.equal(await heddle.text("kill", container.id), `Killed ${container.id}.\n`);
  await heddle.fails(1, /_0099/, "kill", "99", "1", "--reason", "wrong input");
  await heddle.fails(1, /^$/, "wait", "1");
  assert.match((await heddle.json("inspect", "1")).application.diagnostics, /wrong input/);
  assert.deepEqual((await heddle.json("apps", "--state", "Active")).map(({ id }) => id), [second.id]);
  assert.match(await heddle.text("audit"), new RegExp(`admin +application.kill +${first.id} +wrong input`));
});

Deno.test("logs keep tasks' lines apart, outputs come down, and wait gives the task's status", async () => {
  await using pool = await stage();
  const heddle = shell(pool.connection);
  await pool.client.submit(job("two", 2));
  const [one, other] = (await pool.node.start(2)).sort((a, b) => a.index - b.index);
  const chinese = bytes("完成\n");
  await pool.node.log(one, "stdout", 0, chinese.subarray(0, 4));
  await pool.node.log(other, "stdout", 0, bytes("other\n"));
  await pool.node.log(other, "stderr", 0, bytes("warning\n"));
  const following = heddle("logs", "1", "--follow", "--prefix");
  await pool.node.log(one, "stdout", 4, chinese.subarray(4));
  await new Task({ ...pool.connection, container: one.id }).save("out/result.txt", "42");
  await pool.node.end(one);
  await pool.node.end(other, 7);

  assert.deepEqual(await following, { code: 0, stdout: "[1] other\n[0] 完成\n", stderr: "[1] warning\n" });
  const pieces = (await heddle.text("logs", one.id, "--json")).trimEnd().split("\n").map((line) => JSON.parse(line));
  assert.equal(pieces.map(({ text }) => text).join(""), "完成\n");
  assert.equal((await heddle("wait", "1")).code, 7);

  assert.match(await heddle.text("outputs", "1"), /task:0 +2 +out\/result.txt/);
  const folder = await Deno.makeTempDir();
  await heddle.text("outputs", "1", "--to", folder);
  assert.equal(await Deno.readTextFile(`${folder}/${one.id}/out/result.txt`), "42");
  await Deno.remove(folder, { recursive: true });
});

Deno.test("a job's name, which every user sees, gives none of its arguments away", async () => {
  await using pool = await stage();
  const heddle = shell(pool.connection);
  await heddle.text("run", "--detach", "--", "./fetch.sh", "--password", "secret");
  await heddle.text("run", "--detach", "--", "psql --password secret");
  assert.deepEqual((await heddle.json("apps")).map(({ name }) => name), ["psql", "./fetch.sh"]);
});
