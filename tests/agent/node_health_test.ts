import assert from "node:assert/strict";
import { NodeHealth } from "../../agent/logic/node_health.ts";
import { Life, Timeline } from "../../harness/virtual_time.ts";

const MINUTE_MS = 60_000;

/** `scriptMs` is how long the health script takes. */
async function watching(scriptMs?: number) {
  const timeline = new Timeline();
  const { clock } = new Life(timeline);
  const machine = { disk: "", script: "", scriptMs };
  const host = {
    diskProblem: () => machine.disk,
    checkUp: () => Promise.resolve(machine.disk),
    scriptProblem: scriptMs && ((signal) => clock.sleep(machine.scriptMs, signal).then(() => machine.script, () => "")),
  };
  const reports = [];
  const health = new NodeHealth(host, clock, new AbortController().signal, (report) => reports.push(report));
  await timeline.wait(health.start().ready);
  return { timeline, machine, health, reports };
}

Deno.test("a script that takes a quarter of an hour is no failure, and delays neither joining nor the disk's check", async () => {
  const { timeline, machine, health, reports } = await watching(15 * MINUTE_MS);
  assert.ok(timeline.nowMs < 6000);
  await timeline.pass(120 * MINUTE_MS);
  assert.deepEqual(reports, []);
  machine.disk = "full";
  assert.ok(await timeline.until(() => health.report === "full", 31_000));
  Object.assign(machine, { disk: "", script: "ERROR" });
  assert.ok(await timeline.until(() => health.report === "ERROR", 16 * MINUTE_MS));
});

Deno.test("a script that hangs is a failure after twenty minutes, until it ends again", async () => {
  const { timeline, machine, health } = await watching(1e9);
  await timeline.until(() => health.report !== "");
  assert.equal(Math.round(timeline.nowMs / MINUTE_MS), 20);
  assert.match(health.report, /did not end within 20 minutes/);
  machine.scriptMs = 25_000;
  assert.ok(await timeline.until(() => health.report === "", MINUTE_MS));
});

Deno.test("a node stays out while its disk is bad, and longer each time that it fails again", async () => {
  const { timeline, machine, health } = await watching();
  machine.disk = "full";
  assert.deepEqual([health.checkDisk(), health.report], ["full", "full"]);
  assert.ok(!await timeline.until(() => health.report === "", 60 * MINUTE_MS));
  machine.disk = "";
  assert.ok(await timeline.until(() => health.report === "", 6000));

  async function secondsOut() {
    const sinceMs = timeline.nowMs;
    health.fail("Cannot fork");
    await timeline.until(() => health.report === "");
    return Math.round((timeline.nowMs - sinceMs) / 1000);
  }
  const rests = [];
  for (let relapse = 0; relapse < 6; relapse++) rests.push(await secondsOut());
  assert.deepEqual(rests, [20, 40, 80, 160, 300, 300]);
  await timeline.pass(6 * MINUTE_MS);
  assert.equal(await secondsOut(), 10);
});
