/** Measures the table of docs/performance.md. */
import { Command, Option } from "commander";
import { cpus, totalmem } from "node:os";
import { Pool } from "../harness/pool.ts";
import { type Figure, judge, render, type Verdict } from "./figure.ts";
import { agent } from "./rows/agent.ts";
import { command } from "./rows/command.ts";
import { allocationRate, backlog, capacityChanges, growth, hardPaths } from "./rows/engine.ts";
import { onDenokv, onFarKv, onFile } from "./rows/http.ts";
import { emptyStart, largePool } from "./rows/large_pool.ts";
import { sandboxedTasks, tasks } from "./rows/tasks.ts";
import { Run } from "./run.ts";

const ROWS: Readonly<Record<string, (run: Run) => Promise<Figure[]>>> = {
  "tasks": tasks,
  "sandboxed-tasks": sandboxedTasks,
  "flat": (run) => allocationRate(run, "flat"),
  "tenth": (run) => allocationRate(run, "tenth"),
  "churn": (run) => allocationRate(run, "churn"),
  "wide": (run) => allocationRate(run, "wide"),
  "growth": growth,
  "backlog": backlog,
  "capacity-changes": capacityChanges,
  "hard-paths": hardPaths,
  "http": onFile,
  "denokv": onDenokv,
  "far-kv": onFarKv,
  "large-pool": largePool,
  "empty-start": emptyStart,
  "agent": agent,
  "command": command,
};

const { only, quick, hadoop, json, markdown } = new Command("deno task bench")
  .description("Measure Heddle against its targets. Exits 1 if a row cannot be measured, not if a target is missed.")
  .addOption(new Option("--only <name...>", "these rows alone").choices(Object.keys(ROWS)))
  .option("--quick", "every row, small and without Hadoop: a check that the benchmark works, not a measurement")
  .option("--no-hadoop", "our figures alone")
  .option("--json", "print JSON")
  .addOption(new Option("--markdown", "print the table as docs/performance.md holds it").conflicts("json"))
  .parse()
  .opts<{ only?: string[]; quick?: true; hadoop: boolean; json?: true; markdown?: true }>();

const figures: (Verdict & { row: string })[] = [];
const pool = new Pool();
const run = new Run(pool, quick ?? false, hadoop);
for (const [row, measure] of Object.entries(ROWS).filter(([name]) => only?.includes(name) ?? true)) {
  console.error(`[${(performance.now() / 1000).toFixed().padStart(3)} s] ${row}`);
  const measured = await measure(run).catch((error: Error): Figure[] => {
    Deno.exitCode = 1;
    return [{ what: row, unit: "", note: error.message }];
  });
  // A small run says nothing about a target.
  figures.push(...measured.map((figure) => ({ row, ...judge(quick ? { ...figure, target: undefined } : figure) })));
}
await pool[Symbol.asyncDispose]();

const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
const machine = `${cpus().length} cores of ${cpus()[0].model.trim()}, ${memory}, Deno ${Deno.version.deno}`;
if (json) console.log(JSON.stringify({ machine, quick, absent: Object.fromEntries(run.absent), figures }, null, 2));
else {
  const absent = Array.from(run.absent, ([peer, reason]) => ` ${peer} did not run: ${reason}.`).join("");
  console.log(`Measured on ${machine}.${absent}\n\n${await render(figures, markdown ?? false)}`);
}
