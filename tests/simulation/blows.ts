/** The faults that strike at a planned moment. Those that strike single calls are in the service, network and machine. */
import { Machine } from "./machine.ts";

const HOUR_MS = 3_600_000;

const someInstance = ({ world, service }) => world.random.pick(service.serving);
const someMachine = ({ world, machines }) => world.random.pick(machines.filter(({ gone }) => !gone));
const someMaster = ({ world, started }) =>
  world.random.pick(started.filter(({ ended, program }) => !ended && program.command[0] === "master"));
/** Either side of the minute after which silence counts. */
const aWhileMs = ({ world }) => world.random.spread(100, 150_000);
const fromNow = ({ world }, ms) => world.timeline.nowMs + ms;

/** While nothing can happen, the machines' frequent timers fire seldom, which only saves the simulation's time. */
function doze(run, ms: number): void {
  const lives = run.machines.map(({ agentLife }) => agentLife);
  for (const life of lives) life.slackMs = 20_000;
  run.world.timeline.after(ms - 60_000, () => lives.forEach((life) => life.slackMs = 0));
}

export const BLOWS = {
  "instance is killed": (run) => someInstance(run)?.life.die(),
  "instance is shut down"(run) {
    const instance = someInstance(run);
    instance?.life.after(0, () => run.service.shutDown(instance));
  },
  "instance freezes"(run) {
    const instance = someInstance(run);
    if (instance?.store.status().ready) instance.life.frozenUntilMs = fromNow(run, aWhileMs(run));
  },
  "database is down": (run) => run.service.databaseDownUntilMs = fromNow(run, run.world.random.spread(100, 20_000)),
  "database is down for long": (run) => run.service.databaseDownUntilMs = fromNow(run, 100_000),
  "service sleeps"(run) {
    run.service.sleep(HOUR_MS);
    doze(run, HOUR_MS);
  },
  "agent crashes": (run) => someMachine(run).crashAgent(run.world.random.chance(0.8) ? 0 : aWhileMs(run)),
  "agent leaves": (run) => someMachine(run).leave(aWhileMs(run)),
  "machine is unhealthy"(run) {
    const machine = someMachine(run);
    machine.unhealthyUntilMs = fromNow(run, run.world.random.integer(20_000, 70_000));
  },
  "machine loses power": (run) => someMachine(run).losePower(aWhileMs(run)),
  "machine is cut off": (run) => someMachine(run).cutUntilMs = fromNow(run, aWhileMs(run)),
  "machine vanishes"(run) {
    const machine = someMachine(run);
    machine.gone = true;
    machine.losePower(0);
    run.machines.push(new Machine(run, `node${run.machines.length}`, machine.memoryMb));
  },
  "master crashes": (run) => someMaster(run)?.end(137, "fault"),
  "master hangs": (run) => someMaster(run)?.life.die(),
};
