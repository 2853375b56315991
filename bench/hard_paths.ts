/** A workload again, with one costly feature in use by every application. */
import type { Scenario, ScenarioAsk } from "../engine/simulation/scenario.ts";
import { CS, NODE_SIZE, queuesAt, type Shape, workload } from "./workloads.ts";

const NODES_A_RACK = 25;
const PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption.";

function withAsks(scenario: Scenario, extra: (app: number) => ScenarioAsk): Scenario {
  const apps = scenario.apps!.map((app, n) => ({ ...app, asks: app.asks!.map((ask) => ({ ...ask, ...extra(n) })) }));
  return { ...scenario, apps };
}

export function fair(shape: Shape): Scenario {
  const queues = (levels: number): string =>
    Array.from({ length: levels > 0 ? shape.fanout : 0 }, (_, n) => `<queue name="q${n}">${queues(levels - 1)}</queue>`)
      .join("");
  const scheduler = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler";
  const policy = "<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>";
  return {
    ...workload(shape),
    config: { "yarn.resourcemanager.scheduler.class": scheduler },
    fairScheduler: `<allocations>${policy}${queues(shape.depth)}</allocations>`,
  };
}

/** A fifth of the nodes are exclusive and a fifth shared, and as many of each queue's applications ask for them. */
function labels(shape: Shape): Scenario {
  const plain = workload(shape);
  const config = { ...plain.config };
  for (let level = 0; level <= shape.depth; level++) {
    for (const queue of queuesAt(shape.fanout, level)) {
      for (const label of ["gpu", "ssd"]) {
        config[`${CS}${queue}.accessible-node-labels.${label}.capacity`] = String(level ? 100 / shape.fanout : 100);
      }
    }
  }
  const fifths = ["gpu", "ssd", "", "", ""];
  const leaves = shape.fanout ** shape.depth;
  return {
    ...withAsks(plain, (app) => ({ label: fifths[Math.floor(app / leaves) % fifths.length] })),
    config,
    labels: { gpu: { exclusive: true }, ssd: { exclusive: false } },
    nodes: fifths.map((label) => ({ count: shape.nodes / fifths.length, label, ...NODE_SIZE })),
  };
}

/** Each application prefers three nodes and their racks. */
function locality(shape: Shape): Scenario {
  const preferences = (app: number): ScenarioAsk => {
    const numbers = [0, 1, 2].map((replica) => (app * 7 + replica * 171) % shape.nodes);
    return {
      nodes: numbers.map((n) => `node-${n + 1}`),
      racks: [...new Set(numbers.map((n) => `/rack-${Math.floor(n / NODES_A_RACK)}`))],
    };
  };
  const rack = (_: unknown, n: number) => ({ count: NODES_A_RACK, rack: `/rack-${n}`, ...NODE_SIZE });
  return { ...withAsks(workload(shape), preferences), nodes: Array.from({ length: shape.nodes / NODES_A_RACK }, rack) };
}

function preemption(shape: Shape): Scenario {
  const plain = workload(shape);
  const on = { "yarn.resourcemanager.scheduler.monitor.enable": "true", [`${PREEMPTION}monitoring_interval`]: "1000" };
  return { ...plain, config: { ...plain.config, ...on } };
}

export const HARD_PATHS: Readonly<Record<string, (shape: Shape) => Scenario>> = {
  "Fair": fair,
  "labels": labels,
  "anti-affinity": (shape) => withAsks(workload(shape), () => ({ tags: ["shard"], constraint: "NOTIN,NODE,shard" })),
  "locality": locality,
  "preemption on": preemption,
};
