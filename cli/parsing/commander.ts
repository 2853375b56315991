/** The commands as commander knows them. It reads any command line, and words the help and the mistakes. */
import * as commander from "commander";
import { VERSION } from "../../protocol/version.ts";
import { type Command, command, type Invocation, type Parameter } from "../command.ts";
import { SUCCESS, UsageError, WRONG_USAGE } from "../exit.ts";
import { note } from "../output.ts";
import { allCommands } from "../program.ts";

type Listener = (invocation: Invocation) => void;

function withValues<T extends commander.Option | commander.Argument>(made: T, { parse, choices }: Parameter): T {
  if (choices) made.choices(choices);
  if (!parse) return made;
  made.argParser((text, earlier) => {
    try {
      return parse(text, earlier as never);
    } catch (error) {
      throw error instanceof UsageError ? new commander.InvalidArgumentError(error.message) : error;
    }
  });
  return made;
}

function described({ name, description, examples }: Command, path: string): commander.Command {
  return new commander.Command(name)
    .description(description)
    .summary(description.split(/\.(?:\s|$)/)[0])
    .addHelpText("after", `\nExamples:\n${examples.map((line) => `  ${line}`).join("\n")}`)
    .exitOverride()
    .enablePositionalOptions()
    .showHelpAfterError(`Run "${path} --help" to see how it is used.`)
    .configureOutput({ outputError: (text) => note(text.replace(/^error:/, "heddle:").trimEnd()) });
}

function groupOf(group: Command, path: string, onRead: Listener): commander.Command {
  const made = described(group, path).helpCommand(false);
  for (const [at, member] of group.members.entries()) {
    made.addCommand(translated(member, path, onRead), { isDefault: at === 0 });
  }
  // Commander would hand a misspelt name to the first member as an argument.
  return made.hook("preSubcommand", () => {
    const [word = "-"] = made.args;
    const names = group.members.map(({ name }) => name);
    if (word.startsWith("-") || names.includes(word)) return;
    made.error(`error: unknown command '${word}'. Give one of ${names.join(", ")}.`);
  });
}

function translated(command: Command, parentPath: string, onRead: Listener): commander.Command {
  const path = `${parentPath} ${command.name}`;
  if (command.isGroup) return groupOf(command, path, onRead);
  const made = described(command, path).passThroughOptions(command.passesThrough);
  for (const operand of command.operands) {
    made.addArgument(withValues(new commander.Argument(operand.usage, operand.description), operand));
  }
  for (const option of command.options) {
    const flag = new commander.Option(option.usage, option.description);
    made.addOption(withValues(flag, option).default(option.byDefault).conflicts(option.conflicts ?? []));
  }
  for (const member of command.members) made.addCommand(translated(member, path, onRead));
  // In `queues --json add`, the member gets its parent's option.
  return made.action(() => onRead({ command, operands: made.processedArgs, options: made.optsWithGlobals() }));
}

/** `heddle` itself, over every command. It runs none: it tells `onRead` what a line asks for. */
export async function program(onRead: Listener = () => {}): Promise<commander.Command> {
  const root = command("heddle", "Share a pool of machines among queues of jobs.", [
    "heddle up",
    "heddle run --count 3 -- sh -c 'echo task $HEDDLE_TASK_INDEX'",
    "heddle apps",
  ]);
  const heddle = described(root, root.name).version(VERSION).helpCommand(true).addHelpText(
    "after",
    "\nCommands talk to HEDDLE_URL with HEDDLE_TOKEN, or else to where you have logged in, or else to the server that you\n" +
      "started on this machine.",
  );
  for (const [heading, member] of await allCommands()) {
    heddle.addCommand(translated(member, root.name, onRead).helpGroup(heading));
  }
  return heddle;
}

/** Gives the status to exit with instead, where it has printed a mistake or the help that was asked for. */
export async function readAnyLine(args: readonly string[]): Promise<Invocation | number> {
  let invocation!: Invocation;
  try {
    (await program((read) => invocation = read)).parse(args, { from: "user" });
    return invocation;
  } catch (error) {
    if (!(error instanceof commander.CommanderError)) throw error;
    return error.exitCode === SUCCESS ? SUCCESS : WRONG_USAGE;
  }
}
