import assert from "node:assert/strict";
import { createdQueue } from "../../engine/config/queues/dynamic.ts";
import { resolveEntitlements } from "../../engine/config/entitlements.ts";
import { checkConfig } from "../../engine/config/lint/lint.ts";
import { withSetting } from "../../engine/config/mutation.ts";
import { placeApplication } from "../../engine/config/placement.ts";
import { declaredTree } from "../../engine/config/queues/lookup.ts";
import { assertRefused, compiled, FAIR, queueOf } from "./support.ts";

const allocations = (body) => `<allocations>${body}</allocations>`;
const policy = (rules) => `<queuePlacementPolicy>${rules}</queuePlacementPolicy>`;
const FILE = allocations(`
  <queueMaxAppsDefault>9</queueMaxAppsDefault>
  <defaultMinSharePreemptionTimeout>30</defaultMinSharePreemptionTimeout>
  <queue name="eng">
    <weight> 2.5 </weight>
    <maxResources>50%</maxResources>
    <maxChildResources>memory-mb=1024</maxChildResources>
    <fairSharePreemptionTimeout>5</fairSharePreemptionTimeout>
    <allowPreemptionFrom>false</allowPreemptionFrom>
    <queue name="etl">
      <minResources>2048 MB 2 vcores</minResources>
      <schedulingPolicy>FIFO</schedulingPolicy>
      <maxAMShare>-1.0f</maxAMShare>
      <aclSubmitApps> eng</aclSubmitApps>
    </queue>
  </queue>
  <user name="ann"><maxRunningApps>2</maxRunningApps></user>`);

function place(text, request, properties = {}) {
  const config = compiled({ ...FAIR, ...properties }, text);
  return placeApplication(
    config,
    { user: "j.doe", groups: ["staff", "eng"], name: "job", ...request },
    declaredTree(config.root),
  ).path;
}

Deno.test("an allocation file gives nested queues with defaults and inheritance", () => {
  const config = compiled({ "yarn.scheduler.fair.preemption": true }, FILE);
  const [eng, etl] = ["root.eng", "root.eng.etl"].map((path) => queueOf(config, path));
  assert.deepEqual([config.scheduler, eng.fair.weight, etl.fair.policy, etl.fair.maxAmShare], [
    "fair",
    2.5,
    "fifo",
    -1,
  ]);
  assert.deepEqual([etl.fair.minSharePreemptionTimeoutMs, etl.fair.fairSharePreemptionTimeoutMs], [30_000, 5000]);
  assert.deepEqual([config.root.preemptionDisabled, etl.preemptionDisabled, [...etl.submitAcl.groups]], [false, true, [
    "eng",
  ]]);
  assert.deepEqual([etl.maxParallelApps, ...["ann", "bob"].map(config.userMaxParallelApps)].map(({ value }) => value), [
    9,
    2,
    Infinity,
  ]);
  assert.deepEqual(createdQueue(config, eng, "new", true).fair.maxResources[0], { quantity: 1024 });
  const tree = declaredTree(config.root);
  const { guaranteed, maximum } = resolveEntitlements(config, tree.root, "", [8192, 9]).get(tree.get(etl.path));
  assert.deepEqual([guaranteed, maximum], [[2048, 2], [4096, 4]]);
});

Deno.test("Fair places by its policy, or by its two properties", () => {
  assert.deepEqual([place(FILE, {}), place(FILE, { queue: "a.b" })], ["root.j_dot_doe", "root.a.b"]);
  assert.equal(place(FILE, { queue: "a" }, { "yarn.scheduler.fair.allow-undeclared-pools": false }), "root.default");
  assert.throws(() => place(FILE, { queue: "eng.etl.x" }), /is a leaf/);
  const nested = allocations(
    '<queue name="eng" type="parent"/>' +
      policy('<rule name="nestedUserQueue"><rule name="secondaryGroupExistingQueue"/></rule><rule name="reject"/>'),
  );
  assert.equal(place(nested, {}), "root.eng.j_dot_doe");
  assert.throws(() => place(nested, { groups: ["staff"] }), /rejects/);
});

Deno.test("a bad allocation file is refused with the cause", () => {
  const cases = [
    ['<queue name="a"><minResources>20000</minResources></queue>', /"20000" is not resources/],
    ['<queue name="a" type="parent"><maxAMShare>1</maxAMShare></queue>', /parent queue cannot have a maxAMShare/],
    ['<queue name="root"/><queue name="a"/>', /beside it/],
    ['<queue name="a.b"/>', /has a dot/],
    ["<defaultQueueSchedulingPolicy>fifo</defaultQueueSchedulingPolicy>", /not one of fair, drf/],
    [policy('<rule name="user"/><rule name="default"/>'), /never be reached/],
    [policy('<rule name="specified"/>'), /get past/],
    [policy('<rule name="nestedUserQueue"/>'), /needs a rule inside/],
  ];
  for (const [body, cause] of cases) assertRefused(FAIR, cause, allocations(body));
});

Deno.test("problems in an allocation file have its name and line", () => {
  const text = allocations('\n<queue name="a">\n<weight>x</weight>\n<maxResouces>1%</maxResouces></queue>');
  const { problems } = checkConfig([{ name: "fair.xml", text }]);
  assert.deepEqual(problems.map(({ file, line }) => `${file}:${line}`), ["fair.xml:3", "fair.xml:4"]);
  assert.match(problems[1].message, /did you mean <maxResources>/);
});

Deno.test("a setting of the allocation file can be changed by the name that it reports", () => {
  const before = compiled(FAIR, FILE);
  const settings = (
    config,
  ) => [
    queueOf(config, "root.eng.etl").maxParallelApps,
    config.root.maxParallelApps,
    ...["ann", "bob"].map(config.userMaxParallelApps),
  ];
  const source = settings(before).reduce(
    (source, { property }, index) => withSetting(source, property, `${20 + index}`),
    before.source,
  );
  const after = compiled(source.properties, source.fairAllocations);
  assert.deepEqual(settings(after).map(({ value }) => value), [20, 21, 22, 23]);
  assert.deepEqual(queueOf(after, "root.eng.etl").submitAcl, queueOf(before, "root.eng.etl").submitAcl);
});
