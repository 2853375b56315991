/** One claim on an amount that is divided by weight, within bounds. */
export interface WeightedDemand {
  readonly weight: number;
  readonly least: number;
  readonly most: number;
  /** How many equal claims it stands for; 1 if left out. */
  readonly count?: number;
}

const HALVINGS = 48;

const partAt = ({ weight, least, most }: WeightedDemand, level: number): number =>
  Math.max(least, Math.min(most, Math.floor(weight * level)));

/**
 * Gives each the same per unit of weight, in whole units and within its bounds, at the lowest level that uses up
 * `amount`. Rounding, or minimums that are too large, can make the parts add up to more.
 */
export function divideByWeight(amount: number, demands: readonly WeightedDemand[]): number[] {
  const totalAt = (level: number): number =>
    demands.reduce((sum, demand) => sum + partAt(demand, level) * (demand.count ?? 1), 0);
  let low = 0;
  let high = demands.reduce((level, { weight }) => weight > 0 ? Math.max(level, (amount + 1) / weight) : level, 0);
  if (totalAt(low) >= amount) high = low;
  let total = totalAt(high);
  for (let left = HALVINGS; left > 0 && total > amount && high > low; left--) {
    const middle = (low + high) / 2;
    const reached = totalAt(middle);
    if (reached < amount) {
      low = middle;
    } else {
      high = middle;
      total = reached;
    }
  }
  return demands.map((demand) => partAt(demand, high));
}
