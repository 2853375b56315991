import type { Container } from "../../../../engine/state/entities/entities.ts";
import type { State } from "../../../../engine/state/state.ts";

/** Asks, holds and forgotten containers leave gaps between the ids. */
const LONGEST_GAP = 20_000;

/** The containers in memory, newest first, without a walk over all of them. */
export function* recentGrants(state: State): Generator<Container> {
  for (let id = state.clusters.get(0)!.nextId, gap = 0; id >= 0 && gap < LONGEST_GAP; id--) {
    const container = state.containers.get(id);
    gap = container ? 0 : gap + 1;
    if (container) yield container;
  }
}

export function grantedSince(state: State, sinceMs: number): Container[] {
  const granted: Container[] = [];
  for (const container of recentGrants(state)) {
    if (container.record.grantedMs < sinceMs) break;
    granted.push(container);
  }
  return granted;
}
