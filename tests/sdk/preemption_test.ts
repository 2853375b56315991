import assert from "node:assert/strict";
import { stage, until } from "./stage.ts";

const ROOT = "yarn.scheduler.capacity.root";
const PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption";

Deno.test("a master is warned before it is preempted, and the preemption is on record", async () => {
  await using pool = await stage({
    node: { memoryMb: 2048, vcores: 2 },
    config: {
      [`${ROOT}.queues`]: "default,owner",
      [`${ROOT}.default.capacity`]: "10",
      [`${ROOT}.owner.capacity`]: "90",
      [`${PREEMPTION}.monitoring_interval`]: "20",
      [`${PREEMPTION}.max_wait_before_kill`]: "100",
    },
  });
  await using borrower = await pool.master({ queue: "default" });
  const container = await borrower.request({ memoryMb: 2048 }).take();
  const warnings = [];
  const run = container.run({ command: ["true"] }, { onPreemptionWarning: (inMs) => warnings.push(inMs) });
  await pool.node.start();

  await using owner = await pool.master({ queue: "owner" });
  const granted = owner.request({ memoryMb: 1024 }).take();
  await until("the warning", () => warnings.length > 0);
  await pool.node.obeyStop();
  assert.equal((await run).cause, "preempted");
  assert.equal(warnings.length, 1);
  assert.ok(warnings[0] >= 0 && warnings[0] <= 100);
  await granted;
  const [victim] = await pool.client.preemptions();
  assert.deepEqual([victim.container, victim.forApplication, victim.outcome], [
    container.id,
    owner.application,
    "used",
  ]);
});
