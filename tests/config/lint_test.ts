import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { loadConfigFiles } from "../../cli/config_files.ts";
import { SMALL_POOL } from "../../engine/config/defaults.ts";
import { checkConfig, lintSource } from "../../engine/config/lint.ts";
import { checked, siblings } from "./support.ts";

const QUIET = { ...siblings(50, 50), "user-limit-factor": -1, "resource-calculator": "DominantResourceCalculator" };
const messages = (short) => checked({ ...QUIET, ...short }).problems.map(({ message }) => message).join("\n");
const pathOf = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url));

Deno.test("the default and the example queues are clean, and the example has the recorded cluster's shares", async () => {
  assert.deepEqual([lintSource(SMALL_POOL), messages({})], [[], ""]);
  const { problems, queues } = checkConfig(await loadConfigFiles([pathOf("examples/queues")]));
  assert.deepEqual(problems, []);
  const { config } = JSON.parse(await Deno.readTextFile(pathOf("peer/rest/scenario.json")));
  assert.deepEqual(queues, checked(config).queues);
  assert.deepEqual(queues["root.dev.training"], { state: "RUNNING", absoluteCapacity: 20, absoluteMaxCapacity: 100 });
});

Deno.test("every problem comes at once, each at its line", () => {
  const { ok, problems } = checked({ ...QUIET, "root.a.capacity": "x", "root.b.state": "UP", "root.b.priorty": 1 });
  assert.deepEqual([ok, problems.map(({ severity, line }) => `${severity} ${line}`)], [false, [
    "error 8",
    "error 20",
    "warning 16",
  ]]);
});

Deno.test("a property without effect is reported with what was meant", () => {
  const cases = [
    ["root.a.maximum-capactiy", /did you mean \S+root\.a\.maximum-capacity\?/],
    ["root.a.acl_submit_jobs", /did you mean \S+acl_submit_applications/],
    ["root.A.user-limit-factor", /no queue "A"; did you mean root\.a/],
    ["root.gone.capacity", /add it to \S+root\.queues/],
    ["a.minimum-user-limit-percent", /did you mean \S+capacity\.root\.a\.minimum/],
    ["yarn.scheduler.capacty.root.a.priority", /did you mean yarn\.scheduler\.capacity\.root\.a\.priority/],
    ["yarn.acl.enabel", /did you mean yarn\.acl\.enable\?/],
    ["root.user-limit-factor", /no effect on a parent/],
    ["root.a.acl_application_max_priority", /does not act on it/],
    ["yarn.nodemanager.resource.memory-mb", /does not act on it.*heddle agent/],
    ["yarn.scheduler.fair.max.assign", /no effect under the capacity scheduler/],
    ["yarn.resource-types.disk.units", /does not list "disk"/],
  ];
  for (const [name, advice] of cases) assert.match(messages({ [name]: 1 }), advice);
});

Deno.test("W3: the lint warns wherever capacity times user-limit-factor is below the maximum", () => {
  const shares = { ...siblings(90, 10), "user-limit-factor": 1 };
  assert.match(
    messages(shares),
    /root\.a stops at 90%.*root\.a\.user-limit-factor to -1 or 1\.12.*\n.*root\.b stops at 10%/,
  );
  assert.equal(messages({ ...shares, "root.a.maximum-capacity": 90, "root.b.user-limit-factor": 10 }), "");
});

Deno.test("W6: access to a label and capacity on it are checked along the whole path, both ways", () => {
  const tree = { "root.a.queues": "x", "root.a.x.capacity": 100, "root.b.accessible-node-labels": " " };
  const access = { "root.a.accessible-node-labels": "gpu" };
  const [above, own] = ["a", "a.x"].map((path) => ({ [`root.${path}.accessible-node-labels.gpu.capacity`]: 100 }));
  assert.equal(messages({ ...tree, ...access, ...above, ...own }), "");
  assert.match(
    messages({ ...tree, ...access, ...own }),
    /root\.a\.x may use label gpu.*set \S+root\.a\.accessible-node-labels\.gpu\.capacity\.$/m,
  );
  assert.match(
    messages({ ...tree, ...access }),
    /root\.a\.accessible-node-labels\.gpu\.capacity and \S+root\.a\.x\.accessible/,
  );
  const barred = { ...tree, "root.a.accessible-node-labels": " ", ...above, ...own };
  assert.match(
    messages(barred),
    /root\.a\.x has capacity on label gpu.*add it to \S+root\.a\.accessible-node-labels\./,
  );
});

Deno.test("valid settings that defeat their purpose get a warning", () => {
  assert.match(messages({ "resource-calculator": "DefaultResourceCalculator" }), /CPU is not limited/);
  assert.match(messages(siblings("[memory=1,disk=3]", "[memory=1]")), /"disk", which is ignored/);
  assert.match(messages({ "maximum-am-resource-percent": 50 }), /is a fraction/);
  assert.match(messages({ "root.a.maximum-capacity": 20 }), /guaranteed 50%.*only 20%/);
  assert.match(messages(siblings(100, 0)), /root\.b refuses every application/);
  assert.match(messages({ "root.a.acl_submit_applications": "ann" }), /until yarn\.acl\.enable/);
  assert.match(messages({ "root.a.acl_submit_applications": "ann", "yarn.acl.enable": true }), /root allows everyone/);
  assert.match(messages({ "yarn.acl.enable": "yes" }), /neither true nor false/);
});

Deno.test("config check prints JSON and exits with 1 for a refusal", async () => {
  const run = async (...words) => {
    const args = [
      "run",
      "-A",
      "--no-check",
      "--config",
      pathOf("deno.json"),
      pathOf("cli/main.ts"),
      "config",
      "check",
      ...words,
    ];
    const { code, stdout } = await new Deno.Command(Deno.execPath(), { args }).output();
    return { code, text: new TextDecoder().decode(stdout) };
  };
  const [good, bad] = await Promise.all([run(pathOf("examples/queues")), run(pathOf("LICENSE"), "--json")]);
  assert.deepEqual([good.code, bad.code], [0, 1]);
  assert.match(good.text, /root\.test +RUNNING +30% +50%/);
  const { ok, problems: [{ severity, file, line }], queues } = JSON.parse(bad.text);
  assert.deepEqual([ok, severity, file, line, queues], [false, "error", pathOf("LICENSE"), 1, {}]);
});
