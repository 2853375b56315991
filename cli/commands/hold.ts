import type { ApplicationSummary } from "../../protocol/mod.ts";
import { hasEnded } from "../../sdk/client.ts";
import { applicationId } from "../application_id.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { counted } from "../text.ts";
import { outcomeOf } from "../views/applications.ts";
import { forEachTarget } from "./manage.ts";

function onHoldText({ id, containers: { running } }: ApplicationSummary): string {
  return `${id} is on hold.${running > 0 ? ` Its ${counted(running, "running container")} will go on.` : ""}`;
}

export function holdCommand(): Command {
  return reportCommand(
    "hold <app...>",
    "Start no more of an application's tasks until it is released. Those that run go on.",
    ["heddle hold 7", "heddle hold 7 8 --reason 'the data is being replaced'"],
  )
    .option("--reason <text>", "why, for everyone who asks why it waits")
    .action(async (targets: string[], options: ReportOptions & { reason?: string }) => {
      const client = await connect();
      const hold = async (target: string) =>
        client.hold(await applicationId(client, target), { reason: options.reason });
      await forEachTarget(targets, options, hold, onHoldText);
    });
}

export function releaseCommand(): Command {
  return reportCommand("release <app...>", "Let applications that are on hold go on.", ["heddle release 7 8"])
    .action(async (targets: string[], options: ReportOptions) => {
      const client = await connect();
      const release = async (target: string) => client.release(await applicationId(client, target));
      await forEachTarget(targets, options, release, (app) => (
        hasEnded(app) ? `${app.id} has ended: ${outcomeOf(app)}.` : `${app.id} is no longer on hold.`
      ));
    });
}
