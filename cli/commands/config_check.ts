import type { Amount, ClusterConfig, ConfigCheck, QueueConfig } from "../../engine/config.ts";
import type { Problem } from "../../engine/mod.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { report } from "../output.ts";
import { type Cell, paragraphs, table } from "../table.ts";
import { counted, formatPercent, formatSize } from "../text.ts";
import { effectText, problemLines } from "../views/config.ts";

function share(amount: Amount, percent: number): string {
  return amount.mode === "absolute"
    ? formatSize({ memoryMb: amount.vector[0], vcores: amount.vector[1] })
    : formatPercent(percent);
}

/** With mixed modes, a share of the cluster depends on its size, so amounts are shown as `written`. */
function queueRows(queue: QueueConfig, queues: ConfigCheck["queues"], written?: (amount: Amount) => string): Cell[][] {
  if (queue.shadow) return [];
  const summary = queues[queue.path];
  const { capacity, maximumCapacity } = queue.partition("");
  const uncapped = capacity.value.mode === "absolute" && maximumCapacity.value.mode !== "absolute";
  const cells = "weight" in summary ? [summary.weight, queue.fair?.policy] : [
    summary.state,
    written?.(capacity.value) ?? share(capacity.value, summary.absoluteCapacity),
    written?.(maximumCapacity.value) ??
      (uncapped ? "the parent's" : share(maximumCapacity.value, summary.absoluteMaxCapacity)),
  ];
  return [[queue.path, ...cells], ...queue.children.flatMap((child) => queueRows(child, queues, written))];
}

interface CheckOptions extends ReportOptions {
  readonly defaults?: ClusterConfig["defaults"];
}

async function render({ ok, problems, queues, config }: ConfigCheck): Promise<string> {
  const { amountText, configEffect } = await import("../../engine/config.ts");
  const count = (severity: Problem["severity"]): string =>
    counted(problems.filter((problem) => problem.severity === severity).length, severity);
  const written = config?.mixedModes ? (amount: Amount): string => amountText(amount, config.resourceTypes) : undefined;
  const shares = written ? ["PART OF PARENT", "MAXIMUM OF PARENT"] : ["GUARANTEED", "MAXIMUM"];
  const headings = config?.fair ? ["QUEUE", "WEIGHT", "POLICY"] : ["QUEUE", "STATE", ...shares];
  return paragraphs(
    problemLines(problems),
    config && table(headings, queueRows(config.root, queues, written)),
    config && effectText(configEffect(config, config)),
    ok ? `Valid, with ${count("warning")}.` : `A server would refuse this: ${count("error")}, ${count("warning")}.`,
  );
}

async function check(paths: readonly string[], { defaults }: CheckOptions): Promise<ConfigCheck> {
  const { checkConfig } = await import("../../engine/config.ts");
  const { loadConfigFiles } = await import("../config_files.ts");
  return await loadConfigFiles(paths).then(
    (files) => checkConfig(files, { defaults }),
    ({ message }: Error): ConfigCheck => ({ ok: false, problems: [{ severity: "error", message }], queues: {} }),
  );
}

/** `heddle config check`. */
export function configCheckCommand(): Command {
  const description =
    "Check configuration files without a server. It lists every problem with its file, line and fix, " +
    "and exits with 1 where a server would refuse them. Files are merged in the order given; a folder stands for its XML files.";
  const defaults = {
    usage: "--defaults <whose>",
    description: "those of the pool that they are meant for (default: hadoop)",
    choices: ["hadoop", "pool"],
  };
  return reportCommand("check <file...>", description, [
    "heddle config check capacity-scheduler.xml yarn-site.xml",
    "heddle config check /etc/hadoop/conf --json",
    "heddle config check queues.xml --defaults pool",
  ]).addOption(defaults).action(async (paths: string[], options: CheckOptions): Promise<void> => {
    const result = await check(paths, options);
    const { ok, problems, queues } = result;
    await report(options, { ok, problems, queues }, () => render(result));
    if (!ok) Deno.exitCode = 1;
  });
}
