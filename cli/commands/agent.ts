import { HeddleError } from "../../sdk/errors.ts";
import { type Command, command } from "../command.ts";
import { findConnection } from "../connection.ts";
import { stateFolder } from "../state_folder.ts";
import { print } from "../output.ts";
import { addNodeOptions, agentOptionsOf, changesUser, type NodeFlags, runUntilSignal } from "./agent_options.ts";

interface AgentFlags extends NodeFlags {
  readonly data?: string;
}

function defaultFolder(flags: AgentFlags): string {
  const parent = changesUser(flags) ? "/var/lib/heddle-agent" : `${stateFolder()}/agents`;
  return `${parent}/node-${encodeURIComponent(flags.name ?? Deno.hostname())}`;
}

/** Cloned machines share a host name. An agent that has joined rides out its conflicts, so this one is from enrolling. */
function adviseOnName(error: unknown): never {
  if (!(error instanceof HeddleError) || error.code !== "conflict") throw error;
  throw new Error(`${error.message}; give this one its own --name`, { cause: error });
}

/** `EX_SOFTWARE`. Deno's own status for a crash is 1, which tells a service manager not to start the agent again. */
const CRASHED = 70;

function crash(cause: unknown): never {
  console.error(cause);
  Deno.exit(CRASHED);
}

export function agentCommand(): Command {
  const agent = command("agent", "Offer this machine to a pool, and run the containers that it is given.", [
    "heddle agent",
    "HEDDLE_URL=https://pool.example.com HEDDLE_TOKEN=JOIN_TOKEN heddle agent --run-as heddle-task",
    "heddle agent --name gpu-1 --memory 48G --gpus 2 --label gpu --attribute cuda=12",
  ]).option("--data <folder>", "holds the node's token, journal and work directories");
  return addNodeOptions(agent).action(async (flags: AgentFlags) => {
    addEventListener("error", (event) => crash(event.error));
    addEventListener("unhandledrejection", (event) => crash(event.reason));
    const connection = await findConnection();
    const options = { ...agentOptionsOf(flags), ...connection, dataDirectory: flags.data ?? defaultFolder(flags) };
    await runUntilSignal(options, flags, ({ name }) => print(`Node ${name} has joined ${connection.url}`)).catch(
      adviseOnName,
    );
  });
}
