/** What each command takes and does. `parsing/` reads a command line against it. */

/** What every command that reports is given. */
export interface ReportOptions {
  readonly json?: boolean;
}

/** Turns text into a value, given the value so far. It throws a `UsageError` for text that it refuses. */
export type Parser = (text: string, earlier: never) => unknown;

/** An option or an operand. */
export interface Parameter {
  /** In commander's notation: `-f, --follow`, `--queue <queue>`, `<app>`, `[file...]`. */
  readonly usage: string;
  readonly description?: string;
  readonly parse?: Parser;
  readonly choices?: readonly string[];
}

export interface Option extends Parameter {
  readonly byDefault?: unknown;
  /** The key of an option that cannot be given with it, such as `memoryMb`. */
  readonly conflicts?: string;
}

/** Is called with each operand, and then with the options. */
type Action = (...values: never[]) => unknown;

export class Command {
  readonly operands: Parameter[] = [];
  readonly options: Option[] = [];
  readonly members: Command[] = [];
  /** Whether all that follows the first operand is an operand too. */
  passesThrough = false;
  #action: Action | undefined;

  constructor(readonly name: string, readonly description: string, readonly examples: readonly string[]) {}

  /** Whether it has members and no action of its own. */
  get isGroup(): boolean {
    return this.#action === undefined;
  }

  argument(usage: string, description?: string, parse?: Parser): this {
    return this.addArgument({ usage, description, parse });
  }

  addArgument(operand: Parameter): this {
    this.operands.push(operand);
    return this;
  }

  option(usage: string, description: string, parse?: Parser, byDefault?: unknown): this {
    return this.addOption({ usage, description, parse, byDefault });
  }

  addOption(option: Option): this {
    this.options.push(option);
    return this;
  }

  addCommand(member: Command): this {
    this.members.push(member);
    return this;
  }

  passThroughOptions(): this {
    this.passesThrough = true;
    return this;
  }

  action(action: Action): this {
    this.#action = action;
    return this;
  }

  async run(operands: readonly unknown[], options: object): Promise<void> {
    await this.#action!(...[...operands, options] as never[]);
  }
}

/** A command line that has been read. */
export interface Invocation {
  readonly command: Command;
  readonly operands: readonly unknown[];
  readonly options: object;
}

/** A command whose help ends with examples. `usage` is its name and arguments, such as `kill <app...>`. */
export function command(usage: string, description: string, examples: readonly string[]): Command {
  const [name, ...operands] = usage.split(" ");
  const made = new Command(name, description, examples);
  for (const operand of operands) made.argument(operand);
  return made;
}

/** A command that takes `--json`. */
export function reportCommand(usage: string, description: string, examples: readonly string[]): Command {
  return command(usage, description, examples).option("--json", "print JSON");
}

/** A command made of others. Named alone, it runs the first. */
export function group(name: string, description: string, examples: readonly string[], members: Command[]): Command {
  const made = command(name, description, examples);
  for (const member of members) made.addCommand(member);
  return made;
}
