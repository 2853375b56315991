import type { PageQuery } from "../protocol/applications.ts";
import type { CallOptions } from "./connection.ts";

/** How much of a list to read. */
export interface ListOptions extends CallOptions {
  /** The most entries to give. All of them by default. */
  readonly limit?: number;
}

const PAGE_SIZE = 1000;

/** The first `limit` entries of a list that comes in pages. */
export async function collect<T>(
  limit = Infinity,
  read: (page: PageQuery) => Promise<readonly [entries: readonly T[], next: string | undefined]>,
): Promise<T[]> {
  const all: T[] = [];
  let cursor: string | undefined;
  while (all.length < limit) {
    const [entries, next] = await read({ cursor, limit: Math.min(limit - all.length, PAGE_SIZE) });
    all.push(...entries);
    if (next === undefined) break;
    cursor = next;
  }
  return all;
}
