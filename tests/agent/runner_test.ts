import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { findAccount } from "../../agent/runtime/isolation/account.ts";
import { openProcessTable } from "../../agent/runtime/processes/process_table.ts";
import { RunStatus } from "../../agent/runtime/supervisor/run_status.ts";
import { Runner } from "../../agent/runtime/supervisor/runner.ts";
import { until } from "../../harness/child.ts";
import { isGone } from "../../harness/pool.ts";
import { temporaryFolder } from "./folder.ts";
import { finish, NEVER, openHost, textOf } from "./open_host.ts";

const LINUX = { ignore: Deno.build.os !== "linux" };
const ROOT = { ignore: LINUX.ignore || Deno.uid() !== 0 };
const supervisorOf = (process) => process.manner.pid;

/** Takes a container through all that the agent does, until the server has its end. */
async function run(node, id, script, options?) {
  const process = await node.sh(id, script, options);
  const code = await finish(process);
  await node.host.runtime.clean(id);
  const result = { id, code, stdout: textOf(process), stderr: textOf(process, "stderr"), ...process.consumption() };
  node.host.runtime.retire(id);
  node.host.retire(id);
  return { ...result, supervisor: supervisorOf(process), kept: process.leavesSupervisor };
}

let serial = 0;
const nextId = () => `container_${++serial}`;

/** A busy machine may make the agent give a supervisor up, which is always allowed. So it is tried until one is shared. */
function sharing(first, second) {
  return until("a shared supervisor", async () => {
    const pair = [await first(nextId()), await second(nextId())];
    return pair[0].supervisor === pair[1].supervisor && pair;
  });
}

for (const user of ["its own user", "nobody"]) {
  const needs = user === "nobody" ? ROOT : LINUX;
  const open = async (more?) => openHost({ runAs: user === "nobody" ? await findAccount(user) : undefined, ...more });

  Deno.test(`as ${user}, tasks that share a supervisor share nothing else`, needs, async () => {
    await using node = await open();
    const changing = "echo one; echo ONE >&2; echo made >file; umask 777; ulimit -n 20; cd /; exit 3";
    const looking = 'echo "two $ONLY_FIRST $(ls) $(umask) $(ulimit -n)"; [ "$PWD" = "$HEDDLE_WORK_DIR" ] && pwd >&2';
    const alone = await run(node, nextId(), looking, { application: "another" });
    const [first, second] = await sharing(
      (id) => run(node, id, changing, { variables: { ONLY_FIRST: "x" } }),
      (id) => run(node, id, looking),
    );
    assert.deepEqual([first.code, first.stdout, first.stderr], [3, "one\n", "ONE\n"]);
    const work = `${node.path}/containers/${second.id}/work`;
    assert.deepEqual([second.code, second.stdout, second.stderr], [0, alone.stdout, `${work}\n`]);
    assert.equal(Deno.readTextFileSync(`${node.path}/containers/${first.id}/work/file`), "made\n");
    assert.ok(Deno.lstatSync(work).isDirectory);
  });

  Deno.test(`as ${user}, a supervisor that goes on keeps no ended task's work on the disk`, needs, async () => {
    await using node = await open({ keepWorkMs: 0 });
    const [first, second] = await sharing(
      (id) => run(node, id, "echo large >file"),
      async (id) => {
        const process = await node.sh(id, "echo started; echo mine >file; exec sleep 60");
        await until("its start", () => textOf(process) !== "");
        return { id, process, supervisor: supervisorOf(process) };
      },
    );
    await until("the clearing", async () => {
      await node.host.checkUp();
      return !existsSync(`${node.path}/containers/${first.id}/work`);
    });
    await until("its file", () => existsSync(`${node.path}/containers/${second.id}/work/file`));
    assert.equal(textOf(second.process), "started\n");
  });

  Deno.test(`as ${user}, a task that leaves a process behind has no successor`, needs, async () => {
    await using node = await open();
    for (const script of ["sleep 60 &", "(setsid sleep 60 &)", "(env -i setsid sleep 0.3 >/dev/null 2>&1 &)"]) {
      const [, second] = await sharing((id) => run(node, id, "true"), (id) => run(node, id, script));
      assert.equal(second.kept, false, script);
    }
  });

  Deno.test(`as ${user}, a supervisor's later container is adopted with its own log and status`, needs, async () => {
    await using node = await open({ keepWorkMs: 0 });
    let process;
    const [first, second] = await sharing((id) => run(node, id, "echo earlier; exit 1"), async (id) => {
      process = await node.sh(id, "echo later; until [ -e go ]; do sleep 0.02; done; echo kept >file; exit 42");
      return { id, supervisor: supervisorOf(process) };
    });
    await until("its first line", () => textOf(process));
    await node.host.close();
    await using next = await openHost(node.settings);
    const adopted = next.host.runtime.adopt(second.id, process.handle);
    await next.host.checkUp();
    Deno.writeTextFileSync(`${node.path}/containers/${second.id}/work/go`, "");
    assert.equal(await finish(adopted), 42);
    assert.equal(textOf(adopted), "later\n");
    await next.host.runtime.clean(second.id);
    assert.equal(Deno.readTextFileSync(`${node.path}/containers/${second.id}/work/file`), "kept\n");
    assert.ok(existsSync(`${node.path}/containers/${first.id}`), "the supervisor's files are still needed");
    next.host.runtime.retire(second.id);
    await until("the clearing", async () => {
      await next.host.checkUp();
      return !existsSync(`${node.path}/containers/${first.id}`);
    });
  });
}

