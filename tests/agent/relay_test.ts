import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { findAccount } from "../../agent/runtime/isolation/account.ts";
import { SUPERVISOR } from "../../agent/runtime/supervisor/supervisor_script.ts";
import { until } from "../../harness/child.ts";
import { finish, held, openHost, textOf } from "./open_host.ts";

const MIB = 1024 * 1024;
const LINUX = { ignore: Deno.build.os !== "linux" };
const REOPENING = `echo one >&2; echo FATAL >/dev/stderr; echo two >&2
  echo a; echo b >/dev/stdout; echo c | tee /dev/stderr; [ -p /dev/stdout ] && [ -p /dev/stderr ]`;

/** Reads and discards, as the shipper does, until `done` settles and nothing is left. */
async function consume(spool, done: Promise<unknown>, offset = spool.extent().start): Promise<Buffer> {
  const pieces = [];
  let over = false;
  done.finally(() => over = true);
  await until("the stream's end", () => {
    for (let piece; (piece = spool.read(offset, MIB)).length > 0;) {
      pieces.push(piece);
      offset += piece.length;
      spool.discardBefore(offset);
    }
    return over;
  });
  assert.equal(spool.extent().end, offset);
  assert.equal(spool.extent().cut, undefined);
  return Buffer.concat(pieces);
}

const bytesOnDisk = (folder) =>
  Array.from(Deno.readDirSync(folder)).filter(({ name }) => name.startsWith("stdout"))
    .reduce((sum, { name }) => sum + Deno.statSync(`${folder}/${name}`).size, 0);

for (const user of ["its own user", "nobody"]) {
  Deno.test(`as ${user}, a task's streams are pipes that it can open again`, {
    ignore: user === "nobody" && Deno.uid() !== 0,
  }, async () => {
    await using node = await openHost({ runAs: user === "nobody" ? await findAccount(user) : undefined });
    const process = await node.sh("c1", REOPENING);
    assert.equal(await finish(process), 0);
    assert.deepEqual([textOf(process), textOf(process, "stderr")], ["a\nb\nc\n", "one\nFATAL\ntwo\nc\n"]);

    const flood = await node.sh("c2", "head -c 9000000 /dev/zero >&2");
    assert.equal((await consume(flood.logs.stderr, finish(flood))).length, 9e6);
  });
}

Deno.test("bytes show without a newline, and the last before SIGKILL are kept", async () => {
  await using node = await openHost();
  const process = await node.sh("c1", "printf '10%%\\r'; until [ -e go ]; do sleep 0.02; done; exec yes");
  await until("the progress", () => textOf(process) === "10%\r");
  Deno.writeTextFileSync(`${node.path}/containers/c1/work/go`, "");
  await until(
    "a blocked writer",
    () => process.logs.stdout.extent().full && process.supervisor.family.members().every((each) => each.asleep),
  );
  const copied = process.logs.stdout.extent().end;
  process.signal("SIGKILL");
  assert.equal(await process.exited, 137);
  const all = await consume(process.logs.stdout, finish(process));
  assert.ok(all.length > copied, "what was in the pipe arrives too");
  assert.ok(String(all) === "10%\r" + "y\n".repeat((all.length - 4) / 2));
});

Deno.test("without a reader the copy is bounded and the task blocks; a later agent gets every byte", async () => {
  await using node = await openHost();
  const data = randomBytes(20 * MIB + 17);
  Deno.writeFileSync(`${node.path}/data`, data);
  const first = await node.sh("c1", `cat ${node.path}/data`);
  const spool = first.logs.stdout;
  const pieces = [];
  for (let round = 0; round < 2; round++) {
    await until(
      "a full spool",
      () => spool.extent().full && first.supervisor.family.members().every((each) => each.asleep),
    );
    assert.ok(first.remains());
    assert.ok(bytesOnDisk(`${node.path}/containers/c1`) <= 4 * MIB + 100);
    const { start, end } = spool.extent();
    assert.equal(spool.read(start, end - start).length, end - start, "one read spans segments, so that calls are full");
    pieces.push({ start, bytes: held(spool) });
    spool.discardBefore(end);
  }
  const adopted = node.host.runtime.adopt("c1", first.handle);
  const { start } = adopted.logs.stdout.extent();
  assert.ok(start > pieces[1].start, "what was discarded is not read again");
  pieces.push({ start, bytes: await consume(adopted.logs.stdout, finish(adopted)) });
  const whole = Buffer.alloc(data.length);
  for (const { start, bytes } of pieces) bytes.copy(whole, start);
  assert.ok(whole.equals(data));
});

