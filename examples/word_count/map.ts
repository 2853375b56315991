/** A map task: counts the words of one split, and stores one partition of them for each reducer. */
import { Task } from "../../sdk/mod.ts";
import { add, type Counts, formatCounts, partitionOf } from "./counts.ts";
import { partitionPath, upTo } from "./job.ts";

const [map, reduces] = Deno.args.map(Number);
await using task = new Task();

const partitions = upTo(reduces).map((): Counts => new Map());
const text = new TextDecoder().decode(await Deno.readFile("split"));
for (const [word] of text.matchAll(/\S+/g)) add(partitions[partitionOf(word, reduces)], word, 1);

for (const [reduce, counts] of partitions.entries()) {
  task.report(0.5 + reduce / reduces / 2, "storing partitions");
  await task.save(partitionPath(map, reduce), formatCounts(counts));
}
