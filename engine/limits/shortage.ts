import type { ReadonlyVector } from "../values/resources.ts";

export interface Shortage {
  /** The resource type that is short. */
  readonly type: number;
  readonly limit: number;
  readonly used: number;
  readonly needed: number;
}

/** The first counted type in which `used` plus `need` is more than `limit`. */
export function shortage(
  used: ReadonlyVector,
  need: ReadonlyVector,
  limit: ReadonlyVector,
  counted: number,
): Shortage | undefined {
  for (let type = 0; type < counted; type++) {
    if (need[type] > 0 && used[type] + need[type] > limit[type]) {
      return { type, limit: limit[type], used: used[type], needed: need[type] };
    }
  }
  return undefined;
}
