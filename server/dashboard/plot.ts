/** The geometry of a stacked step chart, for the dashboard and the simulator's report. */

export interface Series {
  readonly name: string;
  /** One for each time. A value holds until the next time. Empty for a queue that only the other chart has. */
  readonly values: readonly number[];
}

export interface Tick {
  readonly value: number;
  /** From the left, or from the bottom. */
  readonly percent: number;
}

/** Paths are drawn in this box, which is stretched to fit. Labels are HTML, so they keep their size. */
export const VIEW_BOX = "0 0 1000 1000";
/** As many as the style sheet has colours for, the grey of the rest included. */
export const MOST_SERIES = 8;

const DURATION_STEPS_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];
const DAY_SECONDS = 86_400;

export const peakOf = (values: readonly number[]): number => values.reduce((peak, value) => Math.max(peak, value), 0);
export const sumOf = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);

export function stackOf(series: readonly Series[]): number[] {
  const length = peakOf(series.map(({ values }) => values.length));
  return Array.from({ length }, (_, at) => series.reduce((sum, { values }) => sum + (values[at] ?? 0), 0));
}

/** The names that get a colour of their own: all, or those with the most use, in their given order. */
export function leaders(series: readonly Series[]): string[] {
  const sums = new Map<string, number>();
  for (const { name, values } of series) sums.set(name, (sums.get(name) ?? 0) + sumOf(values));
  if (sums.size <= MOST_SERIES) return [...sums.keys()];
  const largest = new Set([...sums].sort((a, b) => b[1] - a[1]).slice(0, MOST_SERIES - 1).map(([name]) => name));
  return [...sums.keys()].filter((name) => largest.has(name));
}

/** The named series, and then the rest added up as one. */
export function folded(series: readonly Series[], names: readonly string[] = leaders(series)): Series[] {
  const rest = series.filter(({ name }) => !names.includes(name));
  const kept = names.map((name) => series.find((each) => each.name === name) ?? { name, values: [] });
  return rest.length === 0 ? kept : [...kept, { name: `${rest.length} more`, values: stackOf(rest) }];
}

function roundStep(atLeast: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, atLeast)));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= atLeast)!;
}

function ticksOf(from: number, to: number, step: number): Tick[] {
  const ticks: Tick[] = [];
  for (let value = Math.ceil(from / step) * step; value <= to; value += step) {
    ticks.push({ value, percent: 100 * (value - from) / (to - from) });
  }
  return ticks;
}

/** Round amounts from 0 to one at or above `peak`. Memory is round in powers of two. */
export function amountTicks(peak: number, binary: boolean): Tick[] {
  const quarter = Math.max(1, peak / 4);
  const step = binary ? 2 ** Math.ceil(Math.log2(quarter)) : roundStep(quarter);
  return ticksOf(0, Math.max(1, Math.ceil(peak / step)) * step, step);
}

/** Up to eight round times, in seconds. */
export function timeTicks(from: number, to: number): Tick[] {
  const least = (to - from) / 7;
  const step = DURATION_STEPS_SECONDS.find((each) => each >= least) ?? roundStep(least / DAY_SECONDS) * DAY_SECONDS;
  return ticksOf(from, to, step);
}

/** Maps times and amounts into the view box. */
export class Plot {
  readonly #xs: readonly number[];
  readonly #top: number;

  constructor(times: readonly number[], from: number, to: number, top: number) {
    this.#xs = times.map((time) => Math.round(10_000 * Math.max(0, time - from) / (to - from)) / 10);
    this.#top = top;
  }

  line(values: readonly number[]): string {
    let path = "";
    let last: number | undefined;
    this.#xs.forEach((x, at) => {
      if (x === this.#xs[at + 1]) return;
      const y = Math.round(1000 * (1 - values[at] / this.#top));
      if (y !== last) path += last === undefined ? `M${x} ${y}` : `H${x}V${y}`;
      last = y;
    });
    return path && `${path}H1000`;
  }

  /** One area for each series, from the floor to the top of its layer. So the last must be painted first. */
  areas(series: readonly Series[]): string[] {
    let level = this.#xs.map(() => 0);
    return series.map(({ values }) => {
      level = level.map((below, at) => below + (values[at] ?? 0));
      return level.length === 0 ? "" : `${this.line(level)}V1000H${this.#xs[0]}Z`;
    });
  }
}
