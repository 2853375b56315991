/** The server's memory with `wide` running on it, and how soon it answers after a start. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ClusterInfo } from "../../protocol/cluster.ts";
import { freePort } from "../../harness/denokv.ts";
import { Pool } from "../../harness/pool.ts";
import { type Figure, median, rounded } from "../figure.ts";
import { type Footprint, footprintOf } from "../footprint.ts";
import { Caller, forEachOf } from "../load/api.ts";
import { Load } from "../load/churn.ts";
import { LAUNCH } from "../load/master.ts";
import { RELEASE } from "../release.ts";
import type { Run } from "../run.ts";
import { metricOf, saveConfig } from "../server.ts";
import { workload } from "../workloads.ts";

const RECORDED_START = { name: "Hadoop, empty, recorded", value: 4100 };
const PATIENCE_MS = 120_000;

/** From spawning `heddle serve` to its first answer that needs the store. The server is then killed. */
async function coldStart(pool: Pool, data: string): Promise<{ ms: number; cluster: ClusterInfo }> {
  const port = freePort();
  const admin = new Caller(`http://127.0.0.1:${port}`, pool.token);
  const startMs = performance.now();
  const server = pool.start(["serve", "--port", String(port), "--data", data], { HEDDLE_ADMIN_TOKEN: pool.token });
  while (!server.stdout.includes(admin.url)) {
    if (server.code !== undefined || performance.now() - startMs > PATIENCE_MS) {
      throw new Error(`Cannot start the server: ${server.stderr}`);
    }
    await sleep(2);
  }
  const cluster = await admin.call("cluster");
  const ms = performance.now() - startMs;
  await server.kill();
  return { ms, cluster };
}

interface Outcome extends Footprint {
  readonly startMs: number;
}

async function measure(run: Run, root?: string): Promise<Outcome> {
  const shape = run.shape("wide");
  const { config, apps } = workload({ ...shape, tasks: shape.tasks + 1 });
  const containers = shape.apps * (shape.tasks + 1);
  await using pool = new Pool(root);
  await pool.startServer(["--config", await saveConfig(pool, config)]);
  const admin = new Caller(pool.url, pool.token);
  const load = new Load(admin);
  await load.enrol(shape.nodes);
  await forEachOf(apps.length, (n) => {
    const { name, user, queue, asks } = apps[n];
    const request = { name, queue, asks: [{ ...asks![0], launch: LAUNCH }], key: crypto.randomUUID() };
    return load.users.get(user!)!.call("submit", request);
  });
  await load.connect(false);
  const isSettled = async (): Promise<boolean> =>
    load.agents.reduce((sum, { started }) => sum + started, 0) === containers &&
    await metricOf(admin, "heddle_waiting_polls") === shape.nodes;
  for (const untilMs = performance.now() + PATIENCE_MS; !await isSettled(); await load.pass(100)) {
    if (performance.now() > untilMs) throw new Error("Cannot fill the pool: some containers never start");
  }
  await load.pass(run.quick ? 0 : 3000);
  const footprint = footprintOf(pool.server.pid);
  await pool.server.kill();

  const startsMs: number[] = [];
  while (startsMs.length < (run.quick ? 1 : 3)) {
    const { ms, cluster } = await coldStart(pool, `${pool.folder}/server`);
    if (cluster.runningContainers !== containers) throw new Error("Cannot count the start: containers were lost");
    startsMs.push(ms);
  }
  return { ...footprint, startMs: median(startsMs) };
}

export async function largePool(run: Run): Promise<Figure[]> {
  const { nodes, apps, tasks } = run.shape("wide");
  const { peakMb, residentMb, startMs } = await measure(run);
  const released = await run.onRelease((root) => measure(run, root));
  const releasedPeak = released ? `; the peak of ${RELEASE.name} is ${rounded(released.peakMb)} MB` : "";
  const [agents, applications, running] = [nodes, apps, apps * (tasks + 1)].map(rounded);
  return [{
    what: `Peak memory: ${agents} agents, ${applications} applications, ${running} containers`,
    value: peakMb,
    unit: "MB",
    target: { atMost: 512 },
    note: `${rounded(residentMb)} MB once all have started${releasedPeak}`,
  }, {
    what: "Cold start from that store",
    value: startMs,
    unit: "ms",
    baseline: { name: RELEASE.name, value: released?.startMs },
    target: { atMost: 0.5 },
  }];
}

export async function emptyStart(run: Run): Promise<Figure[]> {
  const startsMs: number[] = [];
  while (startsMs.length < (run.quick ? 1 : 7)) {
    startsMs.push((await coldStart(run.pool, `${run.pool.folder}/empty-${startsMs.length}`)).ms);
  }
  const what = "Cold start from an empty store";
  return [{ what, value: median(startsMs), unit: "ms", baseline: RECORDED_START, target: { atMost: 0.1 } }];
}
