/**
 * MapReduce word count on a running pool. It prints each word and its count; job.ts lists the settings.
 *
 *     eval "$(heddle env)"
 *     deno run -A examples/word_count/main.ts -D mapreduce.job.reduces=3 -D mapreduce.map.memory.mb=512 README.md LICENSE
 */
import { parseArgs } from "node:util";
import { Client } from "../../sdk/mod.ts";
import { formatCounts } from "./counts.ts";
import { parseSettings } from "./job.ts";
import { countWords } from "./submit.ts";

try {
  const { values, positionals: paths } = parseArgs({
    args: Deno.args,
    options: { define: { type: "string", short: "D", multiple: true } },
    allowPositionals: true,
  });
  if (paths.length === 0) throw new Error("Cannot count words: no file is named. Give [-D NAME=VALUE]... FILE...");
  const settings = parseSettings(values.define ?? []);
  const counts = await countWords(new Client(), paths, settings);
  await new Blob([formatCounts(counts)]).stream().pipeTo(Deno.stdout.writable);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  Deno.exit(1);
}
