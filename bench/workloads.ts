/** The scenarios that both Heddle and Hadoop play. `deno run -A bench/workloads.ts FOLDER` writes the four standard ones. */
import type { Scenario, ScenarioApplication } from "../engine/simulation/scenario.ts";

export const CS = "yarn.scheduler.capacity.";
export const NODE_SIZE = { memoryMb: 131_072, vcores: 64 };
export const USERS = 8;

export interface Shape {
  readonly nodes: number;
  /** The queue tree has `fanout ** depth` leaves. */
  readonly fanout: number;
  readonly depth: number;
  readonly apps: number;
  /** Containers that each application asks for, beside its master. */
  readonly tasks: number;
  /** How long a container may run. Without it they never end. */
  readonly seconds?: readonly number[];
  readonly until?: number;
}

export const SHAPES = {
  flat: { nodes: 2500, fanout: 2, depth: 1, apps: 20, tasks: 5000 },
  tenth: { nodes: 500, fanout: 10, depth: 2, apps: 1000, tasks: 19 },
  churn: { nodes: 500, fanout: 10, depth: 2, apps: 1000, tasks: 120, seconds: [2, 3, 5, 7], until: 20 },
  wide: { nodes: 5000, fanout: 10, depth: 3, apps: 10_000, tasks: 19 },
} satisfies Record<string, Shape>;

export type WorkloadName = keyof typeof SHAPES;

/** A twentieth of the nodes and applications, for a smoke run. */
export function shrunk(shape: Shape): Shape {
  return { ...shape, nodes: shape.nodes / 20, apps: shape.apps / 20, depth: Math.max(1, shape.depth - 1) };
}

/** Picks by Park and Miller's generator, so that every run plays the same scenario. */
export function picker(): <T>(choices: readonly T[]) => T {
  let seed = 1;
  return (choices) => choices[Math.floor((seed = seed * 48_271 % 0x7fffffff) / 0x7fffffff * choices.length)];
}

export function queuesAt(fanout: number, level: number): string[] {
  if (level === 0) return ["root"];
  return queuesAt(fanout, level - 1).flatMap((parent) => Array.from({ length: fanout }, (_, n) => `${parent}.q${n}`));
}

/** Every application is submitted at the start, and has a master and one ask. */
export type Workload = Required<Pick<Scenario, "config" | "nodes" | "apps" | "observe">>;

export function workload({ nodes, fanout, depth, apps, tasks, seconds, until = 1 }: Shape): Workload {
  const pick = picker();
  const config: Record<string, string> = {
    [`${CS}resource-calculator`]: "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
    [`${CS}maximum-am-resource-percent`]: "0.5",
    [`${CS}maximum-applications`]: "1000000",
  };
  const names = Array.from({ length: fanout }, (_, n) => `q${n}`);
  for (let level = 0; level < depth; level++) {
    for (const parent of queuesAt(fanout, level)) {
      config[`${CS}${parent}.queues`] = names.join();
      for (const name of names) config[`${CS}${parent}.${name}.capacity`] = String(100 / fanout);
    }
  }
  const leaves = queuesAt(fanout, depth);
  for (const leaf of leaves) {
    config[`${CS}${leaf}.user-limit-factor`] = "100";
    config[`${CS}${leaf}.minimum-user-limit-percent`] = "25";
    config[`${CS}${leaf}.ordering-policy`] = pick(["fifo", "fair"]);
  }
  const users = Array.from({ length: USERS }, (_, n) => `u${n}`);
  const application = (_: unknown, n: number): ScenarioApplication => ({
    name: `app${n}`,
    user: pick(users),
    queue: leaves[n % leaves.length],
    asks: [{
      count: tasks,
      memoryMb: pick([1024, 2048, 4096]),
      vcores: pick([1, 1, 2]),
      seconds: seconds && pick(seconds),
    }],
  });
  return {
    config,
    nodes: [{ count: nodes, ...NODE_SIZE }],
    apps: Array.from({ length: apps }, application),
    observe: [until],
  };
}

/** Twice the demand that the pool has room for, so that the queues take turns all the way. */
export function contended(shape: Shape): Scenario {
  return workload({ ...shape, tasks: 50 });
}

if (import.meta.main) {
  const [folder = "."] = Deno.args;
  await Deno.mkdir(folder, { recursive: true });
  for (const [name, shape] of Object.entries(SHAPES)) {
    await Deno.writeTextFile(`${folder}/${name}.json`, JSON.stringify(workload(shape)));
  }
}
