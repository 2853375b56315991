/**
 * Reads a plain and correct command line without commander, whose Node modules take longer to load than Deno takes to
 * start. All else is left to it: help, mistakes and rare spellings. A test holds the two to the same answers.
 */
import type { Command, Invocation, Option, Parameter } from "../command.ts";
import { UsageError } from "../exit.ts";

type Values = Record<string, unknown>;

const isFlag = (word: string): boolean => word.length > 1 && word.startsWith("-");
const isVariadic = ({ usage }: Parameter): boolean => usage.includes("...");
const flagsOf = ({ usage }: Option): string[] => usage.split(/,? /).filter(isFlag);
const isNegated = ({ usage }: Option): boolean => usage.startsWith("--no-");

/** `memoryMb` for `--memory-mb`, and `prefix` for `--no-prefix`. */
function keyOf(option: Option): string {
  return flagsOf(option).at(-1)!.replace(/^--(no-)?/, "").replace(/-(.)/g, (_, letter) => letter.toUpperCase());
}

function requirePlain(isPlain: unknown): asserts isPlain {
  if (!isPlain) throw new UsageError();
}

function valueOf({ parse, choices }: Parameter, text: string, earlier?: unknown): unknown {
  requirePlain(choices?.includes(text) ?? true);
  return parse ? parse(text, earlier as never) : text;
}

/** `--no-progress` makes `progress` true by default, unless there is a `--progress` too. */
function defaultsOf({ options }: Command): Values {
  const values: Values = {};
  for (const option of options) {
    const key = keyOf(option);
    const onlyNegated = isNegated(option) && options.every((other) => other === option || keyOf(other) !== key);
    if (onlyNegated || option.byDefault !== undefined) values[key] = option.byDefault ?? true;
  }
  return values;
}

function readOptions(command: Command, args: readonly string[]): { options: Values; words: string[] } {
  const options = defaultsOf(command);
  const words: string[] = [];
  const rest = [...args];
  while (rest.length > 0) {
    if (rest[0] === "--") return { options, words: [...words, ...rest.slice(1)] };
    if (!isFlag(rest[0]) && command.passesThrough) return { options, words: rest };
    const word = rest.shift()!;
    if (!isFlag(word)) {
      words.push(word);
      continue;
    }
    const [flag, attached] = word.startsWith("--") ? word.split(/=(.*)/s) : [word];
    const option = command.options.find((each) => flagsOf(each).includes(flag));
    requirePlain(option && !isVariadic(option));
    const takesValue = option.usage.includes("<");
    const text = takesValue ? attached ?? rest.shift() : attached;
    requirePlain(takesValue === (text !== undefined));
    const key = keyOf(option);
    options[key] = text === undefined ? !isNegated(option) : valueOf(option, text, options[key]);
  }
  return { options, words };
}

function readOperands({ operands }: Command, words: readonly string[]): unknown[] {
  requirePlain(words.length <= operands.length || operands.some(isVariadic));
  return operands.map((operand, at) => {
    requirePlain(at < words.length || operand.usage.startsWith("["));
    if (!isVariadic(operand)) return at < words.length ? valueOf(operand, words[at]) : undefined;
    const texts = words.slice(at);
    if (!operand.parse || texts.length === 0) return texts;
    return texts.reduce<unknown>((earlier, text) => valueOf(operand, text, earlier), undefined);
  });
}

function read(command: Command, args: readonly string[]): Invocation {
  const named = command.members.find(({ name }) => name === args[0]);
  if (named) return read(named, args.slice(1));
  requirePlain(!command.members.some(({ name }) => args.includes(name)));
  if (command.isGroup) {
    // A group looks for its own --help even among the values of options.
    requirePlain(args.length === 0 || (isFlag(args[0]) && !args.some((word) => ["--", "-h", "--help"].includes(word))));
    return read(command.members[0], args);
  }
  const { options, words } = readOptions(command, args);
  for (const option of command.options) {
    requirePlain(!(option.conflicts && option.conflicts in options && keyOf(option) in options));
  }
  return { command, operands: readOperands(command, words), options };
}

/** `args` follow the command's name. Gives undefined for a line that is left to commander. */
export function readPlainLine(command: Command, args: readonly string[]): Invocation | undefined {
  try {
    return read(command, args);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
  }
}
