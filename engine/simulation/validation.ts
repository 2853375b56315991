import { Refusal } from "../values/errors.ts";
import type { Scenario } from "./scenario.ts";

const MAX_NODES = 100_000;
const MAX_SECOND = 366 * 86_400;

/** Returns what is wrong, from the value down, such as `.count must be …`. Paths are built only on failure. */
type Check = (value: unknown) => string | undefined;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const kind = (test: (value: unknown) => boolean, words: string): Check => (value) =>
  test(value) ? undefined : ` must be ${words}`;
const whole = (least: number, most: number): Check =>
  kind(
    (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
    `a whole number from ${least} to ${most}`,
  );

const text = kind((value) => typeof value === "string", "text");
const flag = kind((value) => typeof value === "boolean", "true or false");
const setting = kind((value) => typeof value !== "object", "text");
const anything: Check = () => undefined;
const second = whole(0, MAX_SECOND);
const integer = whole(-(2 ** 31), 2 ** 31);
// A negative size is the engine's to refuse, as a failed application.
const amount = kind(Number.isSafeInteger, "a whole number");

const list = (check: Check): Check => (value) => {
  if (!Array.isArray(value)) return " must be a list";
  for (let index = 0; index < value.length; index++) {
    const problem = check(value[index]);
    if (problem) return `[${index}]${problem}`;
  }
};

const entries = (checkOf: (key: string) => Check): Check => (value) => {
  if (!isObject(value)) return " must be an object";
  for (const key in value) {
    const problem = checkOf(key)(value[key]);
    if (problem) return `.${key}${problem}`;
  }
};

const map = (check: Check): Check => entries(() => check);

const orNull = (check: Check): Check => (value) => value === null || value === undefined ? undefined : check(value);

function object(fields: Record<string, Check>, required?: string): Check {
  const known = new Map(Object.entries(fields).map(([key, check]) => [key, orNull(check)]));
  const unknown: Check = () => ` is not known; use ${[...known.keys()].join(", ")}`;
  const each = entries((key) => known.get(key) ?? unknown);
  return (value) =>
    each(value) ??
      (required && isObject(value) && (value[required] ?? null) === null ? `.${required} is missing` : undefined);
}

const size = { memoryMb: amount, vcores: amount, resources: map(amount), label: text };
const placement = { nodes: list(text), racks: list(text), relaxLocality: flag, tags: list(text), constraint: text };
const ask = object({
  ...size,
  ...placement,
  count: whole(0, 2 ** 31 - 1),
  priority: integer,
  seconds: second,
  gang: flag,
});
const application = object({
  name: text,
  user: text,
  queue: text,
  priority: integer,
  at: second,
  killAt: second,
  master: object(size),
  asks: list(ask),
}, "name");

const scenario = object({
  configFiles: list(text),
  config: map(orNull(setting)),
  fairScheduler: text,
  labels: map(object({ exclusive: flag })),
  groups: map(list(text)),
  nodes: list(object({ ...size, count: whole(0, MAX_NODES), at: second, rack: text, attributes: map(text) })),
  apps: list(application),
  changes: list(object({ at: second, config: map(orNull(setting)) })),
  observe: list(second),
  about: anything,
  expect: anything,
  compare: anything,
});

/** Scenarios come from JSON, so their types prove nothing. A null field counts as one that is left out. */
export function checkedScenario(value: unknown): Scenario {
  const problem = scenario(value) ?? crossCheck(value as Scenario);
  if (problem) {
    throw new Refusal(
      "invalid-request",
      `Cannot play the scenario: ${problem.replace(/^\./, "").replace(/^ /, "it ")}`,
    );
  }
  return value as Scenario;
}

function crossCheck({ nodes, apps }: Scenario): string | undefined {
  if ((nodes ?? []).reduce((sum, { count }) => sum + (count ?? 1), 0) > MAX_NODES) {
    return ` has more than ${MAX_NODES} nodes`;
  }
  const names = new Set<string>();
  for (const { name } of apps ?? []) {
    if (names.has(name)) return ` has two applications named "${name}"`;
    names.add(name);
  }
}
