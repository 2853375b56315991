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

/** A command made of others. Named alone, it runs the first. */
export function group(name: string, description: string, examples: readonly string[], members: Command[]): Command {
  const made = command(name, description, examples).helpCommand(false);
  for (const member of members) made.addCommand(member, { isDefault: member === members[0] });
  // Commander would hand a misspelt name to the first member as an argument.
  return made.hook("preSubcommand", () => {
    const [word = "-"] = made.args;
    const names = members.map((member) => member.name());
    if (word.startsWith("-") || members.some((member) => member.name() === word)) return;
    made.error(`error: unknown command '${word}'. Give one of ${names.join(", ")}.`);
  });
}
