import assert from "node:assert/strict";
import { Engine } from "../../engine/mod.ts";
import { capacity } from "../support/engine.ts";
import { gpus, NO_PREEMPTION, SCHEDULERS, Team, TWO_QUEUES } from "../support/team.ts";

const DAY = 86_400;
const WIDE = { "a gang of 8": { count: 8, gang: true }, "one task of 8 vcores": { vcores: 8 } };
const HADOOP = {
  "heddle.defaults": "hadoop",
  "yarn.scheduler.maximum-allocation-vcores": "8",
  ...capacity({ "resource-calculator": "DominantResourceCalculator" }),
};

/** One-hour jobs fill 8 slots, one every 400 s, so the last of them ends 3,600 s after the wide one is submitted. */
function behindStream(config, wide, stream = {}, nodes = [{ memoryMb: 8192 }]) {
  const team = new Team(nodes, config);
  const job = () => team.run("stream", { seconds: 3600, ...stream });
  for (let at = 0; at <= 2800; at += 400) team.until(at) && job();
  team.until(3200).run("wide", { user: "bob", seconds: 60, queue: stream.queue, ...wide });
  return team.until(DAY, () => team.waits("stream") || job());
}

for (const [scheduler, config] of Object.entries(SCHEDULERS)) {
  for (const [shape, wide] of Object.entries(WIDE)) {
    Deno.test(`${scheduler}: ${shape} starts as soon as the hour-long jobs before it have ended`, () => {
      for (const timeout of [undefined, 3600]) {
        assert.equal(behindStream({ ...config, ...NO_PREEMPTION }, wide, { timeout }).startOf("wide"), 6400);
      }
      assert.ok(behindStream(config, wide).startOf("wide") <= 6400);
    });

    Deno.test(`${scheduler}: ${shape} does not starve on Hadoop's defaults either`, () => {
      const team = behindStream({ ...config, ...HADOOP }, wide.gang ? wide : { memoryMb: 8192 });
      assert.ok(team.startOf("wide") <= 6400 + 600 + 400, `it starts at ${team.startOf("wide")}`);
    });

    Deno.test(`${scheduler}: only tasks that end in time start in the place of ${shape}`, () => {
      for (const defaults of [{}, HADOOP]) {
        const team = new Team([{ memoryMb: 8192 }], { ...config, ...defaults, ...NO_PREEMPTION })
          .run("first", { count: 4, seconds: 1000, timeout: 1000 })
          .run("wide", { ...wide.gang ? wide : { memoryMb: 8192, vcores: 8 }, seconds: 50, timeout: 50 })
          .until(100)
          .run("unlimited", { seconds: 10 })
          .run("too long", { seconds: 10, timeout: 901 })
          .run("in time", { count: 2, gang: true, seconds: 900, timeout: 900 })
          .run("short", { count: 20, seconds: 100, timeout: 100 })
          .until(DAY);
        const starts = ["in time", "short", "wide", "too long", "unlimited"].map((name) => team.startOf(name));
        assert.deepEqual(starts, [100, 100, 1000, 1050, 1050]);
        assert.equal(team.startsOf("short").filter(({ at }) => at < 1000).length, 18);
      }
    });
  }
}

Deno.test("a wide job does not starve under its queue's maximum, nor keep nodes from other queues meanwhile", () => {
  const config = { ...TWO_QUEUES, ...capacity({ "root.a.maximum-capacity": 50 }) };
  for (const wide of Object.values(WIDE)) {
    const nodes = [{ memoryMb: 8192 }, { memoryMb: 8192 }];
    assert.equal(behindStream(config, wide, { queue: "a" }, nodes).startOf("wide"), 6400);
    const team = new Team(nodes, config).run("first", { queue: "a", vcores: 2, seconds: 1000, timeout: 1000 })
      .run("wide", { queue: "a", ...wide })
      .run("borrower", { queue: "b", count: 14, seconds: 500 });
    assert.equal(team.running("borrower"), 14);
    assert.equal(team.until(DAY).startOf("wide"), 1000);
  }
});

Deno.test("the booking is on the nodes that come free soonest, and moves when others do", () => {
  const team = new Team([{}, {}, {}]);
  for (const [timeout, seconds] of [[9000, 200], [1000, 1000], [5000, 5000]]) {
    team.run("first", { vcores: 5, timeout, seconds });
  }
  team.run("wide", { vcores: 8 }).run("long", { count: 9, vcores: 1, seconds: 100 });
  assert.deepEqual(new Set(team.nodesOf("long")), new Set(["n1", "n3"]));
  assert.deepEqual(team.until(DAY).startsOf("wide"), [{ name: "wide", at: 200, node: "n1", index: 0 }]);
});

