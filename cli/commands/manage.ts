/** Changing applications. */
import type { Command } from "commander";
import { parseContainerId } from "../../engine/values/ids.ts";
import { type Client, hasEnded } from "../../sdk/client.ts";
import { HeddleError } from "../../sdk/errors.ts";
import { applicationId } from "../application_id.ts";
import { reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { FAILURE } from "../exit.ts";
import { integer } from "../options.ts";
import { note, print, printJson, report } from "../output.ts";
import { outcomeOf } from "../views/applications.ts";

/** Changes each target and reports on it. One refusal does not spare the others. */
async function forEachTarget<T>(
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

async function kill(client: Client, target: string, reason?: string): Promise<{ id: string; state: string }> {
  if (parseContainerId(target)) {
    await client.killContainer(target, { reason });
    return { id: target, state: "KILLED" };
  }
  const app = await client.kill(await applicationId(client, target), { reason });
  return { id: app.id, state: hasEnded(app) ? outcomeOf(app) : "KILLING" };
}

export function killCommand(): Command {
  return reportCommand("kill <app...>", "Kill applications, or single containers.", [
    "heddle kill application_1700000000000_0007",
    "heddle kill 7 8 --reason 'wrong input'",
    "heddle kill container_1700000000000_0007_01_000042",
  ])
    .option("--reason <text>", "why, for the diagnostics and the audit trail")
    .action(async (targets: string[], options: ReportOptions & { reason?: string }) => {
      const client = await connect();
      await forEachTarget(targets, options, (target) => kill(client, target, options.reason), ({ id, state }) => (
        state.startsWith("KILL") ? `Killed ${id}.` : `${id} had already ended: ${state}.`
      ));
    });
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
