/** Which pool this is, and ways into it for other programs. */
import { Transport } from "../../sdk/transport.ts";
import { nodeWord } from "../../server/dashboard/words.ts";
import { type Command, command, reportCommand, type ReportOptions } from "../command.ts";
import { connect, connectionOptions, findConnection } from "../connection.ts";
import { note, print, report } from "../output.ts";
import { facts } from "../table.ts";
import { formatSize, shellWord } from "../text.ts";

function tally(counts: Readonly<Record<string, number>>): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return present.map(([state, count]) => `${count} ${nodeWord(state)}`).join(", ") || "none";
}

export function statusCommand(): Command {
  return reportCommand("status", "Show the pool at a glance, and who you are to it.", ["heddle status"])
    .action(async (options: ReportOptions) => {
      const client = await connect();
      const [identity, cluster] = [await client.identity(), await client.cluster()];
      await report(options, { url: client.url, identity, cluster }, () =>
        facts([
          ["Server", `${client.url} (Heddle ${cluster.version})`],
          ["You", `${identity.name} (${identity.kind})`],
          ["Your groups", identity.groups.join(", ")],
          ["Scheduler", `${cluster.scheduler}, configuration version ${cluster.configVersion}`],
          ["Nodes", tally(cluster.nodes)],
          ["Total", formatSize(cluster.total)],
          ["Used", formatSize(cluster.used)],
          ["Applications", tally({ running: cluster.runningApplications, waiting: cluster.waitingApplications })],
          ["Containers", tally({ running: cluster.runningContainers, pending: cluster.pendingContainers })],
        ]));
    });
}

export function envCommand(): Command {
  return command("env", "Print HEDDLE_URL and HEDDLE_TOKEN for a shell, so that your own programs find the server.", [
    'eval "$(heddle env)"',
  ]).action(async () => {
    const { url, token = "", allowHttp } = await findConnection();
    print(
      `export HEDDLE_URL=${shellWord(url)} HEDDLE_TOKEN=${shellWord(token)}${allowHttp ? " HEDDLE_ALLOW_HTTP=1" : ""}`,
    );
  });
}

export function dashboardCommand(): Command {
  return reportCommand("dashboard", "Print a link that signs a browser in to the dashboard as you.", [
    "heddle dashboard",
  ]).action(async (options: ReportOptions) => {
    const transport = new Transport(await connectionOptions());
    const url = `${transport.url}/#code=${(await transport.call("createSignInCode")).code}`;
    if (!options.json) note("This link works once, within ten minutes.");
    await report(options, { url }, () => url);
  });
}
