/**
 * The `heddle` command.
 *
 * ```sh
 * deno run -A cli/main.ts --help
 * ```
 *
 * @module
 */
import type { Invocation } from "./command.ts";
import { FAILURE, SUCCESS, UsageError, WRONG_USAGE } from "./exit.ts";
import { note } from "./output.ts";
import { readPlainLine } from "./parsing/plain.ts";
import { commandNamed } from "./program.ts";

async function readLine(args: readonly string[]): Promise<Invocation | number> {
  const named = await commandNamed(args[0]);
  const plain = named && readPlainLine(named, args.slice(1));
  return plain ?? await (await import("./parsing/commander.ts")).readAnyLine(args);
}

function statusOf(error: unknown): number {
  if (error instanceof Deno.errors.BrokenPipe) return SUCCESS;
  note(`heddle: ${error instanceof Error ? error.message : error}`);
  return error instanceof UsageError ? WRONG_USAGE : FAILURE;
}

/** Runs `heddle` with these arguments, and gives its exit status: 0 for success, 1 for failure, 2 for wrong usage. */
export async function main(args: readonly string[]): Promise<number> {
  try {
    const line = await readLine(args);
    if (typeof line === "number") return line;
    await line.command.run(line.operands, line.options);
    return Deno.exitCode;
  } catch (error) {
    return statusOf(error);
  }
}

// Exiting outright keeps a parked poll from holding the process. So an action resolves only when its work is over.
if (import.meta.main) Deno.exit(await main(Deno.args));
