import { capacity, TestPool } from "../support/engine.ts";

export const PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption.";
export const INTERVAL_MS = 1000;
export const WAIT_MS = 5000;
export const ROUND_AND_WAIT_MS = INTERVAL_MS + WAIT_MS;

/** Preemption that takes all that it may in one round, unless `settings` says otherwise. */
export const preemption = (settings = {}) => ({
  "yarn.resourcemanager.scheduler.monitor.enable": "true",
  ...Object.fromEntries(
    Object.entries({
      monitoring_interval: INTERVAL_MS,
      max_wait_before_kill: WAIT_MS,
      total_preemption_per_round: 1,
      natural_termination_factor: 1,
      max_ignored_over_capacity: 0,
      ...settings,
    }).map(([name, value]) => [PREEMPTION + name, `${value}`]),
  ),
});

/** Equal queues `a` and `b` that one user may fill. */
export const twoQueues = (queues = {}, settings = {}, others = {}, options = {}) =>
  new TestPool({
    ...capacity({
      "root.queues": "a,b",
      "root.a.capacity": 50,
      "root.b.capacity": 50,
      "user-limit-factor": -1,
      ...queues,
    }),
    ...preemption(settings),
    ...others,
  }, options);

/** Submits tasks without a master, and lets the scheduler place what it can. */
export function start(pool, queue, asks, submission = {}) {
  const all = [asks].flat().map((ask) => ({ memoryMb: 1024, vcores: 1, launch: { command: ["true"] }, ...ask }));
  const id = pool.submit({ queue, asks: all, ...submission });
  pool.settle();
  return id;
}

export const warned = ({ state }) => [...state.warned].map(({ record }) => record);

export const victims = ({ state }) => [...state.victims.values()];
