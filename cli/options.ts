/** Parsers for options and arguments. What they refuse is wrong usage. */
import { IndexSet } from "../engine/values/indices.ts";
import * as units from "../protocol/units.ts";
import type { Option } from "./command.ts";
import { UsageError } from "./exit.ts";

type Parser = (text: string) => number;

function asUsage(parse: Parser): Parser {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw new UsageError((error as Error).message);
    }
  };
}

export const integer = (minimum: number, maximum?: number): Parser => asUsage(units.integer(minimum, maximum));
export const duration: Parser = asUsage(units.duration);
export const byteCount: Parser = asUsage(units.byteCount);

/** Whole MiB, rounded up, from a size with its unit. */
export function mebibytes(text: string): number {
  return Math.ceil(byteCount(text) / 2 ** 20);
}

/** `--memory`, which stands beside `--memory-mb` and gives MiB too. */
export function memoryOption(description: string): Option {
  return { usage: "--memory <size>", description, parse: mebibytes, conflicts: "memoryMb" };
}

/** Checks indices such as `3,7-9`, given once or several times. */
export function indices(text: string, earlier?: string): string {
  try {
    if (text.trim() !== "") return String(IndexSet.from(earlier ? `${earlier},${text}` : text));
  } catch (error) {
    throw new UsageError(`${(error as Error).message}.`);
  }
  throw new UsageError("Give indices such as 3,7-9.");
}

/** Gathers an option that may be given several times. */
export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** Gathers names, given several times or with commas between them. */
export function names(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").map((name) => name.trim()).filter((name) => name !== "")];
}

/** Gathers `NAME=VALUE`, given several times. The value is kept as it is. */
export function pairs(text: string, earlier: Readonly<Record<string, string>> = {}): Record<string, string> {
  const split = text.indexOf("=");
  const name = text.slice(0, Math.max(split, 0)).trim();
  if (name === "") throw new UsageError("Give it as NAME=VALUE.");
  return { ...earlier, [name]: text.slice(split + 1) };
}

/** An amount with a unit stays text, since only the pool knows the unit that its type is counted in. */
export type Amounts = Readonly<Record<string, number | string>>;

/** Gathers `NAME=AMOUNT`, such as `yarn.io/gpu=2` or `disk=100Mi`, given several times. */
export function amounts(text: string, earlier: Amounts = {}): Amounts {
  const [[name, amount]] = Object.entries(pairs(text));
  if (/^\s*\d+ ?[a-z]+\s*$/i.test(amount)) return { ...earlier, [name]: amount.trim() };
  return { ...earlier, [name]: integer(0, Number.MAX_SAFE_INTEGER)(amount) };
}

/** A parser of one of `choices`, in any letter case. */
export function oneOf<T extends string>(choices: readonly T[]): (text: string) => T {
  return (text) => {
    const choice = choices.find((candidate) => candidate.toLowerCase() === text.trim().toLowerCase());
    if (choice !== undefined) return choice;
    throw new UsageError(`Give one of ${choices.join(", ")}.`);
  };
}
