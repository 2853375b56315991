import assert from "node:assert/strict";
import { createdQueue, drainingQueue } from "../../engine/config/queues/dynamic.ts";
import { resolveEntitlements } from "../../engine/config/entitlements.ts";
import { placeApplication } from "../../engine/config/placement.ts";
import { declaredTree } from "../../engine/config/queues/lookup.ts";
import { assertRefused, compiled, PREFIX, queueOf, siblings } from "./support.ts";

const TREE = {
  "root.queues": "default,eng,ops,home",
  "root.eng.queues": "test,batch",
  "root.ops.queues": "test",
  "root.home.auto-queue-creation-v2.enabled": true,
  ...Object.fromEntries(
    ["default", "eng", "ops", "home", "eng.test", "eng.batch", "ops.test"].map((
      path,
    ) => [`root.${path}.capacity`, "1w"]),
  ),
};
const LEGACY = {
  ...siblings(50, 50),
  "root.a.auto-create-child-queue.enabled": true,
  "root.a.leaf-queue-template.capacity": 40,
  "queue-mappings": "u:%user:a.%user",
};

function place(short, request = {}, root?) {
  const config = compiled(short);
  return placeApplication(
    config,
    { user: "j.doe", groups: ["staff", "x", "ops"], name: "job", ...request },
    declaredTree(root ?? config.root),
  );
}

const json = (...rules) => ({
  ...TREE,
  "mapping-rule-format": "json",
  "mapping-rule-json": JSON.stringify({ rules: rules.map((rule) => ({ type: "user", matches: "*", ...rule })) }),
});

Deno.test("a queue is named in full, by a unique short name, or not at all", () => {
  const paths = [undefined, "", "batch", "eng.test", "root.ops.test"].map((queue) => place(TREE, { queue }).path);
  assert.deepEqual(paths, ["root.default", "root.default", "root.eng.batch", "root.eng.test", "root.ops.test"]);
  assert.throws(() => place(TREE, { queue: "test" }), /root\.eng\.test or root\.ops\.test/);
  assert.throws(() => place(TREE, { queue: "eng" }), /not a leaf/);
  assert.throws(() => place(TREE, { queue: "root.eng.new" }), { code: "unknown-queue" });
  for (const queue of ["root-default", "root.root-default"]) {
    assert.throws(() => place(siblings(50), { queue }), /unknown queue/);
  }
});

Deno.test("queue-mappings apply to a named queue only with the override", () => {
  const mapped = { ...TREE, "queue-mappings": "u:ann:batch, g:ops:root.home.%primary_group.%user" };
  assert.deepEqual(place(mapped), {
    path: "root.home.staff.j_dot_doe",
    create: ["root.home.staff", "root.home.staff.j_dot_doe"],
  });
  assert.equal(place(mapped, { user: "ann", queue: "ops.test" }).path, "root.ops.test");
  assert.equal(
    place({ ...mapped, "queue-mappings-override.enable": true }, { user: "ann", queue: "ops.test" }).path,
    "root.eng.batch",
  );
  assert.equal(place({ ...TREE, "queue-mappings": "u:%user:%user" }).path, "root.default");
  assert.equal(place({ ...TREE, "queue-mappings": "u:%user:root.%secondary_group.test" }).path, "root.ops.test");
});

Deno.test("JSON rules skip, fall back, reject and set the default", () => {
  const miss = { policy: "user", parentQueue: "root.home", create: false };
  assert.equal(place(json(miss, { policy: "applicationName", parentQueue: "home" })).path, "root.home.job");
  const setDefault = { policy: "setDefaultQueue", value: "root.eng.batch" };
  assert.equal(place(json(setDefault, { ...miss, fallbackResult: "placeDefault" })).path, "root.eng.batch");
  assert.throws(() => place(json({ ...miss, fallbackResult: "reject" })), /rule 1 .* rejects it/);
});

Deno.test("rules that can never work are refused", () => {
  assertRefused({ ...TREE, "queue-mappings": "u:ann" }, /rule 1.*not of the form/);
  assertRefused({ ...TREE, "queue-mappings": "u:ann:batch,u:bob:nowhere" }, /rule 2.*"nowhere"/);
  assertRefused({ ...TREE, "queue-mappings": "u:%user:root.default.%user" }, /is a leaf/);
  assertRefused(json({ policy: "custom" }), /customPlacement/);
  assertRefused(json({ policy: "usr" }), /"usr" is not one of/);
});

