import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { parseSettings } from "../../../examples/word_count/job.ts";
import { fetchCounts, submitWordCount } from "../../../examples/word_count/submit.ts";
import { until } from "../../../harness/pool.ts";
import { outputsOf } from "../../end_to_end/results.ts";
import { ALL_ATTEMPTS, attempt } from "./attempts.ts";
import { DISK, HOME, IDS, processesNamed, SET_UPS, startMachine } from "./machine.ts";

const QUEUES = "yarn.scheduler.capacity.root";
const PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption";
const TWO_QUEUES = {
  [`${QUEUES}.queues`]: "default,owed",
  [`${QUEUES}.default.capacity`]: "50",
  [`${QUEUES}.owed.capacity`]: "50",
  [`${PREEMPTION}.monitoring_interval`]: "100",
  [`${PREEMPTION}.max_wait_before_kill`]: "100",
};

for (const setUp of ["root", "an ordinary user"]) {
  Deno.test(`as ${setUp} with --trust-all, every attempt succeeds`, async () => {
    await using machine = await startMachine(setUp, { flags: ["--trust-all"] });
    assert.match(machine.agent.stderr, /trusts every submitter/);
    assert.deepEqual(await attempt(machine, await machine.user("ada"), await machine.user("bob")), ALL_ATTEMPTS);
  });
}

