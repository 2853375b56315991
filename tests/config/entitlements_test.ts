import assert from "node:assert/strict";
import { applicationLimits, resolveEntitlements } from "../../engine/config/entitlements.ts";
import { declaredTree } from "../../engine/config/queues/lookup.ts";
import { compiled, siblings } from "./support.ts";

// Random trees as Hadoop 3.4.2 works them out. For each partition and queue: guaranteed memory and vcores, maximum
// memory and vcores, absolute capacity and maximum, and for an unlabelled leaf its application limits.
const RECORDED = Deno.readTextFileSync(new URL("hadoop_entitlements.jsonl", import.meta.url)).trim().split("\n");

Deno.test("percentages, weights and absolute resources come to exactly what they do in Hadoop", () => {
  for (const [index, { config: short, totals, hadoop }] of RECORDED.map((line) => JSON.parse(line)).entries()) {
    const config = compiled(short);
    const { root } = declaredTree(config.root);
    const labels = Object.keys(totals);
    const partitions = new Map(labels.map((label) => [label, resolveEntitlements(config, root, label, totals[label])]));
    for (const [label, entitlements] of partitions) {
      for (const [queue, { guaranteed, maximum, absoluteCapacity, absoluteMaximumCapacity }] of entitlements) {
        const ours = [...guaranteed, ...maximum, absoluteCapacity, absoluteMaximumCapacity];
        if (label === "" && queue.config.leaf) {
          const limits = applicationLimits(config, queue, (label) => partitions.get(label).get(queue), labels);
          ours.push(limits.queue.value, limits.user.value);
        }
        const where = `line ${index + 1} ${queue.config.path} ${label}`;
        assert.deepEqual({ [where]: ours }, { [where]: hadoop[label][queue.config.path].map(Math.fround) });
      }
    }
  }
});

Deno.test("a queue with absolute resources takes applications before the first node joins", () => {
  const config = compiled(siblings("[memory=4096,vcores=4]"));
  const tree = declaredTree(config.root);
  const queue = tree.get("root.a");
  const limitAt = (total) =>
    applicationLimits(config, queue, () => resolveEntitlements(config, tree.root, "", total).get(queue), []).queue
      .value;
  assert.deepEqual([limitAt([0, 0]), limitAt([16384, 16])], [10_000, 2500]);
});
