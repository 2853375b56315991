/**
 * The `heddle` command.
 *
 * ```sh
 * deno run -A cli/main.ts --help
 * ```
 *
 * @module
 */
import { type Command, CommanderError } from "commander";
import { FAILURE, SUCCESS, UsageError, WRONG_USAGE } from "./exit.ts";
import { note } from "./output.ts";
import { rootOf } from "./root.ts";

/** The two that stay running load no other command, which spares them memory and time at the start. */
async function programFor(name: string | undefined): Promise<Command> {
  if (name === "agent") return rootOf({ "": [(await import("./commands/agent.ts")).agentCommand()] });
  if (name === "serve") return rootOf({ "": [(await import("./commands/serve.ts")).serveCommand()] });
  return (await import("./program.ts")).program();
}

function statusOf(error: unknown): number {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === SUCCESS ? SUCCESS : WRONG_USAGE;
  if (error instanceof Deno.errors.BrokenPipe) return SUCCESS;
  note(`heddle: ${error instanceof Error ? error.message : error}`);
  return error instanceof UsageError ? WRONG_USAGE : FAILURE;
}

/** Runs `heddle` with these arguments, and gives its exit status: 0 for success, 1 for failure, 2 for wrong usage. */
export async function main(args: readonly string[]): Promise<number> {
  try {
    await (await programFor(args[0])).parseAsync(args, { from: "user" });
    return Deno.exitCode;
  } catch (error) {
    return statusOf(error);
  }
}

// Exiting outright keeps a parked poll from holding the process. So an action resolves only when its work is over.
if (import.meta.main) Deno.exit(await main(Deno.args));
