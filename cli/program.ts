import type { Command } from "./command.ts";

/** How to load each command, by its heading in the help and its name. */
const COMMANDS: Record<string, Record<string, () => Promise<Command>>> = {
  "Start a pool:": {
    up: async () => (await import("./commands/up.ts")).upCommand(),
    serve: async () => (await import("./commands/serve.ts")).serveCommand(),
    agent: async () => (await import("./commands/agent.ts")).agentCommand(),
  },
  "Set up your shell:": {
    login: async () => (await import("./commands/login.ts")).loginCommand(),
    logout: async () => (await import("./commands/login.ts")).logoutCommand(),
    env: async () => (await import("./commands/status.ts")).envCommand(),
    completion: async () => (await import("./commands/completion.ts")).completionCommand(),
  },
  "Run and follow applications:": {
    run: async () => (await import("./commands/run.ts")).runCommand(),
    rerun: async () => (await import("./commands/rerun.ts")).rerunCommand(),
    apps: async () => (await import("./commands/applications.ts")).appsCommand(),
    inspect: async () => (await import("./commands/applications.ts")).inspectCommand(),
    explain: async () => (await import("./commands/applications.ts")).explainCommand(),
    logs: async () => (await import("./commands/logs.ts")).logsCommand(),
    outputs: async () => (await import("./commands/outputs.ts")).outputsCommand(),
    wait: async () => (await import("./commands/applications.ts")).waitCommand(),
    kill: async () => (await import("./commands/kill.ts")).killCommand(),
    hold: async () => (await import("./commands/hold.ts")).holdCommand(),
    release: async () => (await import("./commands/hold.ts")).releaseCommand(),
    move: async () => (await import("./commands/manage.ts")).moveCommand(),
    priority: async () => (await import("./commands/manage.ts")).priorityCommand(),
    purge: async () => (await import("./commands/manage.ts")).purgeCommand(),
  },
  "Operate a pool:": {
    status: async () => (await import("./commands/status.ts")).statusCommand(),
    dashboard: async () => (await import("./commands/status.ts")).dashboardCommand(),
    queues: async () => (await import("./commands/queues.ts")).queuesCommand(),
    usage: async () => (await import("./commands/usage.ts")).usageCommand(),
    nodes: async () => (await import("./commands/nodes.ts")).nodesCommand(),
    labels: async () => (await import("./commands/labels.ts")).labelsCommand(),
    tokens: async () => (await import("./commands/tokens.ts")).tokensCommand(),
    accounts: async () => (await import("./commands/accounts.ts")).accountsCommand(),
    config: async () => (await import("./commands/config.ts")).configCommand(),
    audit: async () => (await import("./commands/history.ts")).auditCommand(),
    preemptions: async () => (await import("./commands/history.ts")).preemptionsCommand(),
    events: async () => (await import("./commands/history.ts")).eventsCommand(),
    backup: async () => (await import("./commands/backup.ts")).backupCommand(),
    restore: async () => (await import("./commands/backup.ts")).restoreCommand(),
  },
  "Try things offline:": {
    simulate: async () => (await import("./commands/simulate.ts")).simulateCommand(),
  },
};

const ENTRIES = Object.entries(COMMANDS).flatMap(([heading, group]) =>
  Object.entries(group).map(([name, load]) => ({ heading, name, load }))
);

/** Loads one command, without the code of the others. */
export function commandNamed(name: string | undefined): Promise<Command> | undefined {
  return ENTRIES.find((entry) => entry.name === name)?.load();
}

export function allCommands(): Promise<(readonly [heading: string, command: Command])[]> {
  return Promise.all(ENTRIES.map(async ({ heading, load }) => [heading, await load()] as const));
}
