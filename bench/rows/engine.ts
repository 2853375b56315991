/** The rows that need no server. */
import type { Scenario } from "../../engine/simulation/scenario.ts";
import { BLOCKS } from "../engine/backlog.ts";
import { type Figure, median } from "../figure.ts";
import { HARD_PATHS } from "../hard_paths.ts";
import { outputOf, type Run, startScript } from "../run.ts";
import { contended, workload, type WorkloadName } from "../workloads.ts";

interface Stats {
  readonly allocations: number;
  readonly seconds: number;
}

const rateOf = ({ allocations, seconds }: Stats): number => allocations / seconds;

/** A play of `tenth` is so short that the JIT compiler is still at work in the third. */
const PLAYS_FOR_A_COST = 10;

async function bestPlay(run: Run, file: string, plays: number, driver: "simulate" | "hosted"): Promise<Stats> {
  return await outputOf(startScript(run.pool, "engine/plays.ts", [driver, String(run.quick ? 1 : plays), file]));
}

async function costNs(run: Run, scenario: Scenario): Promise<number> {
  const { allocations, seconds } = await bestPlay(run, await run.save("cost", scenario), PLAYS_FOR_A_COST, "simulate");
  return seconds * 1e9 / allocations;
}

export async function allocationRate(run: Run, name: WorkloadName): Promise<Figure[]> {
  const file = await run.save(name, workload(run.shape(name)));
  const firstPlays: number[] = [];
  while (firstPlays.length < (run.quick ? 1 : 3)) {
    const { stats } = await outputOf<{ stats: Stats }>(run.pool.start(["simulate", file, "--json"]));
    firstPlays.push(rateOf(stats));
  }
  const best = rateOf(await bestPlay(run, file, 3, "simulate"));
  const hosted = rateOf(await bestPlay(run, file, 3, "hosted"));
  const against = { unit: "/s", baseline: { name: "Hadoop", value: await run.hadoopRate(name) } };
  const what = `Allocations on \`${name}\``;
  return [
    { what: `${what}, best of three`, value: best, ...against, target: { atLeast: 20 } },
    { what: `${what}, first play`, value: median(firstPlays), ...against, target: { atLeast: 10 } },
    { what: `${what}, with change sets, orders and news`, value: hosted, ...against, target: { atLeast: 10 } },
  ];
}

export async function growth(run: Run): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [how, make] of [["", workload], [", contended", contended]] as const) {
    figures.push({
      what: `An allocation on \`wide\`${how}`,
      value: await costNs(run, make(run.shape("wide"))),
      unit: "ns",
      baseline: { name: "`tenth`", value: await costNs(run, make(run.shape("tenth"))) },
      target: { atMost: 2 },
    });
  }
  return figures;
}

export async function backlog(run: Run): Promise<Figure[]> {
  const [count, steps] = run.quick ? [200, 2] : [10_000, 200];
  const figures: Figure[] = [];
  for (const block of Object.keys(BLOCKS)) {
    const script = startScript(run.pool, "engine/backlog.ts", [block, String(count), String(steps)]);
    const { without, beside } = await outputOf<{ without: number; beside: number }>(script);
    figures.push({
      what: `Grants beside ${count.toLocaleString("en-US")} blocked: ${block}`,
      value: beside,
      unit: "/s",
      baseline: { name: "no backlog", value: without },
      target: { atLeast: 0.8 },
    });
  }
  const files = await Promise.all(
    (["tenth", "wide"] as const).map((name) => run.save(name, contended(run.shape(name)))),
  );
  const [tenthNs, wideNs] = await outputOf<number[]>(startScript(run.pool, "engine/idle_step.ts", files));
  const baseline = { name: "`tenth`", value: tenthNs };
  return [...figures, { what: "An idle step on `wide`", value: wideNs, unit: "ns", baseline, target: { atMost: 1.2 } }];
}

export async function capacityChanges(run: Run): Promise<Figure[]> {
  const few = run.quick ? 200 : 1000;
  const rows = [
    ["join", "A node's joining, with ten times the waiting applications", 2],
    ["drain", "An end on a draining node, with ten times the waiting applications", 2],
    ["queues", "Ten times the queues made on demand", 12],
  ] as const;
  const figures: Figure[] = [];
  for (const [change, what, atMost] of rows) {
    for (const scheduler of ["Capacity", "Fair"]) {
      const count = change === "queues" ? few / 2 : few;
      const script = startScript(run.pool, "engine/capacity_changes.ts", [change, scheduler, String(count)]);
      const [small, value] = await outputOf<number[]>(script);
      const baseline = { name: count.toLocaleString("en-US"), value: small };
      figures.push({ what: `${what}: ${scheduler}`, value, unit: "µs", baseline, target: { atMost } });
    }
  }
  return figures;
}

export async function hardPaths(run: Run): Promise<Figure[]> {
  const shape = run.shape("tenth");
  const against = { unit: "ns", baseline: { name: "plain", value: await costNs(run, workload(shape)) } };
  const figures: Figure[] = [];
  for (const [name, make] of Object.entries(HARD_PATHS)) {
    const value = await costNs(run, make(shape));
    figures.push({ what: `An allocation on \`tenth\`: ${name}`, value, ...against, target: { atMost: 3 } });
  }
  return figures;
}
