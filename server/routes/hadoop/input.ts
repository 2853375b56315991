/** Queries and bodies as Hadoop's clients send them: JSON or XML, numbers as text, one item where a list is meant. */
import { z } from "zod";
import { parseXml, type XmlElement } from "../../../engine/config.ts";
import { list, type Schema } from "../../../protocol/schemas/parts.ts";
import { Failure, quoted } from "../../http/failure.ts";
import { parseJson } from "../../http/json.ts";
import type { Call } from "../../http/route.ts";
import { parse } from "../../http/validate.ts";

const MOST_ITEMS = 100_000;

export const badRequest = (message: string): Failure => new Failure("invalid-request", message);

function fromXml({ children, text }: XmlElement): unknown {
  if (children.length === 0) return text;
  const groups = Map.groupBy(children, ({ name }) => name);
  return Object.fromEntries(
    Array.from(groups, ([name, same]) => [name, same.length === 1 ? fromXml(same[0]) : same.map(fromXml)]),
  );
}

/** The content type is not consulted, since `curl -d` claims a form whatever it sends. */
export async function readBody<T>(call: Call, schema: Schema<T>): Promise<T> {
  const text = await call.text();
  // Only a caller whom the route admits gets a large body parsed.
  await call.read(() => {});
  // `curl -d @FILE` sends nothing when the file is missing, and that must not pass for a change that was applied.
  if (isBlank(text)) throw badRequest("Cannot use the request: it has no body");
  return call.metered(() => parse(schema, /^\s*</.test(text) ? fromXml(parseXml(text)) : parseJson(text)));
}

const isBlank = (value: unknown): boolean =>
  value === undefined || value === null || (typeof value === "string" && value.trim() === "");

/** A null and an empty element count as missing. */
export function optional<T>(schema: Schema<T>): Schema<T | undefined> {
  return z.preprocess((value) => isBlank(value) ? undefined : value, schema.optional()).optional();
}

export function many<T>(item: Schema<T>): Schema<T[]> {
  return z.preprocess((value) => isBlank(value) ? [] : [value].flat(), list(item, MOST_ITEMS)).default([]);
}

export const scalar: Schema<string> = z.preprocess(
  (value) => typeof value === "number" || typeof value === "boolean" ? String(value) : value,
  z.string(),
);
export const word: Schema<string> = scalar.transform((text) => text.trim());
export const integer: Schema<number> = word.pipe(z.string().regex(/^-?\d{1,15}$/, "Invalid integer")).transform(Number);
export const flag: Schema<boolean> = word.pipe(z.stringbool());

/** A Java map: `{ entry: [{ key, value }] }`, or a list of those. */
export function entries<T>(value: Schema<T>): Schema<[key: string, value: T][]> {
  return many(z.strictObject({ entry: many(z.strictObject({ key: word, value })) })).transform((maps) =>
    maps.flatMap(({ entry }) => entry.map((pair) => [pair.key, pair.value] as [string, T]))
  );
}

export function queryText(call: Call, name: string): string | undefined {
  return call.url.searchParams.get(name) || undefined;
}

/** A parameter that may be repeated and may hold commas. */
export function queryList(call: Call, name: string): string[] {
  return call.url.searchParams.getAll(name).flatMap((value) => value.split(",")).map((item) => item.trim())
    .filter(Boolean);
}

export function queryInteger(call: Call, name: string, least: number): number | undefined {
  const text = queryText(call, name)?.trim();
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw badRequest(`Cannot use ${name}=${quoted(text)}: it must be a whole number, ${least} or more`);
}

/** The choices that a parameter names, in any letter case. */
export function queryChoices<T extends string>(call: Call, name: string, choices: readonly T[]): T[] {
  const chosen = queryList(call, name).map((text) => {
    const choice = choices.find((each) => each.toLowerCase() === text.toLowerCase());
    if (!choice) throw badRequest(`Cannot use ${name}=${quoted(text)}: it must be one of ${choices.join(", ")}`);
    return choice;
  });
  return [...new Set(chosen)];
}
