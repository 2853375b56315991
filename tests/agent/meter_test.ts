import assert from "node:assert/strict";
import { withConsumption } from "../../agent/logic/container_end.ts";
import { exactMemoryKb } from "../../agent/runtime/limits/meter.ts";

const PARENT = { pid: 10, parent: 1, started: 5, forked: false, virtualKb: 900, residentKb: 610, anonymousKb: 600 };
const childOf = (more) => ({ ...PARENT, pid: 11, parent: 10, forked: true, ...more });

/** `later` gives, by pid, what has become of a process once all have been read; null if it is gone. */
function memoryOf(processes, later = {}, sharedMemoryKb = 0) {
  const table = {
    shareOf: ({ anonymousKb, sharedKb = 0 }) => ({ anonymousKb, sharedKb, wholeAnonymousKb: 600 }),
    get: (pid) => later[pid] === null ? undefined : { ...processes.find((each) => each.pid === pid), ...later[pid] },
  };
  return exactMemoryKb(table, { processes, sharedMemoryKb });
}

Deno.test("memory that two processes have is counted once, however they came by it", () => {
  assert.equal(memoryOf([PARENT, childOf({})]), 600, "between vfork and exec");
  assert.equal(memoryOf([{ ...PARENT, residentKb: 605 }, childOf({})], { 10: PARENT }), 600, "just before vfork");
  const worker = childOf({ residentKb: 601, anonymousKb: 300 });
  assert.equal(memoryOf([{ ...PARENT, anonymousKb: 300 }, worker]), 600, "after fork");
  assert.equal(memoryOf([{ ...PARENT, anonymousKb: 300 }, worker], { 11: null }), 600, "after the worker's end");
  for (const fate of [null, { forked: false }, { residentKb: 0 }, { started: 6 }]) {
    assert.equal(memoryOf([PARENT, worker], { 11: fate }), 600, JSON.stringify(fate));
  }
  assert.equal(memoryOf([PARENT, { ...worker, anonymousKb: 600 }]), 1200, "once the worker has written to all of it");
  assert.equal(memoryOf([{ ...PARENT, sharedKb: 50 }], {}, 80), 680, "a file of /dev/shm, in part mapped");
});

Deno.test("a kill by the kernel is out of memory, unless the container was being stopped", () => {
  const used = { peakMemoryMb: 64, cpuMs: 5 };
  const killed = { cause: "exited", exitCode: 137, diagnostics: "" };
  assert.deepEqual(withConsumption(killed, used, 64), { ...killed, ...used });
  const end = withConsumption(killed, { ...used, killedFor: "container" }, 64);
  assert.deepEqual([end.cause, end.exitCode, end.peakMemoryMb], ["out-of-memory", 137, 64]);
  assert.match(withConsumption(killed, { killedFor: "node" }, 64).diagnostics, /its node ran out/);
  for (const cause of ["timed-out", "preempted", "killed"]) {
    assert.equal(withConsumption({ ...killed, cause }, { killedFor: "container" }, 64).cause, cause);
  }
});
