import assert from "node:assert/strict";
import * as fc from "fast-check";
import { CLUSTER, MODE } from "../../engine/config/properties/cluster.ts";
import { compileConfig } from "../../engine/config/compile.ts";
import { resolveEntitlements } from "../../engine/config/entitlements.ts";
import { propertiesToXml } from "../../protocol/config_xml.ts";
import { FAIR_FILE, FAIR_QUEUE } from "../../engine/config/fair/elements.ts";
import { checkConfig, lintSource } from "../../engine/config/lint/lint.ts";
import { applyMutation } from "../../engine/config/mutation.ts";
import { placeApplication } from "../../engine/config/placement.ts";
import { hasErrors } from "../../engine/config/model/problems.ts";
import { declaredTree } from "../../engine/config/queues/lookup.ts";
import { PARTITION, QUEUE } from "../../engine/config/properties/queue.ts";
import { CAPACITY, FAIR, PREEMPTION } from "../../engine/config/properties/scheduler.ts";
import { escapeXml } from "../../engine/values/xml_escape.ts";
import { Refusal } from "../../engine/values/errors.ts";
import { PREFIX, siblings, sourceOf } from "./support.ts";

const RUNS = { seed: Number(Deno.env.get("FUZZ_SEED") ?? 1), numRuns: Number(Deno.env.get("FUZZ_RUNS") ?? 500) };
const TOKENS = [
  ...'[]=,.:*% \n-w{}"',
  ..."0 1 50 -1 1e38 1e999 true memory= vcores= Gi mb vcores u: g: %user %specified %secondary_group root root. a b fair"
    .split(" "),
  ..."__proto__ constructor ${a} json STOPPED [memory=9] 1w 50%".split(" "),
];
const text = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.array(fc.constantFrom(...TOKENS), { minLength: 1, maxLength: 5 }).map((parts) => parts.join("")),
  },
  { weight: 1, arbitrary: fc.string({ unit: "binary" }) },
);
const nameIn = (...tables) =>
  fc.constantFrom(...tables.flatMap((table) => Object.values(table).map(({ name }) => name)));
const queueKey = fc.tuple(
  fc.constantFrom("root.", "root.a.", "root.b.", "root.*.", "root.."),
  fc.constantFrom("", "", "accessible-node-labels.x.", "auto-queue-creation-v2.template.", "leaf-queue-template."),
  fc.oneof(nameIn(PARTITION), nameIn(QUEUE), text),
).map((parts) => PREFIX + parts.join(""));
const BASE = { ...siblings("1w", "1w"), "root.b.auto-queue-creation-v2.enabled": true };
const request = fc.record({
  user: text,
  groups: fc.array(text, { maxLength: 3 }),
  name: text,
  queue: fc.option(text, { nil: undefined, freq: 2 }),
});

function orRefusal(work) {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

/** The lint agrees with the validator, and whatever they accept can be used. */
function exercise(source, request) {
  const { config } = compileConfig(source);
  assert.equal(hasErrors(lintSource(source)), config === undefined);
  if (!config) return;
  const tree = declaredTree(config.root);
  for (const label of ["", "x"]) {
    for (
      const { guaranteed, maximum } of resolveEntitlements(
        config,
        tree.root,
        label,
        config.resourceTypes.map(() => 64),
      ).values()
    ) {
      assert.ok([...guaranteed, ...maximum].every((amount) => Number.isFinite(amount) && amount >= 0));
    }
  }
  const placed = orRefusal(() => placeApplication(config, request, tree));
  if (placed) {
    assert.ok(placed.create.length > 0 ? placed.create.at(-1) === placed.path : tree.get(placed.path).config.leaf);
  }
}

Deno.test("any value of any property is accepted or reported", () => {
  const entry = fc.tuple(fc.oneof(queueKey, queueKey, nameIn(CLUSTER, MODE, CAPACITY, PREEMPTION, FAIR)), text);
  fc.assert(
    fc.property(
      fc.array(entry, { maxLength: 3 }),
      request,
      (entries, request) => exercise(sourceOf({ ...BASE, ...Object.fromEntries(entries) }), request),
    ),
    RUNS,
  );
});

Deno.test("any mapping rule places, refuses or is reported", () => {
  const rule = fc.record({
    type: fc.constantFrom("user", "group", "application"),
    matches: fc.oneof(fc.constant("*"), text),
    policy: fc.constantFrom(
      "specified",
      "custom",
      "setDefaultQueue",
      "secondaryGroupUser",
      "applicationName",
      "constructor",
    ),
    parentQueue: fc.oneof(fc.constant("root.b"), text, fc.jsonValue()),
    customPlacement: text,
    value: text,
    fallbackResult: fc.constantFrom("skip", "placeDefault", "reject"),
  }, { requiredKeys: ["type", "matches", "policy"] });
  const json = fc.oneof(fc.array(rule, { maxLength: 2 }).map((rules) => JSON.stringify({ rules })), fc.json());
  const rules = fc.oneof(
    json.map((json) => ({ "mapping-rule-format": "json", "mapping-rule-json": json })),
    text.map((target) => ({ "queue-mappings": `u:%user:${target}` })),
  );
  fc.assert(fc.property(rules, request, (rules, request) => exercise(sourceOf({ ...BASE, ...rules }), request)), RUNS);
});

Deno.test("any element of an allocation file is accepted or reported", () => {
  const element = (table) =>
    fc.tuple(nameIn(table), text).map(([name, value]) => `<${name}>${escapeXml(value)}</${name}>`);
  fc.assert(
    fc.property(element(FAIR_FILE), element(FAIR_QUEUE), fc.boolean(), request, (top, inner, atTop, request) => {
      exercise(sourceOf({}, `<allocations>${atTop ? top : `<queue name="a">${inner}</queue>`}</allocations>`), request);
    }),
    RUNS,
  );
});

Deno.test("damaged XML is accepted or reported with a line", () => {
  const clean = propertiesToXml(sourceOf(BASE).properties);
  const noise = fc.oneof(
    text,
    fc.constantFrom("<", "&", "]]>", "<!--", "<property>", "</name>", "&#0;", "<?x?>", "<!DOCTYPE"),
  );
  fc.assert(
    fc.property(fc.nat(clean.length), fc.nat(30), noise, (at, cut, noise) => {
      const { ok, problems } = checkConfig([{
        name: "f.xml",
        text: clean.slice(0, at) + noise + clean.slice(at + cut),
      }]);
      assert.equal(ok, !hasErrors(problems));
      assert.ok(problems.every(({ file, line }) => file === "f.xml" && line >= 1));
    }),
    RUNS,
  );
});

Deno.test("any mutation gives a source or a refusal, and leaves its input alone", () => {
  const path = fc.oneof(text, text.map((name) => `root.${name}`));
  const queues = fc.array(
    fc.record({ queue: path, params: fc.array(fc.tuple(nameIn(PARTITION, QUEUE), text), { maxLength: 2 }) }),
    { maxLength: 2 },
  );
  const mutation = fc.record({
    removeQueues: fc.array(path, { maxLength: 1 }),
    addQueues: queues,
    updateQueues: queues,
  }, { requiredKeys: [] });
  fc.assert(
    fc.property(mutation, request, (mutation, request) => {
      const source = sourceOf(BASE);
      const changed = orRefusal(() => applyMutation(source, mutation));
      assert.deepEqual(source, sourceOf(BASE));
      if (changed) exercise(changed, request);
    }),
    RUNS,
  );
});
