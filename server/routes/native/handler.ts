import type { Api, RouteName } from "../../../protocol/api.ts";
import type { Done } from "../../../protocol/errors.ts";
import type { Call } from "../../http/route.ts";

export interface Input<Name extends RouteName> {
  readonly query: Api[Name]["query"];
  /** Raw bytes are read from the call instead. */
  readonly body: Api[Name]["body"] extends Uint8Array ? undefined : Api[Name]["body"];
}

/** Gets validated input, and returns the reply's value, or the reply itself where that is not JSON. */
export type NativeHandler<Name extends RouteName> = (
  call: Call,
  input: Input<Name>,
) => Promise<Api[Name]["response"] | Response>;

export type NativeHandlers = { readonly [Name in RouteName]: NativeHandler<Name> };

export const DONE: Done = { ok: true };

export const DEFAULT_PAGE_SIZE = 100;

/** The first page of `items`, which are in the order of `cursorOf`. */
export function pageOf<T>(
  items: readonly T[],
  cursorOf: (item: T) => number,
  limit = DEFAULT_PAGE_SIZE,
): { items: T[]; next?: string } {
  return { items: items.slice(0, limit), next: items.length > limit ? String(cursorOf(items[limit - 1])) : undefined };
}
