/** What the scheduler did last, as far as the containers and holds in memory show it. */
import type { State } from "../state/state.ts";
import { addTimes, type ReadonlyVector, zeros } from "../values/resources.ts";
import type { Container, Hold } from "../view/mod.ts";

export interface Operation {
  readonly node: string;
  readonly queue: string;
  /** A reservation has none. */
  readonly container?: { readonly app: number; readonly attempt: number; readonly id: number };
}

/** The operations of one sort that share the latest time. */
export interface LatestOperations {
  readonly example: Operation | undefined;
  readonly count: number;
  readonly resources: ReadonlyVector;
}

export interface RecentOperations {
  readonly allocations: LatestOperations;
  readonly releases: LatestOperations;
  readonly reservations: LatestOperations;
  readonly preemption: Operation | undefined;
}

/** Asks, holds and forgotten containers leave gaps between the ids. */
const LONGEST_GAP = 20_000;

/** The containers in memory, newest first, without a walk over all of them. */
function* recentGrants(state: State): Generator<Container> {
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

/** Those that share the latest time. */
function latest<T>(items: Iterable<T>, timeOf: (item: T) => number | undefined): T[] {
  let found: T[] = [];
  let latestAt = 0;
  for (const item of items) {
    const at = timeOf(item);
    if (at === undefined || at < latestAt) continue;
    if (at > latestAt) found = [];
    latestAt = at;
    found.push(item);
  }
  return found;
}

export function recentOperations(state: State): RecentOperations {
  const summarize = <T extends Container | Hold>(items: T[], describe: (item: T) => Operation): LatestOperations => {
    const resources = zeros(state.config.resourceTypes.length);
    for (const { ask } of items) addTimes(resources, ask.size, 1);
    return { example: items.length > 0 ? describe(items[0]) : undefined, count: items.length, resources };
  };
  const placeOf = ({ record, ask }: Container | Hold): Operation => ({
    node: record.node,
    queue: ask.app.record.queue,
  });
  const ofContainer = (container: Container): Operation => ({ ...placeOf(container), container: container.record });
  const [newest] = recentGrants(state);
  const ended = [...state.applications.values()].flatMap(({ ended }) => ended.size > 0 ? [...ended] : []);
  const victim = latest(state.victims.values(), ({ killedAt }) => killedAt).at(0);
  return {
    allocations: summarize(newest ? grantedSince(state, newest.record.grantedMs) : [], ofContainer),
    releases: summarize(latest(ended, ({ record }) => record.endedAt), ofContainer),
    reservations: summarize(latest(state.holds.values(), ({ record }) => record.sinceMs), placeOf),
    preemption: victim && { node: victim.node, queue: victim.queue, container: { ...victim, id: victim.container } },
  };
}
