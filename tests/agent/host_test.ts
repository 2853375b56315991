import assert from "node:assert/strict";
import { findAccount } from "../../agent/runtime/isolation/account.ts";
import { FileJournal } from "../../agent/host/file_journal.ts";
import { LocalHost } from "../../agent/host/local_host.ts";
import { openProcessTable, psTable } from "../../agent/runtime/processes/process_table.ts";
import { until } from "../../harness/child.ts";
import { temporaryFolder } from "./folder.ts";
import { finish, openHost, textOf } from "./open_host.ts";

const table = openProcessTable();

Deno.test("arguments and variables arrive unchanged, and the token is in no file", async () => {
  await using node = await openHost();
  const words = [
    "it's",
    '"q"',
    "$HOME `id` $(id)",
    " a  b ",
    "",
    "你好",
    "\\n",
    "two\nlines",
    "*",
    "-n",
    "'; exit 9; '",
  ];
  const script = 'printf "%s|" "$@" "$TEXT" "$HEDDLE_TOKEN"; exit 7';
  const process = await node.start("c1", ["sh", "-c", script, "sh", ...words], { variables: { TEXT: words.join() } });
  assert.equal(await finish(process), 7);
  assert.equal(textOf(process), [...words, words.join(), "the-secret", ""].join("|"));
  assert.doesNotMatch(Deno.readTextFileSync(`${node.path}/containers/c1/launch.sh`), /the-secret/);
});