Deno.test("a task that leaves something in its enclosure has no successor", ROOT, async () => {
  await using node = await openHost({ runAs: await findAccount("nobody") });
  for (const script of [": >/tmp/a", ": >/var/tmp/.a", "mkdir /dev/shm/a", "ipcmk -Q"]) {
    const [, second] = await sharing((id) => run(node, id, "true"), (id) => run(node, id, script));
    assert.deepEqual([second.code, second.kept], [0, false], script);
  }
});

Deno.test("only tasks of one job, user and size share a supervisor, and an idle one goes", LINUX, async () => {
  await using node = await openHost();
  for (const other of [{ application: "b" }, { user: "bob" }, { size: { memoryMb: 64, vcores: 1 } }]) {
    const [, kept] = await sharing((id) => run(node, id, "true"), (id) => run(node, id, "true"));
    assert.notEqual((await run(node, nextId(), "true", other)).supervisor, kept.supervisor);
  }
  const { supervisor } = await run(node, nextId(), "true");
  await until("the supervisor's end", () => isGone(supervisor));
});

Deno.test("a task that was signalled has no successor, even if it had just ended", LINUX, async () => {
  await using node = await openHost();
  const process = await node.sh("container_1", "true");
  await process.exited;
  process.signal("SIGKILL");
  await finish(process);
  assert.equal(process.leavesSupervisor, false);
});

for (const seen of [true, false]) {
  Deno.test(`a wrapper that fails before the command starts is the node's fault (seen alive: ${seen})`, async () => {
    using folder = temporaryFolder();
    const enclosure = { wrapper: ["sh", "-c", "echo no namespace >&2; exit 1"] };
    const table = seen ? openProcessTable() : { ...openProcessTable(), get: () => undefined };
    const place = { folder: folder.path, table, closed: NEVER };
    const runner = new Runner({ ...place, first: "c1", path: Deno.env.get("PATH"), enclosure }, undefined, new Set());
    const process = runner.take("echo ran\n", undefined);
    process.release();
    assert.equal(await finish(process), undefined);
    assert.equal(await process.faulted, "Cannot enclose a container: no namespace");
  });
}

Deno.test("a task is charged only its own processor time", LINUX, async () => {
  await using node = await openHost();
  const busy = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done";
  const [first, second] = await sharing((id) => run(node, id, busy), (id) => run(node, id, "true"));
  assert.ok(second.cpuMs < first.cpuMs, `${second.cpuMs} ms after ${first.cpuMs} ms`);
});

Deno.test("a runner's times add up, and its first status stands", () => {
  const status = new RunStatus();
  for (const line of ["started", "0m0.010s 0m0.000s", "1m2.500000s 0m0.250000s", "1", "0"]) status.hear(line);
  assert.deepEqual({ ...status }, { started: true, cpuMs: 62_750, exitCode: 1, ready: false });
});
