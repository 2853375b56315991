/** What a report says about a trace, as numbers. */
import type { ApplicationTimes } from "../../engine/mod.ts";

/** A longer play is averaged into this many steps, so a report's size does not grow with it. */
const MOST_STEPS = 600;

/** Where each step of a chart begins, in seconds. The last ends at `end`. */
export function stepsOf(end: number): number[] {
  const steps = Math.min(end, MOST_STEPS);
  return Array.from({ length: steps }, (_, step) => step * end / steps);
}

/** The mean of an amount in each step. A sample holds until the next, and before the first there is nothing. */
export function resampled<Sample extends { readonly at: number }>(
  samples: readonly Sample[],
  amountOf: (sample: Sample) => number,
  end: number,
): number[] {
  const means = stepsOf(end).map(() => 0);
  const stepsASecond = means.length / end;
  samples.forEach((sample, place) => {
    const from = sample.at * stepsASecond;
    const to = Math.min(means.length, (samples[place + 1]?.at ?? end) * stepsASecond);
    for (let step = Math.floor(from); step < to; step++) {
      means[step] += amountOf(sample) * (Math.min(to, step + 1) - Math.max(from, step));
    }
  });
  return means;
}

/** How long an application waited for something. One that never got it waited until it, or the play, ended. */
export interface Wait {
  readonly seconds: number;
  readonly unmet: boolean;
}

export function waitOf(app: ApplicationTimes, point: "startedAt" | "servedAt", until: number): Wait {
  return { seconds: (app[point] ?? app.endedAt ?? until) - app.submittedAt, unmet: app[point] === undefined };
}

/** By nearest rank. It is `unmet`, and so only a lower bound, if an unfinished wait could still raise it. */
export function percentile(waits: readonly Wait[], fraction: number): Wait | undefined {
  if (waits.length === 0) return undefined;
  const rank = Math.ceil(fraction * waits.length) - 1;
  const atRank = (values: number[]): number => values.sort((a, b) => a - b)[rank];
  const seconds = atRank(waits.map((wait) => wait.seconds));
  return { seconds, unmet: atRank(waits.map((wait) => wait.unmet ? Number.MAX_VALUE : wait.seconds)) > seconds };
}
