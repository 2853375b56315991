/** One claim on an amount that is divided by weight, within bounds. */
export interface WeightedDemand {
  readonly weight: number;
  readonly least: number;
  readonly most: number;
}

const HALVINGS = 48;

const fill = ({ weight, least, most }: WeightedDemand, level: number): number =>
  Math.max(least, Math.min(most, Math.floor(weight * level)));

/**
 * Gives each the same per unit of weight, in whole units and within its bounds, at the lowest level that uses up
 * `amount`. Rounding, or minimums that are too large, can make the parts add up to more.
 */
export function divideByWeight(amount: number, demands: readonly WeightedDemand[]): number[] {
  const totalAt = (level: number): number => demands.reduce((sum, demand) => sum + fill(demand, level), 0);
  let low = 0;
  let high = demands.reduce((level, { weight }) => weight > 0 ? Math.max(level, (amount + 1) / weight) : level, 0);
  if (totalAt(low) >= amount) high = low;
  for (let left = HALVINGS, total = totalAt(high); left > 0 && total > amount && high > low; left--) {
    const middle = (low + high) / 2;
    const reached = totalAt(middle);
    if (reached < amount) low = middle;
    else [high, total] = [middle, reached];
  }
  return demands.map((demand) => fill(demand, high));
}