Deno.test("what cannot be put in a script is refused, and a missing program gives 127", async () => {
  await using node = await openHost();
  await assert.rejects(node.start("c1", ["true"], { variables: { "A=1; id; B": "" } }), /not a name for a variable/);
  await assert.rejects(node.start("c1", ["echo", "a\0b"]), /NUL/);
  await assert.rejects(node.start("../c1", ["true"]), /not a container's id/);
  await assert.rejects(node.start("c1", ["true"], { files: [{ id: "x", path: "../stdout" }] }), /leaves its folder/);
  const process = await node.start("c1", ["no-such-program"]);
  assert.equal(await finish(process), 127);
  assert.match(textOf(process, "stderr"), /no-such-program.*not found/);
});

Deno.test(
  "signals reach children that left the group or the session",
  { ignore: Deno.build.os !== "linux" },
  async () => {
    await using node = await openHost();
    const script = "env -i sleep 60 & echo $!; (setsid sleep 60 & echo $!); timeout 60 sleep 60 & echo $!";
    const [process, other] = [await node.start("c1", ["sh", "-c", script]), await node.start("c2", ["sleep", "60"])];
    assert.equal(await process.exited, 0);
    await until("three lines", () => /^(\d+\n){3}$/.test(textOf(process)));
    const pids = textOf(process).trim().split("\n").map(Number);
    assert.equal(pids.filter((pid) => table.get(pid)).length, 3);
    await until("the end", () => (process.signal("SIGKILL"), !process.remains()));
    assert.deepEqual(pids.filter((pid) => table.get(pid)), []);
    assert.ok(other.remains());
  },
);

Deno.test("an adopted process gives its real status, and a reused pid is left alone", async () => {
  await using node = await openHost();
  const process = await node.start("c1", ["sh", "-c", "trap 'exit 42' TERM; echo ready; while :; do sleep 1; done"]);
  await until("the trap", () => textOf(process));
  const identity = { ...JSON.parse(process.handle), mark: "HEDDLE_MARK=another" };

  const earlier = node.host.runtime.adopt("c0", JSON.stringify({ ...identity, started: identity.started - 1 }));
  const lastBoot = node.host.runtime.adopt("c0", JSON.stringify({ ...identity, boot: "another" }));
  assert.deepEqual([earlier.remains(), lastBoot.remains()], [false, false]);
  earlier.signal("SIGKILL");
  lastBoot.signal("SIGKILL");
  assert.deepEqual([await earlier.exited, await lastBoot.exited], [137, undefined]);

  const adopted = node.host.runtime.adopt("c1", process.handle);
  adopted.signal("SIGTERM");
  assert.equal(await finish(adopted), 42);
});

Deno.test("a command whose agent dies before releasing it never runs", async () => {
  await using node = await openHost();
  await node.prepare("c1", ["echo", "ran"]);
  const held = node.host.runtime.spawn("c1", {});
  await node.host.close();
  await held.exited;
  await using next = await openHost({ dataDirectory: node.path });
  const adopted = next.host.runtime.adopt("c1", held.handle);
  assert.equal(await finish(adopted), undefined);
  assert.equal(textOf(adopted), "");
  assert.equal(adopted.logs.stdout.extent().cut, undefined);
});

Deno.test("another user's container cannot read the agent's token", { ignore: Deno.uid() !== 0 }, async () => {
  const account = await findAccount("nobody");
  await using node = await openHost({ runAs: account });
  node.host.journal.putCredentials({ node: "n", key: "k", token: "node-token" });
  const script = "id -u; id -G; echo more >>in/file && cat in/file; cat ../../../credentials.json";
  const process = await node.start("c1", ["sh", "-c", script], { files: [{ id: "sent ", path: "in/file" }] });
  assert.equal(await finish(process), 1);
  assert.equal(textOf(process), `${account.uid}\n${account.gid}\nsent more\n`);
  assert.match(textOf(process, "stderr"), /Permission denied|No such file/);
  await node.host.runtime.clean("c1");
  Deno.writeTextFileSync(`${node.path}/containers/c1/work/roots`, "private");
  const [output] = await Array.fromAsync(node.host.outputs("c1", ["roots"]));
  assert.match(output.why, /not a file of the container's user/);
});

Deno.test("old folders are cleared, but not those in use or someone else's", async () => {
  await using node = await openHost({ keepWorkMs: 0 });
  for (const id of ["container_1", "container_2"]) {
    await finish(await node.sh(id, "mkdir -p a/b; chmod 500 a"));
  }
  Deno.mkdirSync(`${node.path}/containers/mine`);
  node.host.runtime.retire("container_1");
  node.host.retire("container_1");
  const left = () => Array.from(Deno.readDirSync(`${node.path}/containers`), ({ name }) => name).sort().join();
  await until("the clearing", async () => await node.host.checkUp() === "" && left() === "container_2,mine");
  Deno.chmodSync(`${node.path}/containers/container_2/work/a`, 0o700);
});

Deno.test("two agents cannot share a data directory", async () => {
  await using node = await openHost();
  await assert.rejects(LocalHost.open(node.settings), new RegExp(`the agent with pid ${Deno.pid} has it`));
});

Deno.test("the journal drops what a power cut emptied, and refuses other damage by name", () => {
  using folder = temporaryFolder();
  const journal = new FileJournal(folder.path);
  journal.restore();
  journal.put({ id: "c1", serial: 1 });
  Deno.writeTextFileSync(`${folder.path}/journal/c2.json`, "\0\0");
  assert.deepEqual(journal.entries().map(({ serial }) => serial), [1]);
  Deno.writeTextFileSync(`${folder.path}/journal/c3.json`, '{"format":2}');
  assert.throws(() => journal.entries(), /c3\.json: it has format 2/);
});

Deno.test("ps, which serves where there is no /proc, sees this process", () => {
  const ps = psTable();
  const self = ps.list().find(({ pid }) => pid === Deno.pid);
  assert.equal(self.parent, Deno.ppid);
  assert.equal(self.group, table.get(Deno.pid).group);
  assert.ok(self.residentKb > 1000 && self.started <= Date.now() + 2000);
});

Deno.test(
  "a daemon is known by its mark also while it starts another program",
  { ignore: Deno.build.os !== "linux" },
  async () => {
    const script = 'exec sh -c "$0" "$0"';
    const child = new Deno.Command("sh", { args: ["-c", script, script], env: { HEDDLE_MARK: "one" } }).spawn();
    const looks = Array.from({ length: 2000 }, () => table.hasVariable(child.pid, "HEDDLE_MARK=one"));
    const forAnother = table.hasVariable(child.pid, "HEDDLE_MARK=two");
    child.kill();
    await child.status;
    assert.deepEqual([looks.filter((found) => !found).length, forAnother], [0, false]);
  },
);
