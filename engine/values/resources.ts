import { Refusal } from "./errors.ts";

/** An amount of resources: what a node offers or a container needs. */
export interface Size {
  /** Memory in MiB. */
  readonly memoryMb: number;
  /** Virtual cores. */
  readonly vcores: number;
  /** Other declared types, such as `yarn.io/gpu`, each in the unit it was declared with. */
  readonly resources?: Readonly<Record<string, number>>;
}

/** A size as one may write it. */
export interface SizeInput extends Size {
  /** Short for `resources: { "yarn.io/gpu": N }`. */
  readonly gpus?: number;
}

export type Vector = number[];
/** One amount per resource type: memory in MiB, vcores, then the declared types in the order of the configuration. */
export type ReadonlyVector = readonly number[];

export const MEMORY = 0;
export const VCORES = 1;
/** The types that are declared beside memory and vcores, such as GPUs, start here. */
export const FIRST_SCARCE = 2;
export const GPU_TYPE = "yarn.io/gpu";

interface Named {
  readonly name: string;
}

/** The resources beside memory and vcores, with `gpus` among them. */
export function resourcesIn({ resources, gpus }: Partial<SizeInput>): Size["resources"] {
  if (gpus === undefined) return resources;
  const named = resources?.[GPU_TYPE];
  if (named === undefined || named === gpus) return { ...resources, [GPU_TYPE]: gpus };
  const cause = `gpus is ${gpus}, and "${GPU_TYPE}" in resources is ${named}`;
  throw new Refusal("invalid-request", `Cannot accept the size: ${cause}`);
}

/** By length. A copy has no spare room, where an array that has grown keeps some for sixteen more. */
const ZEROS: Vector[] = [];

export function zeros(length: number): Vector {
  ZEROS[length] ??= [...new Array(length).fill(0)];
  return ZEROS[length].slice();
}

export function toVector(size: Size, types: readonly Named[]): Vector {
  const vector = [size.memoryMb, size.vcores];
  for (let type = 2; type < types.length; type++) {
    const { name } = types[type];
    vector.push(size.resources && Object.hasOwn(size.resources, name) ? size.resources[name] : 0);
  }
  return vector;
}

export function toSize(vector: ReadonlyVector, types: readonly Named[]): Size {
  const size = { memoryMb: vector[MEMORY], vcores: vector[VCORES] };
  if (types.length === FIRST_SCARCE) return size;
  const others = types.map(({ name }, type) => [name, vector[type]] as const).slice(2).filter(([, amount]) => amount);
  return others.length === 0 ? size : { ...size, resources: Object.fromEntries(others) };
}

export function addTimes(into: Vector, amount: ReadonlyVector, times: number): void {
  for (let type = 0; type < into.length; type++) into[type] += amount[type] * times;
}

// These three copy and then write, since `map` makes an array of another kind, which slows all that reads vectors.
export function sum(a: ReadonlyVector, b: ReadonlyVector): Vector {
  const result = a.slice();
  addTimes(result, b, 1);
  return result;
}

export function difference(a: ReadonlyVector, b: ReadonlyVector): Vector {
  const result = a.slice();
  for (let type = 0; type < result.length; type++) result[type] -= b[type];
  return result;
}

export function scaled(amount: ReadonlyVector, times: number): Vector {
  const result = amount.slice();
  for (let type = 0; type < result.length; type++) result[type] *= times;
  return result;
}

/** Whether `need` fits in `room` in each of the first `counted` types. */
export function fits(need: ReadonlyVector, room: ReadonlyVector, counted: number): boolean {
  for (let type = 0; type < counted; type++) if (need[type] > room[type] && need[type] > 0) return false;
  return true;
}

/** How many containers of `size` fit in `room`. */
export function timesFitting(size: ReadonlyVector, room: ReadonlyVector, counted: number): number {
  if (!fits(size, room, counted)) return 0;
  let times = Number.MAX_SAFE_INTEGER;
  for (let type = 0; type < counted; type++) {
    if (size[type] > 0) times = Math.min(times, Math.floor(room[type] / size[type]));
  }
  return times;
}

/** The largest fraction of `total` that `amount` takes in any counted type. */
export function dominantShare(amount: ReadonlyVector, total: ReadonlyVector, counted: number): number {
  let largest = 0;
  for (let type = 0; type < counted; type++) {
    const share = total[type] > 0 ? amount[type] / total[type] : 0;
    if (share > largest) largest = share;
  }
  return largest;
}
