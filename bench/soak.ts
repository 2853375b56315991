/** Shows whether lasting churn leaves memory and the store flat: four hours in virtual time, and ten minutes over HTTP. */
import { Command, Option } from "commander";
import { createHandler } from "../server/handler.ts";
import { LEDGER } from "../server/store/kv/keys.ts";
import { Store } from "../server/store/mod.ts";
import { connect, MemoryDatabase, steadyLink } from "../harness/memory_kv.ts";
import { ADMIN_TOKEN, Pool } from "../harness/pool.ts";
import { Life, Timeline } from "../harness/virtual_time.ts";
import { type Figure, judge, render, rounded } from "./figure.ts";
import { footprintOf } from "./footprint.ts";
import { Caller } from "./load/api.ts";
import { Load } from "./load/churn.ts";
import { FULL } from "./rows/http.ts";
import { saveConfig } from "./server.ts";
import { SHAPES, workload } from "./workloads.ts";

declare const gc: () => void;

const MINUTE_MS = 60_000;
const SAMPLES = 120;
/** The dashboard's chart keeps an hour of samples, which must fit in the first quarter. */
const VIRTUAL_MS = 240 * MINUTE_MS;
/** The archive grows by design until it is full, so it is made small enough to fill in the first quarter. */
const ARCHIVED = 50;
/** Which is also how long a container runs. */
const VIRTUAL_ROUND_TRIP_MS = 1000;

/** Megabytes, by what holds them. */
type Sample = Record<string, number>;

/** Both saw-tooth, with collections and snapshots, so the means of whole quarters are compared. */
async function watch(name: string, load: Load, lengthMs: number, sample: () => Sample): Promise<Figure[]> {
  const samples: Sample[] = [];
  while (samples.length < SAMPLES) {
    await load.pass(lengthMs / SAMPLES);
    samples.push(sample());
  }
  if (load.completed === 0) throw new Error("Cannot judge the soak: no container has completed");
  const quarter = SAMPLES / 4;
  const mean = (what: string, nth: number): number =>
    samples.slice((nth - 1) * quarter, nth * quarter).reduce((sum, each) => sum + each[what], 0) / quarter;
  return Object.keys(samples[0]).map((what, row) => ({
    what: `${name}: ${what}, last quarter`,
    value: mean(what, 4),
    unit: "MB",
    baseline: { name: "second quarter", value: mean(what, 2) },
    target: { atMost: 1.1 },
    note: row === 0 ? `${rounded(load.completed)} containers` : undefined,
  }));
}

async function inVirtualTime(): Promise<Figure[]> {
  const shape = { ...SHAPES.churn, nodes: 100 };
  const timeline = new Timeline();
  const life = new Life(timeline);
  const { clock } = life;
  const database = new MemoryDatabase();
  const store = await timeline.wait(Store.open({
    kv: connect(database, life, steadyLink(100)),
    clock,
    seed: { properties: workload(shape).config },
    limits: { archivedApplications: ARCHIVED },
  }));
  const handler = createHandler({ store, clock, adminToken: ADMIN_TOKEN, log: () => {} });
  // Oak imports a module on its first request, which takes real time.
  await handler.fetch(new Request("http://127.0.0.1/"));
  const admin = new Caller("http://127.0.0.1", ADMIN_TOKEN, async ({ method, path, token, body }) => {
    await clock.sleep(VIRTUAL_ROUND_TRIP_MS);
    const request = { method, body: body || undefined, headers: { authorization: `Bearer ${token}` } };
    const reply = await handler.fetch(new Request(`http://127.0.0.1${path}`, request));
    return { status: reply.status, text: await reply.text() };
  });
  const load = new Load(admin, clock);
  await timeline.wait(load.enrol(shape.nodes));
  await timeline.wait(load.connect(true));
  load.churn(shape, { masters: 20, window: 50, total: 200 });
  const watching = watch("Four hours in virtual time", load, VIRTUAL_MS, () => {
    gc();
    // The accounts keep every job by design.
    const bytes = database.items.reduce((sum, { key, value }) => sum + (key[0] === LEDGER ? 0 : value.length), 0);
    return { "live heap": Deno.memoryUsage().heapUsed / 2 ** 20, "KV's values": bytes / 2 ** 20 };
  });
  return await timeline.wait(watching, VIRTUAL_MS + MINUTE_MS);
}

async function overHttp(): Promise<Figure[]> {
  const shape = SHAPES.churn;
  await using pool = new Pool();
  const config = await saveConfig(pool, workload(shape).config);
  await pool.startServer(["--config", config, "--keep-applications", String(ARCHIVED)]);
  const load = new Load(new Caller(pool.url, pool.token));
  await load.enrol(shape.nodes);
  await load.connect(true);
  load.churn(shape, FULL);
  const data = `${pool.folder}/server`;
  return await watch("Ten minutes over HTTP", load, 10 * MINUTE_MS, () => ({
    "resident memory": footprintOf(pool.server.pid).residentMb,
    "files on disk": Array.from(Deno.readDirSync(data), ({ name }) => Deno.statSync(`${data}/${name}`).size)
      .reduce((sum, bytes) => sum + bytes) / 2 ** 20,
  }));
}

const SOAKS = { virtual: inVirtualTime, http: overHttp };

const { only, markdown } = new Command("deno task bench:soak")
  .description("Run churn for a long time. Exits 1 if memory or the store grows.")
  .addOption(new Option("--only <name>", "this soak alone").choices(Object.keys(SOAKS)))
  .option("--markdown", "print the table as docs/performance.md holds it")
  .parse()
  .opts<{ only?: string; markdown?: true }>();

const figures: Figure[] = [];
for (const [name, soak] of Object.entries(SOAKS)) if ((only ?? name) === name) figures.push(...await soak());
const verdicts = figures.map(judge);
console.log(await render(verdicts, markdown ?? false));
Deno.exit(verdicts.every(({ met }) => met) ? 0 : 1);
