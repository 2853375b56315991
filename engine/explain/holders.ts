import { formatApplicationId } from "../ids.ts";
import { MEMORY, type ReadonlyVector } from "../resources.ts";
import type { Application } from "../state/entities.ts";
import type { Queue } from "../state/queue.ts";
import type { State } from "../state/state.ts";
import type { Holder } from "./types.ts";

const HOLDERS_NAMED = 5;

/** Who counts as holding what is short. */
export interface Scope {
  readonly queue: Queue;
  readonly user?: string;
  /** A partition; without it, every application that is past the running limits counts. */
  readonly label?: string;
  readonly mastersOnly?: boolean;
  readonly type?: number;
}

/** A list of many waiting applications asks about the same few scopes, so answers are kept until the state changes. */
const answers = new WeakMap<State, { writes: number; byScope: Map<string, Holder[]> }>();

export function holdersIn(state: State, scope: Scope): Holder[] {
  const { writes } = state.journal;
  let kept = answers.get(state);
  if (kept?.writes !== writes) answers.set(state, kept = { writes, byScope: new Map() });
  const key = JSON.stringify({ ...scope, queue: scope.queue.path });
  let holders = kept.byScope.get(key);
  if (!holders) kept.byScope.set(key, holders = findHolders(state, scope));
  return holders;
}

export function holderOf(state: State, { record }: Application, amount: ReadonlyVector): Holder {
  const { name, user, queue } = record;
  return {
    application: formatApplicationId(state.clusterId, record.id),
    name,
    user,
    queue,
    size: state.toSize(amount),
  };
}

function findHolders(state: State, scope: Scope): Holder[] {
  const { type = MEMORY } = scope;
  const found: [Application, ReadonlyVector][] = [];
  const visit = (queue: Queue): void => {
    queue.children.forEach(visit);
    for (const app of queue.apps) {
      if (app.record.stage === "queued" || (scope.user !== undefined && app.record.user !== scope.user)) continue;
      const amount = amountOf(state, app, scope);
      if (amount && (scope.label === undefined || amount[type] > 0)) found.push([app, amount]);
    }
  };
  visit(scope.queue);
  found.sort(([a, ofA], [b, ofB]) => ofB[type] - ofA[type] || a.record.id - b.record.id);
  return found.slice(0, HOLDERS_NAMED).map(([app, amount]) => holderOf(state, app, amount));
}

function amountOf(state: State, app: Application, { label, mastersOnly }: Scope): ReadonlyVector | undefined {
  if (mastersOnly) {
    const counts = app.masterChargedTo?.share.partition.label === label &&
      (!state.config.fair || app.containers.length > 0);
    return counts ? app.masterSize : undefined;
  }
  if (label === undefined || state.partitions.size === 1) return app.used.map((used, type) => used + app.held[type]);
  const here = app.containers.filter(({ record }) => record.label === label);
  return app.used.map((_, type) => here.reduce((sum, { ask }) => sum + ask.size[type], 0));
}
