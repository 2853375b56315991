import type { Command } from "commander";
import { VERSION } from "../protocol/version.ts";
import { command } from "./command.ts";
import { agentCommand } from "./commands/agent.ts";
import { appsCommand, explainCommand, inspectCommand, waitCommand } from "./commands/applications.ts";
import { backupCommand, restoreCommand } from "./commands/backup.ts";
import { configCommand } from "./commands/config.ts";
import { auditCommand, eventsCommand, preemptionsCommand } from "./commands/history.ts";
import { labelsCommand } from "./commands/labels.ts";
import { logsCommand } from "./commands/logs.ts";
import { killCommand, moveCommand, priorityCommand } from "./commands/manage.ts";
import { nodesCommand } from "./commands/nodes.ts";
import { outputsCommand } from "./commands/outputs.ts";
import { queuesCommand } from "./commands/queues.ts";
import { runCommand } from "./commands/run.ts";
import { serveCommand } from "./commands/serve.ts";
import { simulateCommand } from "./commands/simulate.ts";
import { dashboardCommand, envCommand, statusCommand } from "./commands/status.ts";
import { tokensCommand } from "./commands/tokens.ts";
import { upCommand } from "./commands/up.ts";
import { note } from "./output.ts";

/** Commands by their heading in the help. Their files import what is heavy inside their actions. */
function commandGroups(): Record<string, Command[]> {
  return {
    "Start a pool:": [upCommand(), serveCommand(), agentCommand()],
    "Run and follow applications:": [
      runCommand(),
      appsCommand(),
      inspectCommand(),
      explainCommand(),
      logsCommand(),
      outputsCommand(),
      waitCommand(),
      killCommand(),
      moveCommand(),
      priorityCommand(),
    ],
    "Operate a pool:": [
      statusCommand(),
      dashboardCommand(),
      queuesCommand(),
      nodesCommand(),
      labelsCommand(),
      tokensCommand(),
      configCommand(),
      auditCommand(),
      preemptionsCommand(),
      eventsCommand(),
      envCommand(),
      backupCommand(),
      restoreCommand(),
    ],
    "Try things offline:": [simulateCommand()],
  };
}

/** Commander passes no settings down to commands that were made apart from their parent. */
function settle(current: Command, path: string): void {
  current.exitOverride().enablePositionalOptions().showHelpAfterError(`Run "${path} --help" to see how it is used.`);
  current.configureOutput({ outputError: (text) => note(text.replace(/^error:/, "heddle:").trimEnd()) });
  for (const child of current.commands) settle(child, `${path} ${child.name()}`);
}

export function program(): Command {
  const heddle = command("heddle", "Share a pool of machines among queues of jobs.", [
    "heddle up",
    "heddle run --count 3 -- sh -c 'echo task $HEDDLE_TASK_INDEX'",
    "heddle apps",
  ]).version(VERSION).helpCommand(true).enablePositionalOptions();
  heddle.addHelpText(
    "after",
    "\nCommands talk to HEDDLE_URL with HEDDLE_TOKEN, or else to the server that you started on this machine.",
  );
  for (const [heading, commands] of Object.entries(commandGroups())) {
    for (const member of commands) heddle.addCommand(member.helpGroup(heading));
  }
  settle(heddle, "heddle");
  return heddle;
}