Deno.test("what a booking leaves over when its time comes is free for tasks of any length", () => {
  const team = new Team([{}]).run("first", { count: 5, seconds: 1000, timeout: 1000 })
    .run("wide", { count: 6, gang: true })
    .run("long", { count: 3 });
  assert.equal(team.running("long"), 2);
  assert.equal(team.until(DAY).startOf("wide"), 1000);
});

Deno.test("a wide job is not stuck behind a task that never ends while other nodes turn over", () => {
  const team = new Team([{}, {}]).run("service", { nodes: ["n1"], relaxLocality: false });
  const job = () => team.run("stream", { seconds: 3600 + team.starts.length });
  while (team.starts.length < 16) job();
  team.run("wide", { user: "bob", vcores: 8 }).until(DAY, () => team.waits("stream") || job());
  assert.ok(team.startOf("wide") < 4 * 3600, `it starts at ${team.startOf("wide")}`);
});

Deno.test("beside a task without a limit, tasks as long as the booking has waited may use its place", () => {
  const team = new Team([{}]).run("service").run("wide", { count: 8, gang: true })
    .run("brief", { seconds: 1800, timeout: 1800 })
    .run("longer", { seconds: 7200, timeout: 7200 })
    .run("unlimited", { seconds: 1 })
    .until(DAY);
  assert.deepEqual(["brief", "longer", "unlimited"].map((name) => team.startOf(name)), [0, 7200, undefined]);
});

Deno.test("a job that waits for GPUs does not keep a wide CPU job from having a booking of its own", () => {
  const team = new Team([gpus(2), {}]).run("training", { ...gpus(1), timeout: 7 * DAY })
    .run("next training", { ...gpus(2), timeout: 60 })
    .run("first", { count: 4, seconds: 1000, timeout: 1000 })
    .run("wide", { vcores: 8, timeout: 60 })
    .run("long", { count: 20, timeout: DAY });
  assert.equal(team.until(DAY).startOf("wide"), 1000);
});

Deno.test("kept space never keeps another queue from its guarantee", () => {
  const fair = { "yarn.resourcemanager.scheduler.class": "fair" };
  for (const config of [TWO_QUEUES, fair, { ...TWO_QUEUES, ...NO_PREEMPTION }]) {
    for (const wide of [{ count: 8, gang: true, ...gpus(1) }, gpus(8)]) {
      const team = new Team([{ vcores: 32, ...gpus(8) }], config).run("long", { queue: "a", ...gpus(1) })
        .run("wide", { queue: "a", ...wide })
        .until(60)
        .run("owed", { user: "bob", queue: "b", count: 6, ...gpus(1) });
      assert.deepEqual([team.startOf("owed"), team.running("owed")], [60, 4]);
      if (config !== fair) assert.match(team.explain("wide").reason.text, /needs more than root.a is guaranteed/);
    }
  }
});

Deno.test("a gang that other queues keep passing does not stall its own queue, and starts once they stop", () => {
  const team = new Team([{}], TWO_QUEUES).run("other", { user: "bob", queue: "b", count: 400, seconds: 1800 })
    .until(60)
    .run("whole pool", { queue: "a", count: 8, gang: true })
    .run("small", { queue: "a", count: 20, seconds: 600 })
    .until(DAY);
  assert.deepEqual([team.waits("small"), team.waits("whole pool")], [false, true]);
  team.until(10 * DAY);
  assert.equal(team.startOf("whole pool"), team.startsOf("other").at(-1).at + 1800);
});

Deno.test("a queue within its guarantee gets the booking from one that is not", () => {
  const team = new Team([{}, {}], { ...TWO_QUEUES, ...NO_PREEMPTION })
    .run("first", { queue: "a", vcores: 5, seconds: 1000, timeout: 1000 })
    .run("second", { queue: "a", vcores: 5, seconds: 2000, timeout: 2000 })
    .run("whole pool", { queue: "a", count: 2, vcores: 8, gang: true, seconds: 100 })
    .run("owed", { queue: "b", vcores: 8, seconds: 5000 })
    .until(DAY);
  assert.deepEqual([team.startOf("owed"), team.startOf("whole pool")], [1000, 6000]);
});

