import { dominantShare, MEMORY, type ReadonlyVector, VCORES } from "./resources.ts";

/** Orders amounts by their largest share of `total`, then their next largest; with one counted type, by memory. */
export function compareShares(a: ReadonlyVector, b: ReadonlyVector, total: ReadonlyVector, counted: number): number {
  if (counted === 1) return a[MEMORY] - b[MEMORY];
  const difference = dominantShare(a, total, counted) - dominantShare(b, total, counted);
  if (difference !== 0) return signOf(difference);
  return counted === 2 ? signOf(lesserShare(a, total) - lesserShare(b, total)) : compareRanked(a, b, total, counted);
}

/** A fraction would be put on the heap at each of the many calls. */
const signOf = (value: number): number => value < 0 ? -1 : value > 0 ? 1 : 0;

function compareRanked(a: ReadonlyVector, b: ReadonlyVector, total: ReadonlyVector, counted: number): number {
  const ofA = sharesDescending(a, total);
  const ofB = sharesDescending(b, total);
  for (let rank = 1; rank < counted; rank++) if (ofA[rank] !== ofB[rank]) return ofA[rank] - ofB[rank];
  return 0;
}

function sharesDescending(amount: ReadonlyVector, total: ReadonlyVector): number[] {
  return amount.map((value, type) => total[type] > 0 ? value / total[type] : 0).sort((a, b) => b - a);
}

function lesserShare(amount: ReadonlyVector, total: ReadonlyVector): number {
  return total[MEMORY] > 0 && total[VCORES] > 0
    ? Math.min(amount[MEMORY] / total[MEMORY], amount[VCORES] / total[VCORES])
    : 0;
}

export const roundUp = (value: number, step: number): number => step > 0 ? Math.ceil(value / step) * step : value;

export const roundDown = (value: number, step: number): number => step > 0 ? Math.floor(value / step) * step : value;
