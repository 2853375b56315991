import { GPU_TYPE, MEMORY, type Vector, zeros } from "../../values/resources.ts";
import type { Amount, ResourceType } from "./types.ts";
import { BadValue, decimal, quote } from "./values.ts";

/** Hadoop's units, in which letter case matters: m is a thousandth and M a million. */
export const UNITS: ReadonlyMap<string, number> = new Map([
  ["p", 1e-12],
  ["n", 1e-9],
  ["u", 1e-6],
  ["m", 1e-3],
  ["", 1],
  ["k", 1e3],
  ["M", 1e6],
  ["G", 1e9],
  ["T", 1e12],
  ["P", 1e15],
  ["Ki", 2 ** 10],
  ["Mi", 2 ** 20],
  ["Gi", 2 ** 30],
  ["Ti", 2 ** 40],
  ["Pi", 2 ** 50],
]);

const ALIASES: ReadonlyMap<string, string> = new Map([
  ["memory", "memory-mb"],
  ["memory-mb", "memory-mb"],
  ["vcores", "vcores"],
  ["gpu", GPU_TYPE],
  ["fpga", "yarn.io/fpga"],
]);

const parsePercent = decimal(0, 100);
const parseWeight = decimal(0, 10_000);

/** Reads a whole number with an optional unit, such as `4Gi`, into the unit of `type`. */
export function parseQuantity(text: string, type: ResourceType): number {
  const [, digits, written] = /^(\d+)(?:\.0*)? ?([a-z]*)$/i.exec(text) ?? [];
  const unit = written?.length === 2 ? written[0].toUpperCase() + written[1].toLowerCase() : written;
  const factor = UNITS.get(unit);
  if (factor === undefined) {
    throw new BadValue(`does not give ${type.name} as a whole number, with a unit such as Mi or Gi or with none`);
  }
  const exact = unit === "" ? Number(digits) : Number(digits) * factor / (UNITS.get(type.units) ?? 1);
  // Decimal units are not exact in binary, and 3000m must not come to 2.
  return Math.min(Math.floor(Number(exact.toPrecision(15))), Number.MAX_SAFE_INTEGER);
}

type Warn = (cause: string) => void;

/** Splits `name=value,…` into the index of each type and its text. With `warn`, undeclared types are left out. */
export function parsePairs(text: string, types: readonly ResourceType[], warn?: Warn): [type: number, text: string][] {
  return text.split(",").filter((pair) => pair.trim() !== "").flatMap((pair): [number, string][] => {
    const parts = pair.split("=").map((part) => part.trim());
    if (parts.length !== 2) throw new BadValue(`has ${quote(pair.trim())} where name=amount should stand`);
    const indexOf = (name: string | undefined): number => types.findIndex((type) => type.name === name);
    const type = indexOf(parts[0]) >= 0 ? indexOf(parts[0]) : indexOf(ALIASES.get(parts[0].toLowerCase()));
    if (type >= 0) return [[type, parts[1]]];
    const cause = `names the unknown resource ${quote(parts[0])}`;
    if (!warn) throw new BadValue(`${cause}; declare it in yarn.resource-types`);
    warn(`${cause}, which is ignored; declare it in yarn.resource-types`);
    return [];
  });
}

/** Reads a queue's `maximum-allocation`, where M and G stand for Mi and Gi and a type left out gets none. */
export function parseAllocation(text: string, types: readonly ResourceType[]): Vector {
  const vector = zeros(types.length);
  for (const [type, amount] of parsePairs(text, types)) {
    vector[type] = parseQuantity(type === MEMORY ? amount.replace(/[mg]$/i, "$&i") : amount, types[type]);
  }
  return vector;
}

function parseAbsolute(text: string, types: readonly ResourceType[], warn: Warn): Amount {
  if (!text.endsWith("]")) throw new BadValue("lacks its closing ]");
  const vector = zeros(types.length);
  for (const [type, amount] of parsePairs(text.slice(1, -1), types, warn)) {
    // Hadoop reads an amount such as `4GB` as 0 without an error, and real files have them.
    if (/^\d+[kmgt]b$/i.test(amount)) warn(`has the unknown unit of ${amount}, which counts as 0; write Mi or Gi`);
    else vector[type] = parseQuantity(amount, types[type]);
  }
  if (vector[MEMORY] === 0 && vector.some(Boolean)) warn("has no memory, and so counts as nothing, as in Hadoop");
  return { mode: "absolute", vector: vector[MEMORY] === 0 ? zeros(types.length) : vector };
}

/** Reads `50`, `2w` or `[memory=4096,vcores=4]`. */
export function parseCapacity(text: string, types: readonly ResourceType[], warn: Warn): Amount {
  if (text.startsWith("[")) return parseAbsolute(text, types, warn);
  if (!/w$/i.test(text)) return { mode: "percent", percent: parsePercent(text) };
  return { mode: "weight", weight: parseWeight(text.slice(0, -1).trim()) };
}

/** Reads `50`, `-1` (which is 100) or `[memory=4096,vcores=4]`. */
export function parseMaximumCapacity(text: string, types: readonly ResourceType[], warn: Warn): Amount {
  if (text.startsWith("[")) return parseAbsolute(text, types, warn);
  if (/w$/i.test(text)) throw new BadValue("is a weight, but a maximum is a percentage or absolute resources");
  return { mode: "percent", percent: parseFloat(text) === -1 ? 100 : decimal(0)(text) };
}
