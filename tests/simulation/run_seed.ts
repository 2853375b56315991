import { createHandler } from "../../server/handler.ts";
import { openKv, Store } from "../../server/store/mod.ts";
import { steadyLink } from "../../harness/memory_kv.ts";
import { BLOWS } from "./blows.ts";
import { isLive, Ledger } from "./ledger.ts";
import { Machine } from "./machine.ts";
import { Network } from "./network.ts";
import { actAsPipeline } from "./pipelines.ts";
import { makePlan, UPLOAD_LIFETIME_MS } from "./plan.ts";
import { checkNothingLeft, checkResults, Results } from "./results.ts";
import { Service } from "./service.ts";
import { actAsUser, drainNode, reconfigure } from "./users.ts";
import { RULES, World } from "./world.ts";

/** Far more than every expiry and pause in a row. */
const CALM_MS = 1_800_000;

/** Oak imports a module on its first request, which takes real time. */
async function warmUp(): Promise<void> {
  const kv = await openKv(":memory:");
  const store = await Store.open({ kv });
  const handler = createHandler({ store, log() {} });
  await (await handler.fetch(new Request("http://127.0.0.1/api/v1/health"))).text();
  handler.close();
  await store.close();
  kv.close();
}
let warm: Promise<void> | undefined;

/** Starts the service and the machines. `changes` override what the seed has planned. */
export async function startRun(seed: number, changes = {}, { bug = undefined, trace = undefined } = {}) {
  await (warm ??= warmUp());
  const world = new World(seed, trace);
  const { random } = world;
  const plan = { ...makePlan(random), ...changes };
  world.note(`plan ${JSON.stringify({ ...plan, config: undefined })}`);
  const ledger = new Ledger(world);
  const service = new Service(world, plan, bug);
  const results = new Results();
  const network = new Network(world, service, ledger, results, plan);
  const run = { world, plan, bug, ledger, service, network, results, machines: [], started: [] };
  for (let at = 0; at < plan.machines; at++) {
    run.machines.push(new Machine(run, `node${at}`, random.pick([2048, 3072])));
  }
  return run;
}

/** Plays one seed. The same seed and the same code give the same run, to the last byte. */
export async function runSeed(seed: number, options = {}) {
  const run = await startRun(seed, {}, options);
  const { world, plan, ledger, service } = run;
  const { timeline } = world;
  for (const { name, atMs } of plan.blows) timeline.after(atMs, () => (world.count(name), BLOWS[name](run)));

  const people = Array.from({ length: plan.users }, (_, at) => actAsUser(run, `job${at}`));
  if (plan.pipeline) people.push(actAsPipeline(run));
  if (plan.reconfigures) people.push(reconfigure(run));
  if (plan.drains) people.push(drainNode(run));
  let waiting = people.length;
  const fail = (error) => world.check(false, RULES.quiet, () => `a user got ${error.code}: ${error.stack}`);
  for (const person of people) person.then(() => waiting--, fail);

  const until = (done, limitMs) => timeline.until(() => world.violation !== undefined || done(), limitMs);
  await until(() => false, plan.stormMs + 1);
  world.stormy = false;
  await until(() => timeline.nowMs >= service.asleepUntilMs, 2 * 3_600_000);
  const running = () => run.machines.flatMap((machine) => machine.running).map(({ serial }) => serial);
  const held = () => [...ledger.containers.values()].filter(isLive).map(({ id }) => id);
  const ended = await until(() => waiting === 0 && running().length + held().length === 0, CALM_MS);
  world.check(
    ended,
    RULES.ends,
    () => `${waiting} people wait, processes [${running()}] run, containers [${held()}] live`,
  );
  world.check(!plan.gentle || ledger.lostNodes === 0, RULES.blameless, () => "a node was declared lost");
  await auditResults(run, until);
  await checkAgreement(run, until);
  world.check(world.database.breaches.length === 0, RULES.quiet, () => `KV refused ${world.database.breaches}`);

  for (const { life } of service.instances) life.die();
  const { violation, digest, counts } = world;
  return { violation, digest, counts, commits: ledger.sequence, events: timeline.events };
}

/** Reads all results back. Large ones are read again after a storm over the archiving, the expiry and the sweep. */
async function auditResults(run, until): Promise<void> {
  const { world, plan } = run;
  async function readBack(options) {
    let done = false;
    const fail = (error) => world.check(false, RULES.readable, () => `the auditor got ${error.code}: ${error.stack}`);
    if (!world.violation) checkResults(run, options).then(() => done = true, fail);
    world.check(await until(() => done, CALM_MS), RULES.ends, () => "the results cannot be read");
  }
  // A run with a long outage may have taken longer than an upload lasts.
  await readBack({ uploadsLast: !plan.largeResults || run.ledger.clockMs < UPLOAD_LIFETIME_MS });
  if (!plan.largeResults) return;
  world.stormy = true;
  await until(() => false, 1.6 * UPLOAD_LIFETIME_MS);
  world.stormy = false;
  // An idle pool sweeps only after a commit, and those are minutes apart.
  const calmSinceMs = run.ledger.clockMs;
  await until(() => run.ledger.get("sweep", 0)?.sweptMs > calmSinceMs + UPLOAD_LIFETIME_MS, CALM_MS);
  await until(() => false, 10_000);
  await readBack({ uploadsLast: false });
  checkNothingLeft(run);
}

/** Every instance, and one that starts cold, holds exactly the ledger's records, with sound indexes. */
async function checkAgreement({ world, ledger, service }, until): Promise<void> {
  if (world.violation) return;
  // A container's end is stored by position, so the order of its fields is not kept.
  const ordered = (key, value) =>
    key === "end" && value ? Object.entries(value).filter(([, field]) => field !== undefined).sort() : value;
  const texts = (entries) =>
    Array.from(entries, ([name, record]) => `${name} ${JSON.stringify(record, ordered)}`).sort();
  const compare = async (name, opening) => {
    const store = await opening;
    for (let compared = false; !compared;) {
      await store.read((engine) => {
        if (store.sequence !== ledger.sequence) return;
        compared = true;
        const own = texts(Array.from(engine.entries(), ([kind, key, record]) => [`${kind} ${key}`, record]));
        const committed = texts(ledger.records);
        const odd = own.find((text, at) => text !== committed[at]) ?? committed[own.length];
        world.check(
          odd === undefined,
          RULES.agree,
          () => `${name} differs from the log at ${odd}, which has ${committed[own.indexOf(odd)]}`,
        );
        const faults = engine.audit();
        world.check(faults.length === 0, RULES.agree, () => `the audit of ${name} finds ${faults.join("; ")}`);
      });
    }
  };
  const awake = () => world.timeline.nowMs >= service.databaseDownUntilMs;
  await until(awake, CALM_MS);
  const stores = service.serving.filter(({ life, store }) =>
    life.frozenUntilMs < world.timeline.nowMs && !/shutting down/.test(store.status().problem)
  );
  const cold = { name: "a new instance", store: service.openStore(world.newLife(), steadyLink()) };
  let left = stores.length + 1;
  for (const { name, store, life } of [...stores, cold]) {
    const done = Promise.race([compare(name, store), new Promise((resolve) => life?.onDeath(resolve))]);
    done.then(() => left--, (error) => world.check(false, RULES.agree, () => `${name} fails with ${error.stack}`));
  }
  world.check(await until(() => left === 0, CALM_MS), RULES.agree, () => "an instance never catches up");
}
