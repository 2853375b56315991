/** Runs in the guest, bundled. It drives the runtime without a server, and prints what it finds as one line of JSON. */
import { setTimeout as sleep } from "node:timers/promises";
import { finish, openHost, textOf } from "../../agent/open_host.ts";

const read = (path) => Deno.readTextFileSync(path).trim();
const pathOf = (process) => JSON.parse(process.handle).group.path;
const cpuOf = (process) => process.supervisor.group.now().cpuMs;
const sized = (memoryMb, vcores = 1, more = {}) => ({ owner: false, size: { memoryMb, vcores, ...more } });
/** Eight busy processes on one processor, so that two containers have to share it. */
const BUSY = "echo ready; exec taskset 1 sh -c 'for i in 1 2 3 4 5 6 7 8; do while :; do :; done & done; wait'";
const found = {};
let serial = 0;

/** It looks seldom, since each look takes long here. */
async function until(what, look) {
  for (let looks = 0; !look(); looks++) {
    if (looks === 600) throw new Error(`Gave up waiting for ${what}`);
    await sleep(200);
  }
}

const node = await openHost({ processesPerVcore: 32, resources: { "disk-io": 200 } });
const start = (script, options, on = node) => on.sh(`container_${++serial}`, script, options);

async function run(script, options) {
  const process = await start(script, options);
  const code = await finish(process);
  return { code, stdout: textOf(process), stderr: textOf(process, "stderr"), ...process.consumption() };
}

/** The processor time that each gets while the first gets `cpuMs`, and how long that takes. */
async function race(processes, cpuMs) {
  await until("their loops", () => processes.every((process) => process.supervisor.group.pids().length > 8));
  const [beganMs, before] = [performance.now(), processes.map(cpuOf)];
  await until("enough work", () => cpuOf(processes[0]) - before[0] >= cpuMs);
  const result = {
    cpuMs: processes.map((each, index) => cpuOf(each) - before[index]),
    ms: performance.now() - beganMs,
  };
  for (const process of processes) process.signal("SIGKILL");
  await Promise.all(processes.map(finish));
  return result;
}

found.guarantees = node.host.runtime.guarantees;
const burst = (megabytes) => `dd if=/dev/zero of=/dev/null bs=${megabytes}M count=1 2>/dev/null; echo survived`;
found.burst = await run(burst(120), sized(32));
found.withinSize = await run(burst(40), sized(64));
found.sharedMemory = await run("dd if=/dev/zero of=/dev/shm/large bs=1M count=120; echo survived", sized(32));
found.sharedMemoryLeft = Array.from(Deno.readDirSync("/dev/shm"), ({ name }) => name);
found.shares = await race([await start(BUSY, sized(64, 1)), await start(BUSY, sized(64, 3))], 800);

// This machine is so slow that a supervisor may be given up between two containers.
for (let tries = 0; tries < 5 && !found.successor?.shared; tries++) {
  const first = await start("true", sized(48));
  await finish(first);
  await node.host.runtime.clean(`container_${serial}`);
  node.host.runtime.retire(`container_${serial}`);
  const second = await start(burst(120), sized(48));
  await finish(second);
  const groupLeft = await Deno.stat(pathOf(first)).then(() => true, () => false);
  found.successor = { shared: first.manner.pid === second.manner.pid, groupLeft, ...second.consumption() };
}

const flood = await start("(for i in $(seq 200); do sleep 600 & done); echo over; exec sleep 600", sized(256));
await until("the flood", () => textOf(flood));
found.flood = { processes: flood.supervisor.group.pids().length, stderr: textOf(flood, "stderr") };
flood.signal("SIGKILL");
await finish(flood);

// As the owner's it has no process ids of its own, so only its group can find it.
const daemon =
  "(env -i setsid sh -c 'echo $$ >pid; exec sleep 600' >/dev/null 2>&1 &); until [ -s pid ]; do sleep 0.1; done; cat pid";
const { stdout: pid } = await run(daemon, { ...sized(64), owner: true });
found.daemon = {
  pid: Number(pid),
  alive: await Deno.readTextFile(`/proc/${Number(pid)}/cmdline`).catch(() => "") !== "",
};

const LIFT = `for file in /sys/fs/cgroup/*/*/memory.max; do echo max >$file; done
  unshare -UrCm sh -c 'mount -t cgroup2 x /tmp && echo max >/tmp/memory.max'; echo tried; sleep 600`;
const weighted = await start(LIFT, sized(64, 1, { resources: { "disk-io": 50 } }));
await until("its tries", () => textOf(weighted));
found.settings = ["memory.max", "io.weight"].map((name) => read(`${pathOf(weighted)}/${name}`));
weighted.signal("SIGKILL");
await finish(weighted);
node.host.runtime.retire(`container_${serial}`);
found.groupLeft = await Deno.stat(pathOf(weighted)).then(() => true, () => false);

const capped = await openHost({ capCpu: true });
const spread = await start(BUSY.replace("taskset 1 ", ""), sized(64, 1), capped);
found.cap = { ...await race([spread], 1500), setting: read(`${pathOf(spread)}/cpu.max`) };

console.log(`found ${Deno.args[0]} ${JSON.stringify(found)}`);
Deno.exit();
