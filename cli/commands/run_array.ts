/** The flags of `heddle run` that say which tasks there are, and how many of them run at once. */
import { IndexSet } from "../../engine/values/indices.ts";
import type { ArrayAsk } from "../../sdk/entries.ts";
import type { Option } from "../command.ts";
import { readEntries } from "../entries.ts";
import { UsageError } from "../exit.ts";
import { indices, integer } from "../options.ts";
import { counted } from "../text.ts";

export interface ArrayFlags {
  readonly count?: number;
  readonly eachLine?: string;
  readonly indices?: string;
  readonly maxParallel?: number;
}

export type Tasks = Pick<ArrayAsk, "entries" | "indices" | "maxParallel"> & { readonly count: number };

export function arrayOptions(): Option[] {
  return [
    {
      usage: "--count <tasks>",
      description: "how many tasks; each sees its HEDDLE_TASK_INDEX, from 0 (default: 1)",
      parse: integer(1),
    },
    {
      usage: "--each-line <file>",
      description: "one task for each line, which it finds in HEDDLE_TASK_ENTRY; - is standard input",
      conflicts: "count",
    },
    {
      usage: "--indices <list>",
      description: "run only these tasks of the array, such as 3,7-9",
      parse: indices,
      conflicts: "gang",
    },
    {
      usage: "--max-parallel <tasks>",
      description: "the most tasks that run at once",
      parse: integer(1),
      conflicts: "gang",
    },
  ];
}

export async function tasksOf({ count: given, eachLine, indices, maxParallel }: ArrayFlags): Promise<Tasks> {
  const entries = eachLine === undefined ? undefined : await readEntries(eachLine);
  const highest = indices === undefined ? 0 : IndexSet.from(indices).ranges.at(-1)![1];
  const count = entries?.length ?? given ?? highest + 1;
  if (highest < count) return { count, entries, indices, maxParallel };
  throw new UsageError(`Cannot run task ${highest}: the array has ${counted(count, "task")}, counted from 0.`);
}
