/** Types do not reach JavaScript or JSON, where a misspelt field would otherwise be passed over without a word. */
import { Refusal } from "./errors.ts";

/** Every field of `T`, so that the list cannot fall behind the type. */
export type Fields<T> = { readonly [Name in keyof Required<T>]: true };

/** Refuses a field that is set and not known. */
export function requireKnown(what: string, value: object | undefined, known: object): void {
  for (const name in value) {
    if (Object.hasOwn(known, name) || (value as Record<string, unknown>)[name] === undefined) continue;
    const cause = `${JSON.stringify(name)} is not known; use ${Object.keys(known).join(", ")}`;
    throw new Refusal("invalid-request", `Cannot accept ${what}: ${cause}`);
  }
}

/** For a record that is still being made. */
export type Mutable<T> = { -readonly [Field in keyof T]: T[Field] };
