/** A reduce task: fetches its own partition from every map, which is the shuffle, and adds them up. */
import { Task } from "../../sdk/mod.ts";
import { addFormatted, type Counts, formatCounts } from "./counts.ts";
import { resultPath } from "./job.ts";

const reduce = Number(Deno.args[0]);
await using task = new Task();

const partitionIds: string[] = JSON.parse(await Deno.readTextFile("partitions.json"));
const counts: Counts = new Map();
for (const [fetched, id] of partitionIds.entries()) {
  task.report(fetched / partitionIds.length, "fetching partitions");
  addFormatted(counts, await task.download(id));
}
await task.save(resultPath(reduce), formatCounts(counts));
