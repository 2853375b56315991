import assert from "node:assert/strict";
import { commit } from "../../engine/core/committer.ts";
import { TreePlanner } from "../../engine/scheduling/tree/planner.ts";
import { capacity, DOMINANT, TestPool } from "../support/engine.ts";
import { forEachSeed } from "./driver.ts";

/** A pool with room for all that is asked, in which limits on users and queues still bind. */
function roomyPool(dice) {
  const queues = { "root.queues": "a,b", "root.a.capacity": 10, "root.b.capacity": 90 };
  for (const leaf of ["root.a", "root.b"]) {
    queues[`${leaf}.user-limit-factor`] = dice.pick([-1, 1, 3, 100]);
    queues[`${leaf}.minimum-user-limit-percent`] = dice.pick([10, 25, 100]);
    queues[`${leaf}.ordering-policy`] = dice.pick(["fifo", "fifo", "fair", "fair-use"]);
  }
  queues["root.a.maximum-capacity"] = dice.pick([15, 100]);
  const pool = new TestPool({
    ...capacity(queues),
    ...dice.chance(0.7) && DOMINANT,
    "heddle.reservation.policy": dice.pick(["hadoop", "backfill"]),
    "heddle.scheduler.head-of-line-blocking": `${dice.chance(0.5)}`,
  });
  pool.addNodes(20, { memoryMb: 524_288, vcores: 256 });
  for (let left = dice.between(1, 6); left > 0; left--) {
    const ask = {
      ...dice.chance(0.2) ? { indices: "3-150,200-500" } : { count: dice.between(100, 500) },
      ...dice.chance(0.2) && { maxParallel: 300 },
      memoryMb: dice.pick([1024, 3072]),
      vcores: dice.pick([1, 2]),
    };
    pool.submit({ user: dice.pick(["ann", "bob", "cy"]), queue: dice.pick(["a", "a", "b"]), asks: [ask] });
  }
  return pool;
}

/** Plays until nothing more is granted, and counts the containers that were proposed in runs. */
function grantsOf(pool, budget) {
  const { tree } = pool.core.dispatcher.scheduler;
  const grants = [];
  let inRuns = 0;
  tree.next = (...args) => {
    const proposal = TreePlanner.prototype.next.apply(tree, args);
    if (proposal?.type === "run") inRuns += proposal.count;
    return proposal;
  };
  for (let more = true; more;) {
    const outcome = pool.step(budget);
    assert.ok(outcome.granted.length <= budget);
    grants.push(...outcome.granted.map(({ record }) => record));
    more = outcome.more;
  }
  assert.deepEqual(pool.core.audit(), []);
  return { grants, inRuns, tallies: Array.from(pool.state.asks.values(), ({ tally }) => tally) };
}

Deno.test("runs grant the same tasks on the same nodes as one walk for each container", () => {
  let inRuns = 0;
  forEachSeed(60, (dice) => {
    const twin = Object.create(dice, { state: { value: dice.state, writable: true } });
    const oneByOne = grantsOf(roomyPool(twin), 1);
    const together = grantsOf(roomyPool(dice), dice.pick([70, Infinity]));
    assert.equal(oneByOne.inRuns, 0);
    assert.deepEqual(together.grants, oneByOne.grants);
    assert.deepEqual(together.tallies, oneByOne.tallies);
    inRuns += together.inRuns;
  });
  assert.ok(inRuns > 5000, `only ${inRuns} containers were granted in runs`);
});

Deno.test("the committer holds a run to the demand, the queue's maximum and the nodes' room", () => {
  const queues = { "root.queues": "a,b", "root.a.capacity": 50, "root.a.maximum-capacity": 50, "root.b.capacity": 50 };
  const pool = new TestPool(capacity(queues)).addNodes(2);
  const askIn = (queue, ask) => {
    const id = pool.submit({ queue, asks: [{ memoryMb: 1024, ...ask }] });
    pool.core.dispatcher.admit();
    return pool.app(id).allAsks[0];
  };
  const run = (ask, count) => {
    const granted = [];
    commit(pool.state, [], { type: "run", ask, count }, granted);
    return granted.length;
  };
  assert.equal(run(askIn("b", { count: 2 }), 3), 0);
  assert.equal(run(askIn("b", { count: 2, gang: true }), 2), 0);
  assert.equal(run(askIn("b", { count: 2, nodes: ["n1"], relaxLocality: false }), 2), 0);
  const capped = askIn("a", { count: 6 });
  assert.equal(run(capped, 5), 0);
  assert.equal(run(capped, 4), 4);
  assert.equal(run(askIn("b", { count: 6 }), 6), 4);
  assert.deepEqual(pool.core.audit(), []);
});
