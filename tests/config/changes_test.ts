import assert from "node:assert/strict";
import { compileConfig } from "../../engine/config/compile.ts";
import { lintSource } from "../../engine/config/lint/lint.ts";
import { applyMutation } from "../../engine/config/mutation.ts";
import { transitionProblems } from "../../engine/config/transition.ts";
import { checked, compiled, FAIR, siblings, sourceOf } from "./support.ts";

const TWO = siblings(50, 50);

Deno.test("60 and 60 is refused alike as a change, at start-up and by the check", () => {
  const updateQueues = ["root.a", "root.b"].map((queue) => ({ queue, params: [["capacity", "60"]] }));
  const source = applyMutation(sourceOf(TWO), { updateQueues });
  const errors = (problems) => problems.filter(({ severity }) => severity === "error").map(({ message }) => message);
  const refusal = errors(compileConfig(source).problems);
  assert.match(refusal[0], /sum to 120%/);
  assert.deepEqual([errors(lintSource(source)), errors(checked(source.properties).problems)], [refusal, refusal]);
});

Deno.test("a mutation removes, adds, updates and deletes", () => {
  const before = sourceOf({
    ...TWO,
    "root.b.state": "STOPPED",
    "root.a.ordering-policy": "fair",
    "root.bb.x": 1,
    xxx: 1,
  });
  const after = applyMutation(before, {
    removeQueues: ["root.b"],
    addQueues: [{ queue: "root.a.x", params: [["capacity", "100"]] }],
    updateQueues: [{ queue: "root.a", params: [["capacity", "100"]] }],
    globalUpdates: [["yarn.scheduler.capacity.xxx", undefined]],
  });
  assert.deepEqual(
    after,
    sourceOf({ ...siblings(100), "root.a.queues": "x", "root.a.x.capacity": 100, "root.bb.x": 1 }),
  );
});

Deno.test("a mutation of the wrong queue is refused", () => {
  const cases = [
    [{ removeQueues: ["root.a"] }, /not yet stopped/],
    [{ removeQueues: ["root.c"] }, /not found/],
    [{ addQueues: [{ queue: "root.a", params: [] }] }, /exists already/],
    [{ addQueues: [{ queue: "root.c.d", params: [] }] }, /does not exist/],
    [{ addQueues: [{ queue: "root.c,d", params: [] }] }, /comma/],
    [{ updateQueues: [{ queue: "a", params: [] }] }, /full path/],
    [{ updateQueues: [{ queue: "root.c", params: [["capacity", "5"]] }] }, /not found/],
  ];
  for (const [mutation, cause] of cases) assert.throws(() => applyMutation(sourceOf(TWO), mutation), cause);
});

Deno.test("a refresh may drop a busy queue only when it is stopped, and may not reshape it", () => {
  const faults = (before, after, busy = ["root", "root.b"]) =>
    transitionProblems(compiled(before), compiled(after), (path) => busy.includes(path)).map(({ message }) => message)
      .join();
  const stopped = { "root.b.state": "STOPPED" };
  assert.match(faults(TWO, siblings(100)), /Cannot remove queue root\.b/);
  assert.equal(faults(TWO, siblings(100), ["root", "root.a"]), "");
  assert.equal(faults({ ...TWO, ...stopped }, siblings(100)), "");
  assert.equal(faults(TWO, { ...siblings(100), ...stopped }), "");
  assert.match(faults(TWO, { ...TWO, "root.b.queues": "x", "root.b.x.capacity": 100 }), /into a parent/);
  assert.match(faults(TWO, FAIR), /change the scheduler/);
  assert.match(faults({ ...TWO, "yarn.resource-types": "disk" }, TWO), /resource type disk/);
});
