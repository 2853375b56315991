/** Keeps the ended containers in memory within bounds. Those whose master has yet to hear of the end are not touched. */
import type { State } from "../state/state.ts";
import type { Container } from "../view/mod.ts";
import { hasNews } from "../state/container_index.ts";
import { surplusOf, surplusOfPool } from "../state/ended_surplus.ts";

export const hasSurplus = (state: State): boolean => state.withSurplusEnded.size > 0 || surplusOfPool(state) > 0;

/** The oldest containers past the bounds. It changes nothing, and costs nothing while there are none. */
export function endedToForget(state: State, most = Infinity): Container[] {
  if (!hasSurplus(state)) return [];
  const chosen = new Set<Container>();
  const chooseUpTo = (size: number, ended: Iterable<Container>): void => {
    for (const container of ended) {
      if (chosen.size >= Math.min(size, most)) return;
      if (!hasNews(container)) chosen.add(container);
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
    if (container && !container.live && !hasNews(container)) state.containers.delete(id);
  }
}
