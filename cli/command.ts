import { Command } from "commander";

/** What every command that reports is given. */
export interface ReportOptions {
  readonly json?: boolean;
}

/** A command whose help ends with examples. `usage` is its name and arguments, such as `kill <app...>`. */
export function command(usage: string, description: string, examples: readonly string[]): Command {
  const [name, ...operands] = usage.split(" ");
  const made = new Command(name).description(description).summary(description.split(/\.(?:\s|$)/)[0]);
  for (const operand of operands) made.argument(operand);
  return made.addHelpText("after", `\nExamples:\n${examples.map((line) => `  ${line}`).join("\n")}`);
}

/** A command that takes `--json`. */
export function reportCommand(usage: string, description: string, examples: readonly string[]): Command {
  return command(usage, description, examples).option("--json", "print JSON");
}
