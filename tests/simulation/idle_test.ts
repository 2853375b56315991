import assert from "node:assert/strict";
import { SMALL_POOL } from "../../engine/config/defaults.ts";
import { CALM } from "./plan.ts";
import { startRun } from "./run_seed.ts";

const MINUTES = 10;

/** Calls to the database per node and hour, with production agents on the default configuration. */
async function idleCost(machines, instances) {
  const run = await startRun(1, { ...CALM, machines, instances, config: SMALL_POOL, limits: {} });
  const { timeline, random } = run.world;
  // Machines that were started together would share their batches for ever.
  for (const machine of run.machines) machine.crashAgent(random.integer(1, 60_000));
  await timeline.pass(120_000);
  const total = (name) => run.service.serving.reduce((sum, { store }) => sum + store.status()[name], 0);
  const before = { kvReads: total("kvReads"), kvWrites: total("kvWrites") };
  await timeline.pass(MINUTES * 60_000);
  assert.deepEqual([run.world.violation, run.ledger.lostNodes], [undefined, 0]);
  const perNodeHour = (name) => Math.round((total(name) - before[name]) / machines * 60 / MINUTES);
  const cost = { reads: perNodeHour("kvReads"), writes: perNodeHour("kvWrites") };
  console.log(`${machines} nodes on ${instances} instances, per node and hour: ${JSON.stringify(cost)}`);
  return cost;
}

Deno.test("an idle pool costs a few hundred calls to the database per node and hour", async () => {
  for (const [machines, instances, mostReads] of [[1, 1, 800], [20, 1, 100], [20, 3, 1200]]) {
    const { reads, writes } = await idleCost(machines, instances);
    assert.ok(reads <= mostReads && writes <= 300);
  }
});