for (const setUp of SET_UPS) {
  Deno.test(`heddle up as ${setUp}`, async (t) => {
    await using machine = await startMachine(setUp);
    const { pool, owner } = machine;
    const [ada, bob] = [await machine.user("ada"), await machine.user("bob")];
    const asRoot = setUp !== "an ordinary user";

    await t.step("says how it keeps users apart", async () => {
      assert.equal(machine.agent.stderr.match(/heddle: .*/), null);
      assert.match((await pool.heddle("nodes")).stdout, asRoot ? /node .* accounts / : /node .* sandbox /);
    });

    await t.step("a checkpoint comes back as the task's own, and --cwd opens nothing that is closed", async () => {
      const script = `mkdir -p -m 700 state; echo $HEDDLE_TASK_RUN >>state/runs; ln -sf ${HOME}/.ssh/id state/key
        [ $HEDDLE_TASK_RUN = 1 ] && cat state/runs`;
      const resumed = await ada.run(script, { checkpoint: "state", retries: 1 });
      assert.equal(resumed.stdout, "0\n1\n");
      assert.match(resumed.stderr, /"state.key" is left out of the checkpoint/);
      assert.equal((await ada.run("pwd", { cwd: "/etc" })).stdout, "/etc\n");
      const closed = await ada.run("cat id", { cwd: `${HOME}/.ssh` });
      assert.deepEqual([closed.stdout, closed.end.exitCode], ["", 126]);
      assert.match(closed.stderr, /Cannot run in .* on node: .*--share/);
    });

    await t.step("no attempt succeeds, on another user's task or on the owner's", async () => {
      assert.deepEqual(await attempt(machine, ada, bob), []);
      assert.deepEqual(await attempt(machine, bob, ada), []);
      assert.deepEqual(await attempt(machine, owner, bob), []);
    });

    await t.step(
      "the owner's jobs run as the agent's user, or as --run-as says, with that account's groups",
      async () => {
        const { stdout } = await owner.run(`id -un; id -Gn; cat ${HOME}/.ssh/id`);
        const expected = { root: "root\nroot\nkey", "an ordinary user": "owner\nowner cards\nkey" };
        assert.equal(stdout, expected[setUp] ?? "tasks\ntasks cards docker\n");
      },
    );

    await t.step("another user's task has a name, a home, Deno, pipes to open again and a terminal", async () => {
      const script =
        `id -un; id -G; touch ~/a; [ -e a ] && deno eval 'console.log(1)'; echo two >/dev/stderr; echo 3 >/dev/stdout
        python3 -c 'import os; os.openpty()'; exit 7`;
      const { stdout, stderr, end } = await ada.run(script);
      const [name, groups, ...rest] = stdout.split("\n");
      assert.deepEqual([name, rest, stderr, end.exitCode], [
        asRoot ? "heddle-ada" : "owner",
        ["1", "3", ""],
        "two\n",
        7,
      ]);
      if (asRoot) assert.deepEqual(groups.split(" ").slice(1), setUp === "root" ? [] : [`${IDS.cards}`]);
      assert.equal((await ada.run("kill -9 $$")).end.exitCode, 137);
    });

    await t.step("its temporary space is its own, is held to its size, and goes when it ends", async () => {
      const files = ["/tmp", "/var/tmp", "/dev/shm"].map((folder) => `${folder}/heddle-${crypto.randomUUID()}`).join(
        " ",
      );
      const { stdout, containers } = await ada.run(`touch ${files} && ls ${files} | wc -l`);
      assert.equal(stdout, "3\n");
      assert.equal((await ada.run(`ls ${files} | wc -l`)).stdout, "0\n");
      assert.ok(!existsSync(machine.outside(`${machine.agentData}/containers/${containers[0].id}/temporary`)));
      for (const user of asRoot ? [ada, owner] : [ada]) {
        const { end } = await user.run("head -c 300000000 /dev/zero >/dev/shm/large", { memoryMb: 128 });
        assert.notEqual(end.exitCode, 0);
        assert.equal((await user.run("ls /dev/shm")).stdout, "");
      }
    });

    await t.step("a daemon with a cleared environment is gone at the end", async () => {
      const word = `heddle-${crypto.randomUUID()}`;
      await ada.run(
        `(env -i setsid sh -c 'touch up; sleep 600; :' ${word} >/dev/null 2>&1 &); until [ -e up ]; do sleep 0.02; done`,
      );
      assert.deepEqual(processesNamed(word), []);
    });

    await t.step("it cannot make the agent read for it, or speak for its supervisor", async () => {
      const script = `ln -s ${HOME}/pool/admin-token token; ln -s ${HOME}/.ssh keys; ln -s ${HOME} /tmp/home
        ln -sf ${HOME}/pool/admin-token ../stdout
        for fd in /proc/[0-9]*/fd/[45] ../status; do echo stdout failed No space left on device >>$fd; done; echo own >own`;
      const { id, stdout, end } = await ada.run(script, { outputs: ["token", "keys/id", "."] });
      assert.deepEqual([stdout, end.cause, await outputsOf(ada.client, id)], ["", "exited", { own: "own\n" }]);
      assert.equal((await pool.client.nodes.get("node")).state, "RUNNING");
      assert.ok(existsSync(machine.outside(`${HOME}/.ssh/id`)));
    });

    await t.step("an array's tasks follow each other in an enclosure, and find nothing of the last", async () => {
      const leavings = [": >mine", ": >/tmp/mine", ": >/dev/shm/mine", "setsid sleep 600 &", "ipcmk -Q >/dev/null"];
      const script =
        `found=$(ls -A . /dev/shm | grep mine; ls /tmp | grep mine; grep -ls '^sleep$' /proc/*/comm; ipcs -q | grep 0x)
        echo $HEDDLE_TASK_INDEX $(cut -d ' ' -f 22 /proc/1/stat) "[$found]"
        case $((HEDDLE_TASK_INDEX % 20)) in ${
          leavings.map((line, index) => `${index * 4}) ${line}\n;;`).join(" ")
        } esac`;
      const { stdout, containers } = await ada.run(script, { count: 60, memoryMb: 8192 });
      const rows = stdout.trim().split("\n").map((line) => line.split(" "));
      assert.deepEqual(rows.map(([index, , found]) => `${index} ${found}`), rows.map((_, index) => `${index} []`));
      assert.equal(rows.length, 60);
      assert.ok(new Set(rows.map(([, started]) => started)).size < 45, "some have shared an enclosure");
      assert.ok(existsSync(machine.outside(`${machine.agentData}/containers/${containers[20].id}/work/mine`)));
    });

    await t.step("each task of an array has its own inputs and outputs", async () => {
      const files = [await ada.client.upload("in", "given")];
      const { id } = await ada.run("mv in out$HEDDLE_TASK_INDEX", { count: 3, memoryMb: 8192, files, outputs: ["."] });
      assert.deepEqual(await outputsOf(ada.client, id), { out0: "given", out1: "given", out2: "given" });
      assert.equal((await ada.run("cat in", { count: 3, memoryMb: 8192, files })).stdout, "givengivengiven");
    });

    await t.step("a runner that its task has taken over is gone before the outputs are read", async () => {
      const word = `heddle-${crypto.randomUUID()}`;
      const script = `echo "exec sh -c 'while :; do :; done' ${word}" >/proc/1/fd/0; echo own >own`;
      assert.deepEqual(await outputsOf(ada.client, (await ada.run(script, { outputs: ["own"] })).id), { own: "own\n" });
      await ada.run(script);
      await until("the runner's end", () => processesNamed(word).length === 0);
    });

    await t.step("it sees the device files of its own GPUs alone", async () => {
      const script = "echo $CUDA_VISIBLE_DEVICES $(ls /dev | grep nvidia) $(cat /dev/nvidia? | head -c 1 | wc -c)";
      const resources = { "yarn.io/gpu": 1 };
      const { stdout } = await ada.run(script, { count: 2, gang: true, resources });
      assert.deepEqual(stdout.trim().split("\n").sort(), ["GPU-a nvidia0 nvidiactl 1", "GPU-b nvidia1 nvidiactl 1"]);
      assert.equal((await ada.run(script)).stdout, "0\n");
    });

    await t.step("the word count runs", async () => {
      Deno.writeTextFileSync(`${pool.folder}/text`, "warp weft warp");
      const id = await submitWordCount(ada.client, [`${pool.folder}/text`], parseSettings([]));
      assert.deepEqual(await fetchCounts(ada.client, await ada.client.wait(id)), new Map([["warp", 2], ["weft", 1]]));
    });

    await t.step("a gang's members find each other", async () => {
      using probe = Deno.listen({ hostname: "127.0.0.1", port: 0 });
      const port = probe.addr.port;
      const script = `python3 -c '
import os, socket, time
address = ("127.0.0.2", ${port})
if os.environ["HEDDLE_GANG_RANK"] == "0": print(socket.create_server(address).accept()[0].recv(9).decode())
else:
  while (peer := socket.socket()).connect_ex(address): time.sleep(0.05)
  peer.send(b"hello")'`;
      assert.equal((await ada.run(script, { count: 2, gang: true })).stdout, "hello\n");
    });

    await t.step("a task is stopped at its timeout, and its end says what it used", async () => {
      const script = `python3 -c '
import time
kept = b"x" * 100 * 2**20
while time.process_time() < 0.5: pass
print("ready", flush=True); time.sleep(600)'`;
      const { end } = await ada.run(script, { timeoutMs: 4000 });
      assert.deepEqual([end.cause, end.exitCode], ["timed-out", 143]);
      assert.ok(
        end.peakMemoryMb >= 100 && end.peakMemoryMb < 130 && end.cpuMs >= 450 && end.cpuMs < 2000,
        JSON.stringify(end),
      );
    });

    await t.step(
      "after kill -9 of the agent its tasks are adopted, with their logs, outputs and statuses",
      async () => {
        const script = "echo began; until [ -e go ]; do sleep 0.05; done; echo result >out; echo ended; exit 3";
        const ids = [await ada.submit(script, { outputs: ["out"] }), await ada.submit(script, { outputs: ["out"] })];
        const release = async (id) => {
          const { id: container } = await containers[ids.indexOf(id)];
          Deno.writeTextFileSync(machine.outside(`${machine.agentData}/containers/${container}/work/go`), "");
        };
        const containers = [];
        for (const id of ids) containers.push((await ada.printed(id, /began/), await ada.client.containers(id))[0]);
        const stopped = await bob.submit("trap 'exit 9' TERM; echo began; sleep 600");
        await bob.printed(stopped, /began/);
        await machine.agent.kill();
        await release(ids[0]);
        await machine.up();
        await release(ids[1]);
        for (const id of ids) {
          const { stdout, containers, end } = await ada.result(id);
          assert.deepEqual([stdout, containers.length, end.exitCode], ["began\nended\n", 1, 3]);
          assert.deepEqual(await outputsOf(ada.client, id), { out: "result\n" });
        }
        await bob.client.kill(stopped);
        assert.equal((await bob.result(stopped)).end.exitCode, 9);
      },
    );

    await t.step("a preempted task saves its checkpoint, though the shell above it dies at once", async () => {
      await pool.client.config.apply({ changes: TWO_QUEUES });
      const saver = `trap 'sleep 0.3; echo saved >checkpoint; exit' TERM; echo began; exec >/dev/null 2>&1; sleep 600`;
      const id = await ada.submit('sh -c "$SAVER"; :', {
        count: 2,
        vcores: 4,
        env: { SAVER: saver },
        outputs: ["checkpoint"],
      });
      await ada.printed(id, /began\nbegan/);
      assert.equal((await bob.run("true", { queue: "owed", vcores: 4 })).end.exitCode, 0);
      const victim = await until("the end", async () => (await ada.client.containers(id)).find(({ end }) => end));
      assert.equal(victim.end.cause, "preempted");
      assert.deepEqual(await outputsOf(ada.client, id, victim.id), { checkpoint: "saved\n" });
      await ada.client.kill(id);
    });

    await t.step("a mapped user's task needs root, and then has the account's home, groups and disks", async () => {
      assert.equal((await pool.heddle("accounts", "map", "ada", "lovelace")).code, 0);
      const id = await ada.submit(`id -un; id -Gn; touch ~/mine ${DISK}/ours && echo $HOME; cat ${HOME}/.ssh/id`);
      if (!asRoot) {
        return assert.match(
          (await pool.heddle("explain", id)).stdout,
          /run the jobs of ada as the Unix account lovelace/,
        );
      }
      assert.equal((await ada.result(id)).stdout, "lovelace\nlovelace lab cards\n/home/lovelace\n");
      assert.equal(Deno.statSync(machine.outside(`${DISK}/ours`)).uid, IDS.lovelace);
      assert.match((await bob.run(`touch ${DISK}/his`)).stderr, /Permission denied/);
      for (const [account, cause] of [["service", /a system account/], ["missing", /no Unix account missing/]]) {
        await pool.client.accounts.map({ user: "ada", account });
        const refused = await ada.submit("true");
        const { end } = await until(
          "its end",
          async () => (await ada.client.containers(refused)).find(({ end }) => end),
        );
        assert.match(end.diagnostics, cause);
        assert.equal((await pool.client.nodes.get("node")).state, "RUNNING");
      }
    });
  });
}
