import { resolve } from "node:path";
import { type Command, reportCommand } from "../command.ts";
import { UsageError } from "../exit.ts";
import { duration, integer, oneOf, pairs, repeated } from "../options.ts";
import { note, printJson } from "../output.ts";
import { loadFactor, nodeGroups, QUEUE_FIELDS, type SimulateOptions } from "../simulate/options.ts";

const HISTORY = "the pool's history";

export function simulateCommand(): Command {
  const description = "Play workloads on a configuration in virtual time. " +
    "A file is a scenario, an SWF log or the output of Slurm's sacct --parsable2, gzipped or not; - is standard input.";
  return reportCommand("simulate [file...]", description, [
    "heddle simulate examples/scenario.json",
    "heddle simulate examples/scenario.json --html report.html --compare examples/queues",
    "heddle simulate examples/jobs.sacct --nodes 2,vcores=32,memory=128G,gpus=4",
    "heddle simulate examples/jobs.swf --compare-set heddle.scheduler.ordering-policy=fifo",
    "heddle simulate --history --since 7d --compare examples/queues",
  ])
    .option("--html <file>", "also write a report of use per queue over time and of waiting times")
    .option(
      "--config <path>",
      "play it on this XML file or folder in place of its own configuration; repeatable",
      repeated,
    )
    .option("--set <name=value>", "set a property, in both plays of a comparison; repeatable", pairs)
    .option("--compare <config...>", "play it again with these XML files or folders as its whole configuration")
    .option("--compare-set <name=value>", "play it again with this property set; repeatable", pairs)
    .option("--history", "replay the pool's ended jobs on its nodes, in place of a file")
    .option("--since <time>", "with --history, only the jobs submitted in this last while, such as 7d", duration)
    .option("--nodes <group>", "a log's nodes, such as 100 or 4,vcores=64,memory=256G,gpus=8; repeatable", nodeGroups)
    .option("--queue-from <field>", `what names the queues in a log: ${QUEUE_FIELDS.join(", ")}`, oneOf(QUEUE_FIELDS))
    .option("--load <factor>", "submit a log's jobs this many times as fast", loadFactor)
    .option("--jobs <count>", "replay only a log's first jobs", integer(1))
    .action(async (files: string[], options: SimulateOptions) => {
      checkUsage(files, options);
      for (const file of options.history ? [HISTORY] : files) {
        try {
          await play(file, options);
          if (options.html !== undefined) note(`Wrote ${options.html}`);
        } catch (error) {
          if (error instanceof UsageError || error instanceof Deno.errors.BrokenPipe) throw error;
          const { message } = error as Error;
          if (options.json) printJson({ file, error: message }, { oneLine: true });
          else note(`heddle: ${file}: ${message}`);
          Deno.exitCode = 1;
        }
      }
    });
}

function checkUsage(files: readonly string[], { html, history, since, queueFrom }: SimulateOptions): void {
  if (!history === (files.length === 0)) throw new UsageError("Give files to play, or --history.");
  if (since !== undefined && !history) throw new UsageError("--since goes with --history.");
  if (queueFrom && history) throw new UsageError("--queue-from is for a log file.");
  if (html === undefined) return;
  if (files.length > 1) throw new UsageError("--html takes one scenario or log.");
  if (/\.(json|xml|swf|sacct|gz)$/i.test(html) || files.some((file) => resolve(file) === resolve(html))) {
    throw new UsageError(`--html names the report to write, and would overwrite ${html}.`);
  }
}

/** Each of these loads the engine, which other commands should not wait for. */
async function play(file: string, options: SimulateOptions): Promise<void> {
  const { replayLog } = await import("../simulate/replays.ts");
  if (options.history) {
    const { readHistory } = await import("../simulate/history.ts");
    return await replayLog(file, await readHistory(options), options);
  }
  const { readInput } = await import("../simulate/input.ts");
  const input = await readInput(file, options);
  if ("log" in input) return await replayLog(file, input, options);
  if (options.nodes ?? options.queueFrom ?? options.load ?? options.jobs) {
    throw new UsageError(`--nodes, --queue-from, --load and --jobs are for logs, and ${file} is a scenario.`);
  }
  const { playScenario } = await import("../simulate/scenarios.ts");
  await playScenario(file, input.scenario, options);
}