Deno.test("many small writes arrive in order, and do not fill the spool early", async () => {
  await using node = await openHost();
  const process = await node.sh("c1", "i=0; while [ $i -lt 30000 ]; do echo $i; i=$((i + 1)); done");
  assert.equal(await finish(process), 0);
  assert.ok(textOf(process) === Array.from({ length: 30000 }, (_, index) => `${index}\n`).join(""));
});

Deno.test("a task's signals to its own group cost no output, and it can be interrupted as usual", async () => {
  await using node = await openHost();
  const script = "trap : TERM HUP USR1 INT; for s in TERM HUP USR1 INT; do echo $s; sleep 0.05; kill -$s 0; done";
  const process = await node.sh("c1", `${script}; yes | head -n 1; trap - INT; kill -INT $$`);
  assert.equal(await finish(process), 130);
  assert.equal(textOf(process), "TERM\nHUP\nUSR1\nINT\ny\n");
  assert.equal(textOf(process, "stderr"), "");
  assert.deepEqual(process.logs.stdout.extent(), { start: 0, end: 20, full: false });
});

Deno.test("SIGTERM right after the start reaches the command", async () => {
  await using node = await openHost();
  const process = await node.start("c1", ["sleep", "600"]);
  process.signal("SIGTERM");
  assert.equal(await finish(process), 143);
});

for (const [kind, daemon] of [["quiet", "sleep 600"], ["flooding", "yes"]]) {
  Deno.test(`a ${kind} daemon that has slipped away with the pipes does not hold the end up`, LINUX, async () => {
    await using node = await openHost();
    const slip = `(env -i setsid sh -c 'echo $$ >pid; until [ -e go ]; do sleep 0.02; done; exec ${daemon}' &)`;
    const process = await node.sh("c1", `${slip}; until [ -s pid ]; do sleep 0.02; done; echo last`);
    await process.exited;
    const pid = Number(Deno.readTextFileSync(`${node.path}/containers/c1/work/pid`));
    Deno.writeTextFileSync(`${node.path}/containers/c1/work/go`, "");
    try {
      assert.ok(!process.remains());
      let drained = false;
      process.drain().then(() => drained = true);
      await until("the first line", () => process.logs.stdout.extent().end >= 5);
      assert.equal(String(Buffer.from(process.logs.stdout.read(0, 5))), "last\n");
      await until("the end", () => (process.logs.stdout.discardBefore(process.logs.stdout.extent().end), drained));
      assert.deepEqual(process.supervisor.family.members(), []);
      assert.equal(node.host.runtime.adopt("c1", process.handle).logs.stdout.extent().cut, undefined);
    } finally {
      if (kind === "quiet") Deno.kill(pid, "SIGKILL");
    }
  });
}

Deno.test("a write that the disk refuses cuts the stream, with the cause, and is the node's fault", LINUX, async () => {
  await using node = await openHost();
  await node.prepare("c1", ["sh", "-c", "echo lost; echo kept >&2"]);
  Deno.removeSync(`${node.path}/containers/c1/stdout`);
  Deno.symlinkSync("/dev/full", `${node.path}/containers/c1/stdout`);
  const process = node.host.runtime.spawn("c1", {});
  process.release();
  assert.equal(await finish(process), 0);
  assert.match(await process.faulted, /No space left on device/);
  assert.match(process.logs.stdout.extent().cut, /could not keep it \(No space left on device\)/);
  assert.equal(textOf(process, "stderr"), "kept\n");
});

Deno.test("a relay that is killed leaves word of a cut", async () => {
  await using node = await openHost();
  const process = await node.sh("c1", "kill -KILL 0");
  assert.equal(await finish(process), 137);
  assert.match(process.logs.stdout.extent().cut, /was killed/);
});

Deno.test("a dd that counts no bytes, as POSIX allows, will do", async () => {
  await using node = await openHost();
  const dd = `#!/bin/sh\nexec 3>&1; PATH='${Deno.env.get("PATH")}'; dd "$@" 2>&1 >&3 | grep records >&2`;
  Deno.writeTextFileSync(`${node.path}/dd`, dd, { mode: 0o755 });
  await node.prepare("c1", ["true"]);
  const env = { PATH: `${node.path}:${Deno.env.get("PATH")}` };
  const args = ["-c", SUPERVISOR, "supervisor", "", "head", "-c", "1500000", "/dev/zero"];
  await new Deno.Command("/bin/sh", { args, env, clearEnv: true, cwd: `${node.path}/containers/c1` }).output();
  const { logs } = node.host.runtime.adopt("c1", JSON.stringify({ pid: 1, started: -1, boot: "", relayed: true }));
  assert.ok(held(logs.stdout).equals(Buffer.alloc(1_500_000)));
});