Deno.test("kept space goes to a higher priority that comes later, or that a job is given later", () => {
  for (const ask of [{}, { vcores: 4 }, { count: 4, gang: true }]) {
    const size = ask.vcores ?? ask.count ?? 1;
    const full = () => {
      const team = new Team([{}]);
      for (let slot = 1; slot <= 8; slot++) team.run("first", { seconds: slot <= size ? 100 * slot : Infinity });
      return team.run("routine", { ...ask, seconds: 1000 }).until(50);
    };
    const late = full().until(100 * size - 1).run("urgent", { ...ask, priority: 50, seconds: 1000 }).until(DAY);
    assert.deepEqual([late.startOf("urgent"), late.startOf("routine")], [100 * size, 100 * size + 1000]);
    const raised = full().run("raised", { ...ask, seconds: 1000 }).until(100 * size - 1);
    raised.engine.setPriority(raised.idOf("raised"), 50);
    assert.equal(raised.until(DAY).startOf("raised"), 100 * size);
  }
});

Deno.test("a task is stopped at its timeout, counted from its own start, and that uses a retry", () => {
  const team = new Team([{ vcores: 1 }]).run("first", { seconds: 500 })
    .run("slow", { timeout: 100, retries: 1 })
    .until(DAY);
  assert.deepEqual(team.stops, [600, 700].map((at) => ({ name: "slow", at, cause: "timed-out" })));
  const { finalStatus, diagnostics } = team.engine.application(team.idOf("slow"));
  assert.deepEqual([finalStatus, diagnostics], ["FAILED", "Task 0 failed: It ran for its limit of 1m 40s"]);
  for (const timeoutMs of [0, -1, 1.5, NaN]) {
    assert.throws(() => new Engine().submit({ user: "ada", asks: [{ timeoutMs }] }), /timeoutMs/);
  }
});

for (const [scheduler, config] of Object.entries(SCHEDULERS)) {
  Deno.test(`${scheduler}: explain gives the expected start, if it is known, and the job starts then`, () => {
    const team = new Team([{}], { ...config, ...NO_PREEMPTION }).run("first", {
      count: 4,
      seconds: 1000,
      timeout: 1000,
    })
      .run("wide", { count: 8, gang: true, seconds: 500, timeout: 500 })
      .run("next", { vcores: 6, seconds: 2000 })
      .run("last", { vcores: 6 })
      .until(100);
    const expected = ["wide", "next", "last"].map((name) => team.explain(name).expectedStartMs);
    assert.deepEqual(expected, [1_000_000, 1_500_000, undefined]);
    team.until(DAY);
    assert.deepEqual([team.startOf("wide"), team.startOf("next")], [1000, 1500]);
  });
}

Deno.test("explain says which timeout would start a job now, and that one does", () => {
  const team = new Team([{}]).run("first", { count: 4, timeout: 3600 })
    .run("wide", { count: 8, gang: true })
    .until(600)
    .run("small", { timeout: 7200 });
  const { code, text, remedy } = team.explain("small").reason;
  assert.deepEqual([code, remedy.timeoutMs], ["behind", 3_000_000]);
  assert.match(
    text,
    /kept for application_0_0002 \(wide\).*in 50m at the latest.*timeout of 50m or less it would start/,
  );
  assert.equal(team.run("shorter", { timeout: 3000 }).startOf("shorter"), 600);
  assert.equal(team.run("too large", { vcores: 4 }).explain("too large").reason.remedy.timeoutMs, undefined);
});

Deno.test("while nothing can change, no step is asked for", () => {
  for (const config of [...Object.values(SCHEDULERS), TWO_QUEUES]) {
    const queue = config === TWO_QUEUES ? "a" : undefined;
    const team = new Team([{}], config).run("first", { queue, count: 6, seconds: 10 * DAY })
      .run("wide", { queue, count: 8, gang: true })
      .run("small", { queue })
      .until(20 * DAY);
    assert.equal(team.startOf("wide"), 10 * DAY);
    assert.ok(team.steps < 20, `${team.steps} steps`);
  }
});

Deno.test("in a large pool too, a gang starts once enough nodes have come free, early or not", () => {
  for (const limited of [true, false]) {
    const team = new Team(Array.from({ length: 400 }, () => ({ vcores: 1 })));
    const ends = Array.from({ length: 400 }, (_, task) => 1000 + task * 7919 % 400);
    ends.forEach((seconds, task) => team.run("first", { seconds, timeout: limited ? 2000 + task : undefined }));
    team.run("wide", { user: "bob", count: 60, gang: true }).run("stream", { count: 1000 })
      .until(1030)
      .run("urgent", { priority: 1, count: 10 })
      .until(2000);
    assert.deepEqual([team.startOf("urgent"), team.startOf("wide"), team.startOf("stream")], [1030, 1069, 1070]);
  }
});
