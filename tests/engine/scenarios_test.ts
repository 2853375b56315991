import assert from "node:assert/strict";
import { SMALL_POOL } from "../../engine/config.ts";
import { Core } from "../../engine/core/core.ts";
import { simulate } from "../../engine/mod.ts";
import { Play } from "../../engine/simulation/play.ts";

const CAPACITY = "yarn.scheduler.capacity";
const config = SMALL_POOL.properties;
const twoQueues = {
  ...config,
  [`${CAPACITY}.root.queues`]: "default,other",
  [`${CAPACITY}.root.default.capacity`]: "50",
  [`${CAPACITY}.root.other.capacity`]: "50",
};
const slots = (count) => [{ count, memoryMb: 1024, vcores: 1 }];
const history = (scenario, name, ...fields) =>
  simulate(scenario).observations.map(({ apps }) => fields.map((field) => apps[name][field]));

Deno.test("an application without a master starts its tasks at once, and ends with the last", () => {
  const apps = [{ name: "job", master: null, asks: [{ count: 3, seconds: 10 }] }];
  assert.deepEqual(
    history({ config, nodes: slots(2), apps, observe: [0, 10, 20] }, "job", "state", "containers", "finished"),
    [["RUNNING", 2, 0], ["RUNNING", 1, 2], ["FINISHED", 0, 3]],
  );
});

Deno.test("an application without a master is killed, refused, or left alone by a kill that comes late", () => {
  const apps = [
    { name: "killed", master: null, killAt: 5, asks: [{}] },
    { name: "early", master: null, killAt: 5, asks: [{ seconds: 1 }] },
    { name: "refused", master: null, queue: "nowhere", asks: [{}] },
  ];
  const { killed, early, refused } = simulate({ config, nodes: slots(2), apps, observe: [5] }).observations[0].apps;
  assert.deepEqual([killed.state, killed.containers, early.state], ["KILLED", 0, "FINISHED"]);
  assert.deepEqual(Object.keys(refused), ["state", "diagnostics"]);
  assert.throws(() => simulate({ apps: [{ name: "empty", master: null }] }), /"empty" has neither a master nor asks/);
});

Deno.test("a task is stopped at its timeout and has failed, unless it ends in that very second", () => {
  const apps = [
    { name: "late", master: null, asks: [{ seconds: 11, timeout: 10 }] },
    { name: "endless", master: null, asks: [{ count: 2, gang: true, timeout: 10 }] },
    { name: "exact", master: null, asks: [{ seconds: 10, timeout: 10 }] },
    { name: "managed", asks: [{ seconds: 99, timeout: 9 }] },
  ];
  const [before, after] = simulate({ config, nodes: slots(6), apps, observe: [9, 10] }).observations;
  assert.deepEqual(Object.values(before.apps).map(({ containers }) => containers), [1, 2, 1, 2]);
  assert.deepEqual(
    Object.values(after.apps).map((
      { state, containers, finished, timedOut },
    ) => [state, containers, finished, timedOut]),
    [["FAILED", 0, 0, 1], ["FAILED", 0, 0, 2], ["FINISHED", 0, 1, undefined], ["FINISHED", 0, 0, 1]],
  );
  assert.match(after.apps.late.diagnostics, /ran for its limit of 10/);
  assert.throws(() => simulate({ apps: [{ name: "a", asks: [{ timeout: 0 }] }] }), /timeout must be a whole number/);
});

const intruder = { name: "intruder", queue: "other", at: 10, master: null, asks: [{ seconds: 100 }] };

Deno.test("without a master, a preempted gang runs again whole", () => {
  const apps = [{ name: "gang", master: null, asks: [{ count: 4, gang: true, seconds: 1000 }] }, intruder];
  const scenario = { config: twoQueues, nodes: slots(4), apps, observe: [50, 1050, 2000] };
  assert.deepEqual(
    history(scenario, "gang", "state", "containers", "finished"),
    [["RUNNING", 0, 0], ["RUNNING", 4, 0], ["FINISHED", 0, 4]],
  );
});

Deno.test("a master whose gang is preempted asks again for the members that it lost", () => {
  const apps = [{ name: "gang", asks: [{ count: 4, gang: true, seconds: 1000 }] }, intruder];
  const scenario = { config: twoQueues, nodes: slots(5), apps, observe: [50, 500, 2000] };
  const [during, after, last] = history(scenario, "gang", "state", "containers", "finished", "preempted");
  const lost = during[3];
  assert.ok(lost > 0);
  assert.deepEqual([during, after, last], [
    ["RUNNING", 5 - lost, 0, lost],
    ["RUNNING", 5, 0, lost],
    ["FINISHED", 0, 4, lost],
  ]);
});

Deno.test("a year of 30,000 applications visits only the seconds of its events, and keeps none that has ended", () => {
  const apps = Array.from({ length: 30_000 }, (_, job) => ({
    name: `job-${job}`,
    user: `user-${job % 50}`,
    at: job * 1000,
    master: null,
    asks: [{ seconds: 1500, timeout: 3600 }],
  }));
  const core = new Core({ expiries: false });
  let seconds = 0;
  let mostKept = 0;
  const endSecond = () => {
    seconds++;
    mostKept = Math.max(mostKept, core.state.applications.size);
  };
  const scenario = { config, nodes: slots(2), apps, observe: [365 * 86_400] };
  const host = { core, afterStep: () => core.takeChanges(), endSecond };
  const { observations, trace } = new Play(scenario, host, { trace: true }).run();
  assert.ok(Object.values(observations[0].apps).every(({ state }) => state === "FINISHED"));
  assert.equal(trace.applications.at(-1).endedAt, 29_999 * 1000 + 1500);
  assert.deepEqual([seconds, mostKept], [60_001, 2]);
});
