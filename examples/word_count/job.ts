/** What the submitter, the master and the tasks agree on. */
import type { FileReference } from "../../sdk/mod.ts";

/** The settings that the job takes, with their defaults. */
export const DEFAULTS = {
  "mapreduce.job.queuename": "",
  "mapreduce.job.reduces": 2,
  "mapreduce.input.fileinputformat.split.maxsize": 16 * 1024 * 1024,
  "mapreduce.map.memory.mb": 1024,
  "mapreduce.map.cpu.vcores": 1,
  "mapreduce.map.maxattempts": 4,
  "mapreduce.reduce.memory.mb": 1024,
  "mapreduce.reduce.cpu.vcores": 1,
  "mapreduce.reduce.maxattempts": 4,
  "yarn.app.mapreduce.am.resource.mb": 512,
  "yarn.app.mapreduce.am.resource.cpu-vcores": 1,
  /** An agent puts its own Deno on its containers' PATH. */
  "word-count.deno": "deno",
};

export type Settings = typeof DEFAULTS;

/** The master finds this as `job.json`. */
export interface Job {
  readonly settings: Settings;
  /** This folder and the SDK, so that a node needs no checkout. */
  readonly code: FileReference;
  /** One for each map. */
  readonly splits: readonly FileReference[];
}

/** The defaults, changed by `NAME=VALUE` texts. */
export function parseSettings(definitions: readonly string[]): Settings {
  const settings: Record<string, string | number> = { ...DEFAULTS };
  for (const definition of definitions) {
    const [, name = definition, value = ""] = /^\s*(.*?)\s*=\s*(.*?)\s*$/.exec(definition) ?? [];
    if (!Object.hasOwn(DEFAULTS, name)) {
      throw new Error(`Cannot set ${name}: the settings are ${Object.keys(DEFAULTS).join(", ")}.`);
    }
    const numeric = typeof settings[name] === "number";
    if (numeric && !/^[1-9]\d{0,9}$/.test(value)) {
      throw new Error(`Cannot set ${name}: "${value}" is not a whole number above 0.`);
    }
    settings[name] = numeric ? Number(value) : value;
  }
  return settings as Settings;
}

export function commandOf(settings: Settings, program: "master" | "map" | "reduce", ...args: number[]): string[] {
  const flags = ["--no-config", "--allow-net", "--allow-env", "--allow-read=."];
  return [settings["word-count.deno"], "run", ...flags, `code/examples/word_count/${program}.ts`, ...args.map(String)];
}

/** Where a map stores what it has for one reducer. */
export function partitionPath(map: number, reduce: number): string {
  return `map-${map}/partition-${reduce}`;
}

export function resultPath(reduce: number): string {
  return `part-r-${String(reduce).padStart(5, "0")}`;
}

export function upTo(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}
