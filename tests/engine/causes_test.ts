import assert from "node:assert/strict";
import { killApplication } from "../../engine/commands/applications.ts";
import { stopContainer } from "../../engine/commands/containers.ts";
import { finishMaster } from "../../engine/commands/masters.ts";
import { hearNode, shutdownNode } from "../../engine/commands/nodes.ts";
import { launch, MINUTE_MS, ServedPool } from "./served_pool.ts";

const LOST = { lostOutputs: 1, diagnostics: 'Cannot store "model".' };
const endOf = (pool, { id }) => pool.state.containers.get(id).record.end;

Deno.test("a failure that is the node's costs a task no retry, and a master no attempt", () => {
  for (const submission of [{ asks: [{ launch }] }, { master: { launch }, plainMaster: true, maxAttempts: 1 }]) {
    for (const evicted of [false, true]) {
      const pool = new ServedPool().addNodes(2);
      const app = pool.submit(submission);
      const [first] = pool.settle();
      if (evicted) pool.run(hearNode, first.node, 1, "The disk is full", 1);
      pool.end(first, "node-failed", -1000, { diagnostics: "No space left" });
      assert.deepEqual(endOf(pool, first), { cause: "node-failed", exitCode: -1000, diagnostics: "No space left" });
      pool.complete(pool.start()[0]);
      assert.deepEqual(pool.outcome(app), ["SUCCEEDED", ""]);
    }
  }
});

Deno.test("a lost output fails a task or a master at once, also when an order to stop it crossed the report", () => {
  for (const submission of [{ asks: [{ launch, retries: 3 }] }, { master: { launch }, plainMaster: true }]) {
    for (const crossed of [false, true]) {
      const pool = new ServedPool().addNodes(2);
      const app = pool.submit(submission);
      const [container] = pool.start();
      if (crossed) pool.run(stopContainer, container.id, "preempted", "Preempted");
      pool.end(container, "output-lost", 1, LOST);
      assert.deepEqual(pool.settle(), []);
      assert.match(pool.outcome(app).join(), /^FAILED,(Task 0|The master) failed: Cannot store "model"/);
    }
  }
});

Deno.test("a gang's other members finish after one has lost an output, and the gang never runs again", () => {
  for (const exitCode of [0, 1]) {
    const pool = new ServedPool().addNodes(2);
    const app = pool.submit({ asks: [{ launch, gang: true, count: 3, retries: 3 }] });
    const [first, second, third] = pool.start();
    pool.end(first, "output-lost", 1, LOST);
    assert.deepEqual(pool.containers(app).map(({ state }) => state), ["RUNNING", "RUNNING"]);
    pool.complete(second, exitCode);
    assert.equal(pool.containers(app)[0].state, exitCode === 0 ? "RUNNING" : "STOPPING");
    pool.complete(third);
    assert.deepEqual(pool.settle(), []);
    assert.match(pool.outcome(app).join(), /^FAILED,Task 0 failed: Cannot store/);
  }
});

Deno.test("a container that was stopped still says which outputs it lost", () => {
  for (const [cause, said] of [["killed", `Killed by ann. ${LOST.diagnostics}`], ["exited", LOST.diagnostics]]) {
    const pool = new ServedPool().addNodes(1);
    const app = pool.submit({ asks: [{ launch }] });
    const [container] = pool.start();
    pool.run(killApplication, app, "Killed by ann");
    pool.end(container, cause, 143, { lostOutputs: 1, diagnostics: said });
    const diagnostics = 'Killed by ann. Cannot store "model".';
    assert.deepEqual(endOf(pool, container), { cause: "killed", exitCode: 143, lostOutputs: 1, diagnostics });
  }
});

Deno.test("a master that has reported success has not succeeded until its outputs are stored", () => {
  for (
    const [finalStatus, conclude] of [
      ["SUCCEEDED", (pool, master) => pool.complete(master)],
      ["FAILED", (pool, master) => pool.end(master, "output-lost", 1, LOST)],
      ["FAILED", (pool, master) => pool.end(master, "killed", 143, LOST)],
      ["FAILED", (pool, master) => pool.run(shutdownNode, master.node)],
    ]
  ) {
    const pool = new ServedPool().addNodes(1);
    const app = pool.submit({ master: { launch: { ...launch, outputs: ["model"] } } });
    const [master] = pool.start();
    pool.run(finishMaster, pool.register(app), 1, "s", "SUCCEEDED", "");
    pool.advance(5 * MINUTE_MS);
    assert.deepEqual([pool.app(app).record.state, pool.containers(app)[0].state], ["FINISHING", "STOPPING"]);
    conclude(pool, master);
    assert.deepEqual([pool.app(app).record.state, pool.outcome(app)[0]], ["FINISHED", finalStatus]);
  }
});
