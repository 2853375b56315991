import type { Changes } from "../view/mod.ts";
import type { Planner, Pool, Proposal, Scheduler } from "../view/planner.ts";
import type { PluginFaults } from "./faults.ts";
import { readOnly } from "./read_only.ts";

const MAX_PREEMPTIONS_A_ROUND = 10_000;

/** A user's planner, whose exceptions and malformed answers become faults in the log instead of stopping the engine. */
export function guardedPlanner(scheduler: Scheduler, pool: Pool, faults: PluginFaults): Required<Planner> {
  const guard = <T>(fallback: T, call: () => T): T => faults.guard(scheduler.name, fallback, call);
  // A start that throws is tried again at each call.
  let started = guard(undefined, () => scheduler.start(pool));
  const planner = (): Planner => {
    started ??= scheduler.start(pool);
    return started;
  };
  return {
    update: (changes: Changes): void => guard(undefined, () => void started?.update?.(readOnly(changes))),
    next: (node?: string): Proposal | undefined =>
      guard(undefined, () => {
        const proposal = planner().next(node);
        return proposal === undefined ? undefined : wellFormed(proposal);
      }),
    dropped: (proposal: Proposal): void => guard(undefined, () => void planner().dropped?.(proposal)),
    admits: (application: number): boolean => guard(false, () => planner().admits?.(application) !== false),
    *preempt(): Iterable<Proposal> {
      const proposals = guard(undefined, () => planner().preempt?.()[Symbol.iterator]());
      for (let count = 0; proposals && count < MAX_PREEMPTIONS_A_ROUND; count++) {
        const proposal = guard(undefined, () => {
          const { done, value } = proposals.next();
          return done ? undefined : wellFormed(value);
        });
        if (!proposal) return;
        yield proposal;
      }
    },
    wakeAtMs: (): number => {
      const atMs = guard(Infinity, () => Number(planner().wakeAtMs?.()));
      return atMs > pool.nowMs ? atMs : Infinity;
    },
  };
}

/** A plain copy, read once, so that the committer meets no getter and no wrong type. */
function wellFormed(proposal: Proposal): Proposal {
  const { type, ask } = proposal;
  const nodes = listOf<string>(proposal.nodes, "string");
  if (typeof ask !== "number") throw new TypeError("its proposal names no ask");
  if (type === "allocate" || type === "reserve") return { type, ask, nodes };
  if (proposal.type !== "preempt") throw new TypeError("its proposal has an unknown type");
  const containers = listOf<number>(proposal.containers, "number");
  return { type: "preempt", ask, nodes, containers, waitMs: Number(proposal.waitMs) };
}

function listOf<T>(value: readonly T[], type: "string" | "number"): T[] {
  const copy: T[] | undefined = Array.isArray(value) ? [...value] : undefined;
  // deno-lint-ignore valid-typeof
  if (copy?.every((item) => typeof item === type)) return copy;
  throw new TypeError(`its proposal lacks a list of ${type}s`);
}
