import type { ScenarioNodes } from "../../engine/mod.ts";
import { GPU_TYPE } from "../../engine/values/resources.ts";
import type { ReportOptions } from "../command.ts";
import { UsageError } from "../exit.ts";
import { integer, mebibytes } from "../options.ts";

export const QUEUE_FIELDS = ["queue", "partition", "account", "qos", "group"] as const;

export interface SimulateOptions extends ReportOptions {
  readonly html?: string;
  readonly config?: readonly string[];
  readonly set?: Readonly<Record<string, string>>;
  readonly compare?: readonly string[];
  readonly compareSet?: Readonly<Record<string, string>>;
  readonly history?: boolean;
  /** In milliseconds. */
  readonly since?: number;
  readonly nodes?: readonly ScenarioNodes[];
  readonly queueFrom?: typeof QUEUE_FIELDS[number];
  readonly load?: number;
  readonly jobs?: number;
}

/** Gathers groups of nodes, such as `100` or `4,vcores=64,memory=256G,gpus=8`. */
export function nodeGroups(text: string, earlier: readonly ScenarioNodes[] = []): ScenarioNodes[] {
  const [count, ...fields] = text.split(",");
  return [...earlier, Object.assign({ count: integer(1, 100_000)(count) }, ...fields.map(nodeField))];
}

function nodeField(field: string): ScenarioNodes {
  const [, name = "", value] = /^\s*(\w+)\s*=\s*(.+?)\s*$/.exec(field) ?? [];
  switch (name.toLowerCase()) {
    case "vcores":
      return { vcores: integer(1)(value) };
    case "memory":
      return { memoryMb: mebibytes(value) };
    case "gpus":
      return { resources: { [GPU_TYPE]: integer(0)(value) } };
    case "label":
      return { label: value };
    default:
      throw new UsageError("After the count, give any of vcores=N, memory=SIZE, gpus=N and label=NAME.");
  }
}

export function loadFactor(text: string): number {
  const load = Number(text);
  if (load >= 0.01 && load <= 100) return load;
  throw new UsageError("Give a number from 0.01 to 100, such as 1.2.");
}
