/** Looking at applications. */
import type { ApplicationQuery } from "../../protocol/applications.ts";
import { applicationId } from "../application_id.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { FAILURE } from "../exit.ts";
import { integer } from "../options.ts";
import { note, report } from "../output.ts";
import { Progress } from "../progress.ts";
import { stateFilter, stateNames } from "../state_filter.ts";
import { formatPercent, plain } from "../text.ts";
import { applicationDetails, applicationTable, containerCounts, outcomeOf } from "../views/applications.ts";
import { explanationText } from "../views/explanation.ts";

const LISTED = 100;

type ListOptions = ReportOptions & Omit<ApplicationQuery, "states" | "phases"> & { state?: string[]; limit: number };

export function appsCommand(): Command {
  return reportCommand("apps", "List applications, newest first.", [
    "heddle apps",
    "heddle apps --state active --queue dev --user ada",
    "heddle apps --search nightly --limit 500 --json",
  ])
    .option(
      "--state <states>",
      "only these: waiting, running, succeeded, failed, killed, or active for the first two",
      stateNames,
    )
    .option("--user <user>", "only this user's")
    .option("--queue <queue>", "only in this queue or below it")
    .option("--type <type>", "only of this type")
    .option("--tag <tag>", "only with this tag")
    .option("--search <text>", "only with this in the name or id")
    .option("--limit <count>", "the most to list", integer(1), LISTED)
    .action(async ({ json, state, limit, ...filter }: ListOptions) => {
      const found = await (await connect()).applications({ ...filter, ...stateFilter(state), limit: limit + 1 });
      await report({ json }, found.slice(0, limit), applicationTable);
      if (found.length > limit) note(`These are the newest ${limit}; raise --limit for more.`);
    });
}

export function inspectCommand(): Command {
  return reportCommand("inspect <app>", "Show an application with its asks and containers. APP is its id or number.", [
    "heddle inspect application_1700000000000_0007",
    "heddle inspect 7 --failed",
    "heddle inspect 7 --limit 20000 --json",
  ])
    .option("--failed", "list only the containers that ended in any way but with status 0")
    .option("--limit <count>", `the most containers to list (default: ${LISTED}, and all with --failed)`, integer(0))
    .action(async (app: string, options: ReportOptions & { failed?: boolean; limit?: number }) => {
      const { failed, limit = failed ? Infinity : LISTED } = options;
      const client = await connect();
      const application = await client.application(await applicationId(client, app));
      const found = await client.containers(application.id, { failed, limit: limit + 1 });
      const containers = found.slice(0, limit);
      await report(options, { application, containers }, () => applicationDetails(application, containers));
      if (found.length <= limit) return;
      const hint = failed || application.containers.failed === 0 ? "" : ", or give --failed";
      note(`These are the oldest ${limit} containers; raise --limit for more${hint}.`);
    });
}

export function explainCommand(): Command {
  return reportCommand("explain <app>", "Say why an application waits, and what would start it.", [
    "heddle explain application_1700000000000_0007",
    "heddle explain 7 --json",
  ]).action(async (app: string, options: ReportOptions) => {
    const client = await connect();
    const id = await applicationId(client, app);
    await report(options, await client.explain(id), async (why) => explanationText(why, await client.application(id)));
  });
}

export function waitCommand(): Command {
  return reportCommand(
    "wait <app>",
    "Wait for an application to end. It exits with 0 on success, and otherwise with the failed task's status or 1.",
    ['heddle wait "$(heddle run --detach -- sleep 5)"'],
  ).action(async (app: string, options: ReportOptions) => {
    const client = await connect();
    using progress = new Progress();
    let last;
    for await (last of client.watch(await applicationId(client, app))) {
      const parts = [outcomeOf(last), formatPercent(last.progress * 100), containerCounts(last), last.waiting?.text];
      if (last.endedAt === undefined) progress.show(parts.filter((part) => part).join("  "));
    }
    progress.clear();
    const ended = last!;
    await report(options, ended, () => `${ended.id} ${outcomeOf(ended)}. ${plain(ended.diagnostics)}`.trim());
    const { exitCode = FAILURE } = ended;
    if (ended.finalStatus !== "SUCCEEDED") Deno.exitCode = exitCode > 0 && exitCode < 256 ? exitCode : FAILURE;
  });
}
