/** Needs QEMU, cpio and bubblewrap. The machine's own control groups are left alone: `harness/guest` boots another. */
import assert from "node:assert/strict";
import { Child, ROOT } from "../../../harness/pool.ts";
import { temporaryFolder } from "../../agent/folder.ts";

/** Root takes the top of the tree. The ordinary user gets a group, as from a service manager, and uses bubblewrap. */
const SCRIPT = `cd "$(dirname "$0")"
mkdir -p /dev/shm /var/tmp; mount -t tmpfs shm /dev/shm; ln -s /proc/self/fd /dev/fd
chmod 755 .
# Under emulation, compiling costs more than it gains, and a search for the time zone takes a minute.
export TZ=UTC DENO_V8_FLAGS=--jitless DENO_NO_UPDATE_CHECK=1
./deno run -A --no-code-cache in_guest.js root
group=/sys/fs/cgroup/delegated
mkdir $group; chown nobody $group $group/cgroup.{procs,subtree_control}; echo $$ >$group/cgroup.procs
export HOME=/nonexistent DENO_DIR=/tmp/cache
setpriv --reuid=nobody --regid=nogroup --clear-groups ./deno run -A --no-code-cache in_guest.js user`;

async function runInGuest(): Promise<string> {
  using folder = temporaryFolder();
  const entry = `${ROOT}tests/external/cgroups/in_guest.ts`;
  const bundled = await new Child(Deno.execPath(), ["bundle", "--quiet", "-o", `${folder.path}/in_guest.js`, entry])
    .result();
  assert.equal(bundled.code, 0, bundled.stderr);
  Deno.copyFileSync(Deno.execPath(), `${folder.path}/deno`);
  Deno.writeTextFileSync(`${folder.path}/script`, SCRIPT);
  const { code, stdout, stderr } = await new Child(`${ROOT}harness/guest`, [`${folder.path}/script`]).result(660_000);
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

Deno.test("with cgroup v2", async (t) => {
  const console = await runInGuest();
  for (const [agent, isolation] of [["root", "accounts"], ["user", "sandbox"]]) {
    const line = new RegExp(`^found ${agent} (.*)`, "m").exec(console);
    assert.ok(line, console);
    const found = JSON.parse(line[1]);
    const step = (name, check) => t.step(`as ${agent}, ${name}`, check);

    await step("the node declares its limits", () => {
      assert.deepEqual(found.guarantees, { isolation, limits: ["memory", "cpu", "processes", "io"], trustsAll: false });
    });

    await step("a burst of memory and a write to /dev/shm are stopped at the limit", () => {
      for (const { stdout, killedFor, peakMemoryMb } of [found.burst, found.sharedMemory]) {
        assert.deepEqual([stdout, killedFor], ["", "container"]);
        assert.ok(peakMemoryMb >= 28 && peakMemoryMb <= 33, `a peak of ${peakMemoryMb} MiB`);
      }
      assert.deepEqual(found.sharedMemoryLeft, []);
    });

    await step("a burst within the size is let through, and is its peak", () => {
      const { code, stdout, killedFor, peakMemoryMb, cpuMs } = found.withinSize;
      assert.deepEqual([code, stdout, killedFor], [0, "survived\n", undefined]);
      assert.ok(peakMemoryMb >= 40 && peakMemoryMb < 50 && cpuMs > 0, JSON.stringify(found.withinSize));
    });

    await step("a container that follows another under its supervisor has a group and limits of its own", () => {
      const { shared, groupLeft, killedFor } = found.successor;
      assert.deepEqual([shared, groupLeft, killedFor], [true, false, "container"]);
    });

    const [one, three] = found.shares.cpuMs;
    await step(`busy tasks of 1 and 3 vcores get the processor near 1 to 3 (${(three / one).toFixed(2)})`, () => {
      assert.ok(three / one > 2.5 && three / one < 3.5);
    });

    const cores = found.cap.cpuMs[0] / found.cap.ms;
    await step(`a cap holds a task of 1 vcore to one of two idle processors (${cores.toFixed(2)})`, () => {
      assert.equal(found.cap.setting, "100000 100000");
      assert.ok(cores < 1.15);
    });

    await step("a flood of processes is held", () => {
      assert.ok(found.flood.processes > 20 && found.flood.processes <= 32, JSON.stringify(found.flood));
      assert.match(found.flood.stderr, /Cannot fork/);
    });

    await step("a daemon with a cleared environment is gone at the end, and so is the group", () => {
      assert.ok(found.daemon.pid > 0);
      assert.deepEqual([found.daemon.alive, found.groupLeft], [false, false]);
    });

    await step("a task cannot lift its limits, and its weight for the disk follows its share", () => {
      assert.deepEqual(found.settings, [`${64 * 2 ** 20}`, "default 2500"]);
    });
  }
});