Deno.test("creation is limited in depth, number and name", () => {
  assert.throws(() => place(TREE, { queue: "root.home.a.b.c" }), /maximum-queue-depth/);
  assert.throws(
    () => place({ ...TREE, "root.home.auto-queue-creation-v2.max-queues": 0 }, { queue: "home.a" }),
    /max-queues/,
  );
  for (const queue of ["root.home.", "root.home.a\nb", `root.home.${"x".repeat(300)}`]) {
    assert.throws(() => place(TREE, { queue }), /the name/);
  }
});

Deno.test("a created queue takes its own settings, then its kind's template, the common one, and wildcards", () => {
  const v2 = "auto-queue-creation-v2";
  const config = compiled({
    ...TREE,
    [`root.home.${v2}.template.priority`]: 1,
    [`root.home.${v2}.leaf-template.priority`]: 2,
    "root.home.vip.priority": 3,
    [`root.home.*.${v2}.template.capacity`]: "4w",
  });
  const home = queueOf(config, "root.home");
  const [leaf, vip, team] = [["ann", true], ["vip", true], ["team", false]].map((shape) =>
    createdQueue(config, home, ...shape)
  );
  assert.deepEqual([team.priority, leaf.priority, vip.priority], [1, 2, 3]);
  assert.deepEqual([leaf.userLimitFactor.value, leaf.partition("").capacity.value.weight, leaf.idleExpiryMs], [
    -1,
    1,
    300_000,
  ]);
  assert.deepEqual(createdQueue(config, team, "bob", true).partition("").capacity, {
    value: { mode: "weight", weight: 4 },
    property: `${PREFIX}root.home.*.${v2}.template.capacity`,
  });
  assert.equal(drainingQueue(config, home, "old", true).state, "STOPPED");
});

Deno.test("the common template's ordering-policy goes to the kind of queue that has it", () => {
  const name = "root.home.auto-queue-creation-v2.template.ordering-policy";
  const orderings = (policy) => {
    const config = compiled({ ...TREE, [name]: policy });
    const [leaf, parent] = [true, false].map((leaf) => createdQueue(config, queueOf(config, "root.home"), "x", leaf));
    return [leaf.ordering, parent.childOrdering];
  };
  assert.deepEqual(orderings("fair"), ["fair", "utilization"]);
  assert.deepEqual(orderings("priority-utilization"), ["fifo", "priority-utilization"]);
  assertRefused({ ...TREE, [name]: "fiar" }, /template\.ordering-policy/);
});

Deno.test("legacy leaves need a mapping rule, and get their template's capacity while it fits", () => {
  assert.deepEqual(place(LEGACY).create, ["root.a.j_dot_doe"]);
  assert.throws(() => place(LEGACY, { queue: "root.a.x" }), /through a mapping rule/);
  const config = compiled(LEGACY);
  const parent = queueOf(config, "root.a");
  const children = ["x", "y", "z"].map((name) => createdQueue(config, parent, name, true));
  const tree = declaredTree({ ...config.root, children: [{ ...parent, children }] });
  const entitlements = resolveEntitlements(config, tree.root, "", [1000, 10]);
  assert.deepEqual(children.map(({ path }) => entitlements.get(tree.get(path)).guaranteed[0]), [200, 200, 0]);

  const failing = { ...LEGACY, "root.a.auto-create-child-queue.fail-on-exceeding-parent-capacity": true };
  const full = {
    ...config.root,
    children: [{ ...queueOf(compiled(failing), "root.a"), children: children.slice(0, 2) }],
  };
  assert.throws(() => place(failing, {}, full), /no longer fits/);
});

Deno.test("FIFO puts everything in its one queue", () => {
  const fifo = {
    "yarn.resourcemanager.scheduler.class":
      "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fifo.FifoScheduler",
  };
  assert.deepEqual(place(fifo, { queue: "any" }), { path: "root.default", create: [] });
});
