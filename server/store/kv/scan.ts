import type { Database } from "./database.ts";
import { numbered } from "./keys.ts";

/** The numbers under which a family has keys, apart from the known ones. It costs one read for each that it meets. */
export async function numbersIn(database: Database, family: string, known: ReadonlySet<number>): Promise<number[]> {
  const found: number[] = [];
  for (let from = 0;; from++) {
    while (known.has(from)) from++;
    const [item] = await database.list(numbered(family, from, Infinity), 1);
    if (!item) return found;
    from = item.key[1] as number;
    if (!known.has(from)) found.push(from);
  }
}
