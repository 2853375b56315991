/** Changing applications. */
import { HeddleError } from "../../sdk/errors.ts";
import { applicationId } from "../application_id.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { FAILURE } from "../exit.ts";
import { integer } from "../options.ts";
import { note, print, printJson, report } from "../output.ts";

/** Changes each target and reports on it. One refusal does not spare the others. */
export async function forEachTarget<T>(
  targets: readonly string[],
  { json }: ReportOptions,
  change: (target: string) => Promise<T>,
  render: (result: T) => string,
): Promise<void> {
  const results: T[] = [];
  for (const target of targets) {
    try {
      const result = await change(target);
      results.push(result);
      if (!json) print(render(result));
    } catch (error) {
      if (!(error instanceof HeddleError) || error.code === "unreachable") throw error;
      note(`heddle: ${error.message}`);
      Deno.exitCode = FAILURE;
    }
  }
  if (json) printJson(results);
}

export function purgeCommand(): Command {
  return reportCommand(
    "purge <app...>",
    "Delete the logs and outputs of applications that have ended, to free their space. It cannot be undone.",
    ["heddle purge application_1700000000000_0007", "heddle purge 7 8"],
  ).action(async (targets: string[], options: ReportOptions) => {
    const client = await connect();
    async function purge(target: string): Promise<{ id: string }> {
      const id = await applicationId(client, target);
      await client.deleteResults(id);
      return { id };
    }
    await forEachTarget(targets, options, purge, ({ id }) => `Deleted the logs and outputs of ${id}.`);
  });
}

export function moveCommand(): Command {
  return reportCommand("move <app> <queue>", "Move an application, with its containers, to another queue.", [
    "heddle move 7 root.dev.training",
  ]).action(async (app: string, queue: string, options: ReportOptions) => {
    const client = await connect();
    const moved = await client.move(await applicationId(client, app), queue);
    await report(options, moved, () => `${moved.id} is in ${moved.queue}.`);
  });
}

export function priorityCommand(): Command {
  return reportCommand("priority <app>", "Change an application's priority. In a queue, higher is served first.", [
    "heddle priority 7 10",
  ])
    .argument("<priority>", "", integer(-(2 ** 31)))
    .action(async (app: string, wanted: number, options: ReportOptions) => {
      const client = await connect();
      const changed = await client.setPriority(await applicationId(client, app), wanted);
      await report(options, changed, () => `${changed.id} has priority ${changed.priority}.`);
      if (changed.priority < wanted) note(`yarn.cluster.max-application-priority allows no more.`);
    });
}
