/**
 * Writes the fixture of the current format, by running a small pool in the simulation:
 * `deno run -A tests/store/make_fixture.ts`. Once a format is released its fixture must never be written again.
 */
import { Buffer } from "node:buffer";
import { SMALL_POOL } from "../../engine/config/defaults.ts";
import { Client } from "../../sdk/client.ts";
import { FORMAT } from "../../server/store/kv/format.ts";
import { INPUT } from "../simulation/programs.ts";
import { startRun } from "../simulation/run_seed.ts";
import { ADMIN_TOKEN } from "../simulation/service.ts";
import { CALM } from "../simulation/plan.ts";
import { noise } from "../../harness/noise.ts";

const limits = { snapshotAfterBytes: 8000, lingerMs: 20_000 };
const { world, network, service } = await startRun(1, {
  ...CALM,
  machines: 2,
  instances: 1,
  config: SMALL_POOL,
  limits,
});
const life = world.newLife();
const clientFor = (token) => new Client(network.connection("user", life, token));
const task = (ms) => ({ command: ["task", JSON.stringify({ ms, prints: true, reports: true })], outputs: ["result"] });

async function useThePool() {
  const admin = clientFor(ADMIN_TOKEN);
  const { token } = await admin.tokens.create({ kind: "user", user: "ann" });
  await admin.labels.add({ name: "gpu" });
  await admin.config.apply({ changes: { "yarn.scheduler.capacity.maximum-applications": "77" }, note: "Fewer." });
  const ann = clientFor(token);
  const launch = { ...task(100), files: [await ann.upload("input", INPUT)] };
  await ann.wait((await ann.submit({ name: "archived", key: "first", asks: [{ count: 2, launch }] })).id);
  const work = { count: 1, memoryMb: 512, launch: task(1e9) };
  await ann.submit({
    name: "running",
    master: { memoryMb: 512, launch: { command: ["master", JSON.stringify(work)] } },
  });
  await life.clock.sleep(100_000);
  await ann.kill((await ann.submit({ name: "killed", asks: [{ launch }] })).id);
  await life.clock.sleep(1000);
  // Too large for one value, so that the last entry is stored in parts. The instance dies before it can take a snapshot.
  const env = { LARGE: Buffer.from(noise(66_000)).toString("base64") };
  const [instance] = service.instances;
  world.database.listeners.add(({ sets = [] }) =>
    sets.length > 2 && (service.asleepUntilMs = 1e12, instance.life.die())
  );
  ann.submit({ name: "waiting", asks: [{ memoryMb: 1e6, launch: { ...launch, env } }] });
  await life.clock.sleep(1000);
  return token;
}

const userToken = await world.timeline.wait(useThePool());
if (world.violation) throw new Error(world.violation);
const lines = world.database.items.map(({ key, value }) => [key, Buffer.from(value).toString("base64")]);
const text = [{ userToken }, ...lines].map((line) => JSON.stringify(line) + "\n").join("");
await Deno.writeTextFile(new URL(`fixtures/format_${FORMAT}.jsonl`, import.meta.url), text);
