import assert from "node:assert/strict";
import { TestPool } from "../support/engine.ts";
import { start } from "./preemption_pools.ts";

const fifoPool = () =>
  new TestPool({ "yarn.resourcemanager.scheduler.class": "fifo", "yarn.cluster.max-application-priority": "10" });

Deno.test("FIFO serves applications in order of submission, whatever their user and priority", () => {
  const pool = fifoPool();
  const first = start(pool, undefined, { count: 6 });
  const second = start(pool, undefined, { count: 6 }, { user: "bob" });
  const urgent = start(pool, undefined, { count: 6 }, { priority: 9 });
  pool.addNodes(2).settle();
  assert.deepEqual([first, second, urgent].map((id) => pool.count(id)), [6, 2, 0]);
  pool.complete(pool.containers(first)[0]);
  assert.deepEqual(pool.settle().map(({ app }) => app), [second]);
});

Deno.test("FIFO reserves nothing, so a small ask passes a large one that does not fit", () => {
  const pool = fifoPool().addNodes(1);
  const apps = [{ count: 2 }, { memoryMb: 4096 }, { count: 1 }].map((ask) => start(pool, undefined, ask));
  assert.deepEqual(apps.map((id) => pool.count(id)), [2, 0, 1]);
  assert.equal(pool.state.holds.size, 0);
});

Deno.test("FIFO has no limit on masters", () => {
  const pool = fifoPool().addNodes(1);
  for (let left = 5; left > 0; left--) pool.submit({ master: { memoryMb: 1024 } });
  assert.equal(pool.settle().length, 4);
});
