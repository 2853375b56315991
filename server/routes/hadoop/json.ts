/** JSON as Hadoop writes it. `JSON.stringify` would turn 50.0 into 50, and cannot write Java's largest long. */

/** Text that is JSON already. */
export class Raw {
  constructor(readonly text: string) {}
}

const JAVA_INT_MAX = 2 ** 31 - 1;
const JSON_TYPE = "application/json;charset=utf-8";

/** A Java float: seven digits, and always a decimal point. */
export function float(value: number): Raw {
  const rounded = Number.isInteger(value) ? value : Number.isFinite(value) ? Number(value.toPrecision(7)) : 0;
  return new Raw(Number.isInteger(rounded) ? rounded.toFixed(1) : String(rounded));
}

export const percent = (fraction: number): Raw => float(fraction * 100);

/** A limit as a Java int, whose largest value stands for none. */
export const limit = (value: number | undefined): number => Math.min(value ?? Infinity, JAVA_INT_MAX);

export function toJson(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (value instanceof Raw) return value.text;
  return Array.isArray(value) ? `[${value.map(toJson).join(",")}]` : `{${members(value)}}`;
}

/** An object's fields without its braces. Their names are ours, never a user's, so they need no escaping. */
export function members(object: object): string {
  let text = "";
  for (const name in object) {
    const value = (object as Record<string, unknown>)[name];
    if (value !== undefined) text += `${text && ","}"${name}":${toJson(value)}`;
  }
  return text;
}

/** Hadoop leaves an empty list out. */
export const nonEmpty = <T>(items: readonly T[]): readonly T[] | undefined => items.length > 0 ? items : undefined;

/** In its replies about labels, Hadoop also writes a list of one as that item. */
export const collapsed = <T>(items: readonly T[]): T | readonly T[] | undefined => items.length > 1 ? items : items[0];

export function jsonResponse(body: string | ReadableStream<Uint8Array>, init: ResponseInit = {}): Response {
  return new Response(body, { ...init, headers: { "content-type": JSON_TYPE, ...init.headers } });
}

export const reply = (value: unknown, init?: ResponseInit): Response => jsonResponse(toJson(value), init);
