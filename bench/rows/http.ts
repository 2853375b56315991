/** Containers granted, launched and completed through a real server process. */
import { denokvOf, KV_ACCESS } from "../../harness/denokv.ts";
import { Pool } from "../../harness/pool.ts";
import { type Figure, quantile, rounded } from "../figure.ts";
import { footprintOf } from "../footprint.ts";
import { Caller } from "../load/api.ts";
import { Load, type Pressure } from "../load/churn.ts";
import { type Run, startScript } from "../run.ts";
import { saveConfig, snapshotsOf } from "../server.ts";
import { workload } from "../workloads.ts";

const ADDED_MS = 30;

/** About as many containers under way as the nodes hold, as in `churn`. */
export const FULL: Pressure = { masters: 20, window: 1100, total: 10_000 };
const LIGHT: Pressure = { ...FULL, window: 100 };

interface Outcome {
  readonly perSecond: number;
  readonly waitsMs: readonly number[];
  readonly note: string;
}

type Start = (pool: Pool, config: string) => Promise<unknown>;

async function measure(run: Run, pressure: Pressure, start: Start): Promise<Outcome> {
  const shape = run.shape("churn");
  const [warmUpMs, lengthMs] = run.quick ? [300, 1000] : [6000, 15_000];
  await using pool = new Pool();
  await start(pool, await saveConfig(pool, workload(shape).config));
  const admin = new Caller(pool.url, pool.token);
  const load = new Load(admin);
  const { tally } = load;
  await load.enrol(shape.nodes);
  await load.connect(true);
  load.churn(shape, run.quick ? { ...pressure, window: 10, total: 50 } : pressure);
  do await load.pass(warmUpMs); while (tally.completed === 0);
  const snapshotsBefore = await snapshotsOf(admin);
  const before = { atMs: performance.now(), ...footprintOf(pool.server.pid) };
  [tally.completed, tally.waitsMs] = [0, []];
  do await load.pass(lengthMs); while (tally.completed === 0);
  const { completed, waitsMs } = tally;
  const perSecond = completed * 1000 / (performance.now() - before.atMs);
  const cpuUs = (footprintOf(pool.server.pid).cpuMs - before.cpuMs) * 1000 / completed;
  const snapshots = await snapshotsOf(admin) - snapshotsBefore;
  return { perSecond, waitsMs, note: `${rounded(cpuUs)} µs of server CPU a container, ${snapshots} snapshots written` };
}

async function rate(run: Run, where: string, { perSecond, note }: Outcome): Promise<Figure> {
  const baseline = { name: "Hadoop, `churn`", value: await run.hadoopRate("churn") };
  return { what: `Containers over HTTP, ${where}`, value: perSecond, unit: "/s", baseline, note };
}

function wait(when: string, { waitsMs, perSecond }: Outcome): Figure {
  const [median, longest] = [0.5, 1].map((fraction) => rounded(quantile(waitsMs, fraction)));
  return {
    what: `Ask to grant ${when}, p99`,
    value: quantile(waitsMs, 0.99),
    unit: "ms",
    target: { atMost: 100 },
    note: `median ${median} ms, longest ${longest} ms, at ${rounded(perSecond)} containers a second`,
  };
}

export async function onFile(run: Run): Promise<Figure[]> {
  const start: Start = (pool, config) => pool.startServer(["--config", config]);
  const full = await measure(run, FULL, start);
  return [
    { ...await rate(run, "KV in a file", full), target: { atLeast: 1 } },
    wait("under that load", full),
    wait("with the pool a tenth full", await measure(run, LIGHT, start)),
  ];
}

export async function onDenokv(run: Run): Promise<Figure[]> {
  const start: Start = async (pool, config) => {
    const denokv = denokvOf(pool);
    await denokv.start();
    await serveWith(
      pool,
      pool.start(["serve", "--port", "0", "--data", pool.folder, "--kv", denokv.url, "--config", config], {
        ...KV_ACCESS,
        HEDDLE_ADMIN_TOKEN: pool.token,
      }),
    );
  };
  try {
    return [await rate(run, "`denokv`", await measure(run, FULL, start))];
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound && error.message.includes("denokv"))) throw error;
    return [{ what: "Containers over HTTP, `denokv`", unit: "/s", note: "set DENOKV to the path of the program" }];
  }
}

export async function onFarKv(run: Run): Promise<Figure[]> {
  const start: Start = (pool, config) => {
    const args = [`${pool.folder}/kv.sqlite`, config, String(ADDED_MS)];
    return serveWith(pool, startScript(pool, "load/far_server.ts", args, { HEDDLE_ADMIN_TOKEN: pool.token }));
  };
  return [await rate(run, `${ADDED_MS} ms added to each KV call`, await measure(run, FULL, start))];
}

async function serveWith(pool: Pool, server: Pool["server"]): Promise<void> {
  pool.server = server;
  [pool.url] = await server.printed(/http:\/\/[\d.]+:\d+(?=\D)/);
}
