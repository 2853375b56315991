/** Keeps the ended containers in memory within bounds. Those whose master has yet to hear of the end are not touched. */
import type { Application, Container } from "../state/entities/entities.ts";
import type { State } from "../state/state.ts";

const KEPT_BY_APPLICATION = 1000;
const KEPT_IN_ALL = 20_000;
/** Ended containers are forgotten in batches, once this fraction of the number to keep can go. */
const SLACK = 0.1;

const keptByApplication = (state: State): number => state.options.endedKept ?? KEPT_BY_APPLICATION;

/** How many of `ended` containers to forget now. */
function surplus(ended: number, unacknowledged: number, kept: number): number {
  const count = ended - Math.max(kept, unacknowledged);
  return count > kept * SLACK ? count : 0;
}

export function surplusOf(state: State, app: Application): number {
  return surplus(app.ended.size, app.unacknowledgedEnds, keptByApplication(state));
}

function surplusOfPool(state: State): number {
  return surplus(state.ended.size, state.unacknowledgedEnds.size, KEPT_IN_ALL);
}

const hasSurplus = (state: State): boolean => state.withSurplusEnded.size > 0 || surplusOfPool(state) > 0;

/** The oldest containers past the bounds. It changes nothing, and costs nothing while there are none. */
export function endedToForget(state: State): Container[] {
  if (!hasSurplus(state)) return [];
  const chosen = new Set<Container>();
  const chooseUpTo = (size: number, ended: ReadonlySet<Container>): void => {
    for (const container of ended) {
      if (chosen.size >= size) return;
      if (!state.unacknowledgedEnds.has(container)) chosen.add(container);
    }
  };
  for (const app of state.withSurplusEnded) chooseUpTo(chosen.size + surplusOf(state, app), app.ended);
  chooseUpTo(surplusOfPool(state), state.ended);
  return [...chosen];
}

/** Passes over an id that is unknown, live or unacknowledged, as one may be by the time that a host has stored it. */
export function forgetEnded(state: State, ids: Iterable<number>): void {
  for (const id of ids) {
    const container = state.containers.get(id);
    if (container && !container.live && !state.unacknowledgedEnds.has(container)) state.containers.delete(id);
  }
}

export function forgetOldest(state: State): void {
  if (state.options.hostForgetsEnded || !hasSurplus(state)) return;
  for (const { record } of endedToForget(state)) state.containers.delete(record.id);
}
