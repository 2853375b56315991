/** Puts the configured scheduler together from its policy, the limits and its kind of preemption. */
import type { EngineLimit, Limit } from "../limits/limit.ts";
import { listLimits } from "../limits/list.ts";
import type { PluginFaults } from "../plugins/faults.ts";
import { guardedLimit } from "../plugins/guarded_limit.ts";
import { guardedPlanner } from "../plugins/guarded_planner.ts";
import { poolOf } from "../plugins/pool.ts";
import { applicationScore } from "../plugins/scores.ts";
import type { Plugins } from "../plugins/types.ts";
import { CapacityPreemption } from "../preemption/capacity.ts";
import type { Scheduling } from "../preemption/round.ts";
import { Starvation } from "../preemption/starvation.ts";
import { CapacityPolicy } from "../scheduling/capacity/policy.ts";
import { FairPolicy } from "../scheduling/fair/policy.ts";
import { FIFO_POLICY } from "../scheduling/fifo/policy.ts";
import { type Preemption, TreePlanner } from "../scheduling/tree/planner.ts";
import type { Policy } from "../scheduling/tree/policy.ts";
import type { StateView } from "../view/mod.ts";
import type { Planner } from "../view/planner.ts";

/** `tree` is the same planner, where it is a built-in one. */
type AnyPlanner =
  | { readonly planner: TreePlanner; readonly tree: TreePlanner }
  | { readonly planner: Required<Planner>; readonly tree: undefined };

export type RunningScheduler = AnyPlanner & {
  /** Every limit on a grant. */
  readonly limits: readonly EngineLimit[];
  readonly plugInLimits: readonly Limit[];
};

export function startScheduler(state: StateView, plugins: Plugins, faults: PluginFaults): RunningScheduler {
  const plugInLimits = plugins.grantLimits?.map((limit) => guardedLimit(limit, faults)) ?? [];
  const builtIn = (policy: Policy, preemption: (scheduling: Scheduling) => Preemption): RunningScheduler => {
    const limits = listLimits(plugInLimits, policy.limits);
    const tree = new TreePlanner(state, policy, limits, preemption({ state, policy, limits }));
    return { planner: tree, tree, limits, plugInLimits };
  };
  switch (state.config.scheduler) {
    case "capacity": {
      const policy = new CapacityPolicy(state, applicationScore(state, plugins, faults));
      return builtIn(policy, (scheduling) => new CapacityPreemption(scheduling));
    }
    case "fair":
      return builtIn(new FairPolicy(state), (scheduling) => new Starvation(scheduling));
    case "fifo":
      return builtIn(FIFO_POLICY, () => ({}));
  }
  const scheduler = plugins.schedulers!.find(({ name }) => name === state.config.scheduler)!;
  const planner = guardedPlanner(scheduler, poolOf(state, plugInLimits), faults);
  return { planner, tree: undefined, limits: listLimits(plugInLimits, []), plugInLimits };
}
