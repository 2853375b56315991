/** Who used how much. */
import { parseDuration } from "../../engine/values/durations.ts";
import type { UsageGrouping, UsageReport, UsageReportQuery, UsageRow } from "../../protocol/usage.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { csv } from "../csv.ts";
import { UsageError } from "../exit.ts";
import { oneOf } from "../options.ts";
import { print, report } from "../output.ts";
import { paragraphs, table } from "../table.ts";
import { formatHours, formatMemory, formatTime } from "../text.ts";

type UsageOptions = ReportOptions & UsageReportQuery & { readonly by: UsageGrouping; readonly csv?: boolean };

const NAMES = { user: ["user"], queue: ["queue"], job: ["job", "name", "user", "queue"] } as const;
const HOURS = ["cpuHours", "gpuHours", "memoryGibHours"] as const;
const DATE = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?$/;

/** An age goes to the server as it is. A date without a zone is local. */
function moment(text: string): string | number {
  if (parseDuration(text) !== undefined) return `${parseDuration(text)}ms`;
  const [, year, month, day, time = "00:00", zone = ""] = DATE.exec(text.trim().toUpperCase()) ?? [];
  const at = Date.parse(`${year}-${month}-${day}T${time}${zone}`);
  // The parser takes 30 February for a day in March.
  const exists = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day))).getUTCDate() === Number(day);
  if (exists && !Number.isNaN(at)) return Math.max(0, at);
  throw new UsageError(
    "Give an age such as 90m, 24h or 7d, or a date such as 2026-03-01 or 2026-03-01T09:30.",
  );
}

function usageTable(by: UsageGrouping, { since, until, rows }: UsageReport): string | Promise<string> {
  const window = `${since > 0 ? `from ${formatTime(since)} to` : "up to"} ${formatTime(until)}`;
  if (rows.length === 0) return `Nothing was used ${window}.`;
  const peakOf = ({ peakMemoryMb }: UsageRow): string | undefined =>
    peakMemoryMb === undefined ? undefined : formatMemory(peakMemoryMb);
  const [cpu, gpu, memory] = HOURS.map((field) => formatHours(rows.reduce((sum, row) => sum + row[field], 0)));
  return paragraphs(
    table(
      [...NAMES[by].map((name) => name.toUpperCase()), "CPU-HOURS", "GPU-HOURS", "GIB-HOURS"]
        .concat(by === "job" ? ["PEAK"] : []),
      rows.map((row) => [
        ...NAMES[by].map((field) => row[field]),
        ...HOURS.map((field) => formatHours(row[field])),
        ...by === "job" ? [peakOf(row)] : [],
      ]),
    ),
    `In all ${cpu} CPU-hours, ${gpu} GPU-hours and ${memory} GiB-hours were held ${window}.`,
  );
}

function usageCsv(by: UsageGrouping, rows: readonly UsageRow[]): string {
  const fields = [...NAMES[by], ...HOURS, ...by === "job" ? ["peakMemoryMb"] as const : []];
  return csv(fields, rows.map((row) => fields.map((field) => row[field])));
}

export function usageCommand(): Command {
  return reportCommand("usage", "Show who has held how many CPU-hours and GPU-hours. Running work counts too.", [
    "heddle usage --by user --since 7d",
    "heddle usage --by queue --since 2026-03-01 --until 2026-04-01 --csv",
    "heddle usage --by job --user ada --since 24h",
  ])
    .option("--by <what>", "add up by user, queue or job", oneOf(["user", "queue", "job"]), "user")
    .option("--since <time>", "from this long ago, or from this date (default: all that is on record)", moment)
    .option("--until <time>", "up to this long ago, or up to the start of this date (default: now)", moment)
    .option("--user <user>", "only this user's")
    .option("--queue <queue>", "only in this queue or below it")
    .addOption({ usage: "--csv", description: "print CSV", conflicts: "json" })
    .action(async ({ json, csv, ...query }: UsageOptions) => {
      const usage = await (await connect()).usage(query);
      if (csv) print(usageCsv(query.by, usage.rows));
      else await report({ json }, { rows: usage.rows }, () => usageTable(query.by, usage));
    });
}
