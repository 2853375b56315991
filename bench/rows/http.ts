/** Containers granted, launched and completed through a real server process. */
import { denokvOf, KV_ACCESS } from "../../harness/denokv.ts";
import { Pool } from "../../harness/pool.ts";
import { type Figure, quantile, rounded } from "../figure.ts";
import { footprintOf } from "../footprint.ts";
import { Caller } from "../load/api.ts";
import { Load, type Pressure } from "../load/churn.ts";
import { RELEASE } from "../release.ts";
import { type Run, startScript } from "../run.ts";
import { saveConfig, snapshotsOf } from "../server.ts";
import { workload } from "../workloads.ts";

const ADDED_MS = 30;
/** How long after a held load's measured time its last asks may still be granted. */
const PATIENCE_MS = 60_000;

/** About as many containers under way as the nodes hold, as in `churn`. */
export const FULL: Pressure = { masters: 20, window: 1100, total: 10_000 };
const QUICK: Pressure = { masters: 4, window: 10, total: 50 };

interface Rate {
  readonly perSecond: number;
  readonly note: string;
}

/** A server under load. */
interface Rig {
  readonly admin: Caller;
  readonly load: Load;
}

type Start = (pool: Pool, config: string) => Promise<unknown>;

const onItsFile: Start = (pool, config) => pool.startServer(["--config", config]);
const timesOf = ({ quick }: Run): readonly [warmUpMs: number, lengthMs: number] => quick ? [100, 300] : [5000, 12_000];

async function rigOf(run: Run, pool: Pool, start: Start): Promise<Rig> {
  const shape = run.shape("churn");
  await start(pool, await saveConfig(pool, workload(shape).config));
  const admin = new Caller(pool.url, pool.token);
  const load = new Load(admin);
  await load.enrol(shape.nodes);
  await load.connect(true);
  return { admin, load };
}

async function peakRate(run: Run, start: Start, root?: string): Promise<Rate> {
  const [warmUpMs, lengthMs] = timesOf(run);
  await using pool = new Pool(root);
  const { admin, load } = await rigOf(run, pool, start);
  load.churn(run.shape("churn"), run.quick ? QUICK : FULL);
  do await load.pass(warmUpMs); while (load.completed === 0);
  const snapshotsBefore = await snapshotsOf(admin);
  const before = { atMs: performance.now(), ...footprintOf(pool.server.pid) };
  load.completed = 0;
  do await load.pass(lengthMs); while (load.completed === 0);
  const perSecond = load.completed * 1000 / (performance.now() - before.atMs);
  const cpuUs = (footprintOf(pool.server.pid).cpuMs - before.cpuMs) * 1000 / load.completed;
  const snapshots = await snapshotsOf(admin) - snapshotsBefore;
  return { perSecond, note: `${rounded(cpuUs)} µs of server CPU a container, ${snapshots} snapshots written` };
}

/** From arrival to grant, for each container that arrives in the measured time. */
async function waitsAt(run: Run, perSecond: number, root?: string): Promise<number[]> {
  const [warmUpMs, lengthMs] = timesOf(run);
  await using pool = new Pool(root);
  const { load } = await rigOf(run, pool, onItsFile);
  const schedules = load.hold(run.shape("churn"), run.quick ? QUICK : FULL, perSecond);
  do await load.pass(warmUpMs); while (load.completed === 0);
  const fromMs = performance.now();
  await load.pass(lengthMs);
  for (const toMs = performance.now(); performance.now() < toMs + PATIENCE_MS;) {
    // Gathering the waits holds up the load, so it is not done while the last of them are likely to run.
    await load.pass(lengthMs / 10);
    const waitsMs = schedules.flatMap((schedule) => schedule.waitsMs(fromMs, toMs));
    if (!waitsMs.some(Number.isNaN)) return waitsMs;
  }
  throw new Error(`Cannot hold ${rounded(perSecond)} containers a second: some are never granted`);
}

async function rate(run: Run, where: string, start: Start): Promise<Figure> {
  const { perSecond, note } = await peakRate(run, start);
  return { what: `Containers over HTTP, ${where}`, value: perSecond, unit: "/s", note };
}

function wait(when: string, waitsMs: readonly number[], perSecond: number): Figure {
  const [median, longest] = [0.5, 1].map((fraction) => rounded(quantile(waitsMs, fraction)));
  return {
    what: `Ask to grant ${when}, p99`,
    value: quantile(waitsMs, 0.99),
    unit: "ms",
    note: `median ${median} ms, longest ${longest} ms, at ${rounded(perSecond)} containers a second`,
  };
}

/** Without the release, the load is held at half of today's peak, which is where the target puts the release's. */
export async function onFile(run: Run): Promise<Figure[]> {
  const { name } = RELEASE;
  const peak = await rate(run, "KV in a file", onItsFile);
  const released = await run.onRelease((root) => peakRate(run, onItsFile, root));
  const held = released?.perSecond ?? peak.value! / 2;
  const waitsMs = await waitsAt(run, held);
  const releasedP99 = await run.onRelease(async (root) => quantile(await waitsAt(run, held, root), 0.99));
  return [{
    ...peak,
    baseline: { name, value: released?.perSecond },
    target: { atLeast: 2 },
    note: released ? `${peak.note}; ${name}: ${released.note}` : peak.note,
  }, {
    ...wait(released ? `at the peak rate of ${name}` : "at half that rate", waitsMs, held),
    baseline: { name, value: releasedP99 },
    target: { atMost: 1 / 3 },
  }, {
    ...wait("at a tenth of that load", await waitsAt(run, held / 10), held / 10),
    target: { atMost: 100 },
  }];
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
    return [await rate(run, "`denokv`", start)];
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
  return [await rate(run, `${ADDED_MS} ms added to each KV call`, start)];
}

async function serveWith(pool: Pool, server: Pool["server"]): Promise<void> {
  pool.server = server;
  [pool.url] = await server.printed(/http:\/\/[\d.]+:\d+(?=\D)/);
}
