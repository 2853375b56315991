import assert from "node:assert/strict";
import { Engine, Refusal, simulate } from "../../engine/mod.ts";
import { capacity, CS } from "../support/engine.ts";

const node = (id) => ({ id, memoryMb: 4096, vcores: 4 });
const xml = (properties) =>
  `<configuration>${
    Object.entries(properties).map(([name, value]) =>
      `<property><name>${name}</name><value>${value}</value></property>`
    ).join("")
  }</configuration>`;
const HALVES = capacity({
  "root.queues": "a,b",
  "root.a.capacity": 50,
  "root.b.capacity": 50,
  "root.a.user-limit-factor": 2,
});

Deno.test("an engine takes its configuration as XML text, files or properties", () => {
  for (const config of [xml(HALVES), [{ name: "capacity-scheduler.xml", text: xml(HALVES) }], HALVES]) {
    const engine = new Engine({ config });
    engine.addNode(node("n1"));
    assert.deepEqual(engine.queues().map(({ path, guaranteed }) => `${path} ${guaranteed.memoryMb}`), [
      "root 4096",
      "root.a 2048",
      "root.b 2048",
    ]);
  }
});

Deno.test("broken XML is refused with its file and line, and changes nothing", () => {
  const engine = new Engine({ config: HALVES });
  const refusal = (error) =>
    error instanceof Refusal && error.code === "invalid-configuration" && /^bad\.xml:2: /.test(error.message);
  assert.throws(
    () => engine.configure([{ name: "bad.xml", text: "<configuration>\n<property></configuration>" }]),
    refusal,
  );
  assert.equal(engine.queues().length, 3);
});

Deno.test("the host hears of containers that the engine takes back, and of the tasks that replace them", () => {
  const engine = new Engine();
  ["n1", "n2"].forEach((id) => engine.addNode(node(id)));
  const app = engine.submit({ user: "ci", lifetimeMs: 60_000, asks: [{ id: "build" }] });
  const startMs = 1_800_000_000_000;
  const { granted: [first], nextStepMs } = engine.step(startMs);
  assert.deepEqual([first.application, first.ask, nextStepMs], [app, "build", startMs + 60_000]);
  engine.removeNode(first.node);
  const { granted: [second], stopped } = engine.step(startMs + 1);
  assert.deepEqual(stopped, [{ ...first, cause: "node-lost" }]);
  engine.complete(first.id);
  assert.deepEqual(engine.application(app).containers, [second]);
  assert.deepEqual(engine.step(nextStepMs).stopped, [{ ...second, cause: "killed" }]);
});

Deno.test("the host can speak for a master", () => {
  const engine = new Engine();
  engine.addNode(node("n1"));
  const app = engine.submit({ user: "ci", master: {} });
  assert.throws(() => engine.request(app, [{}]), { code: "conflict" });
  assert.equal(engine.step(0).granted[0].ask, "master");
  engine.request(app, [{ id: "a", count: 1 }]);
  engine.request(app, [{ id: "a", count: 2 }]);
  assert.equal(engine.step(1).granted.length, 2);
  engine.finish(app, "FAILED", "gave up");
  const { state, finalStatus, diagnostics } = engine.application(app);
  assert.deepEqual([state, finalStatus, diagnostics, engine.step(2).stopped.length], [
    "FINISHED",
    "FAILED",
    "gave up",
    3,
  ]);
});

Deno.test("the host can move, reprioritise, drain, label, explain and plan", () => {
  const config = { ...HALVES, "yarn.cluster.max-application-priority": "9" };
  const engine = new Engine({ config });
  engine.addLabel("spare", { exclusive: false });
  engine.addNode(node("n1"));
  const [first, second] = [1, 2].map(() => engine.submit({ user: "ci", queue: "a", asks: [{ count: 4 }] }));
  engine.setPriority(second, 1);
  engine.move(first, "b");
  engine.move(second, "b");
  assert.deepEqual(engine.step(0).granted.map(({ application }) => application), [second, second, second]);
  const { properties } = engine.explain(second).reason.remedy;
  assert.deepEqual(properties, { [`${CS}root.b.user-limit-factor`]: "1.1" });
  assert.deepEqual(engine.plan({ ...config, ...properties }).applications.map(({ starts }) => starts), [0, 1]);
  engine.addNode({ ...node("n2"), label: "spare" });
  engine.drainNode("n1", 0);
  engine.kill(first);
  const { granted, stopped } = engine.step(1);
  assert.deepEqual([stopped.length, granted.map(({ node }) => node)], [3, ["n2", "n2", "n2", "n2"]]);
});

Deno.test("an engine forgets old applications by itself", () => {
  const engine = new Engine();
  engine.addNode(node("n1"));
  const apps = Array.from({ length: 2100 }, (_, second) => {
    const app = engine.submit({ user: "ci", asks: [{}] });
    engine.complete(engine.step(second * 1000).granted[0].id);
    return app;
  });
  assert.throws(() => engine.application(apps[0]), { code: "not-found" });
  assert.equal(engine.application(apps.at(-1000)).state, "FINISHED");
});

Deno.test("a scenario that is wrong is refused with the place and the cause", () => {
  for (
    const [scenario, cause] of [
      [[], /it must be an object/],
      [{ apps: [{ name: "a", asks: [{ cout: 2 }] }] }, /apps\[0\]\.asks\[0\]\.cout is not known; use .*count/],
      [{ apps: [{}] }, /apps\[0\]\.name is missing/],
      [{ apps: [{ name: "a" }, { name: "a" }] }, /two applications named "a"/],
      [{ observe: [1.5] }, /observe\[0\] must be a whole number/],
      [{ nodes: [{ count: 60_000 }, { count: 60_000 }] }, /more than 100000 nodes/],
      [{ configFiles: ["a.xml"] }, /pass the text of its configFiles/],
    ]
  ) assert.throws(() => simulate(scenario), cause);
});

Deno.test("a play skips the seconds in which nothing happens, and its properties win over its files", () => {
  const files = [{ name: "a.xml", text: xml({ "yarn.scheduler.minimum-allocation-mb": "4096", ...HALVES }) }];
  const { observations, allocations } = simulate({
    configFiles: ["a.xml"],
    config: { "yarn.scheduler.minimum-allocation-mb": 2048 },
    nodes: [{ memoryMb: 8192 }],
    apps: [{ name: "__proto__", queue: "a", asks: [{ count: 6, seconds: 10_000_000 }] }],
    observe: [15_000_000],
  }, { files });
  assert.equal(allocations, 7);
  assert.deepEqual(Object.entries(observations[0].apps), [
    ["__proto__", {
      state: "RUNNING",
      queue: "root.a",
      containers: 4,
      memoryMb: 8192,
      vcores: 4,
      finished: 3,
      preempted: 0,
    }],
  ]);
});
