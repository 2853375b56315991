import { type Clock, systemClock } from "../../sdk/clock.ts";
import { type Shape, USERS, workload } from "../workloads.ts";
import { SimulatedAgent } from "./agent.ts";
import { type Caller, forEachOf } from "./api.ts";
import { Schedule, Window } from "./demand.ts";
import { SimulatedMaster } from "./master.ts";

const APPS_POLL_MS = 1000;
/** An application on a schedule is submitted this long before its first arrival. */
const LEAD_MS = 1000;

export interface Pressure {
  /** Applications that run at once. One that finishes is followed by the next. */
  readonly masters: number;
  /** Containers that each keeps asked for or running. */
  readonly window: number;
  /** Containers that each runs in all. */
  readonly total: number;
}

/** Simulated agents and masters that go on until their server is gone. */
export class Load {
  /** Containers whose end a master has heard of. */
  completed = 0;
  readonly agents: SimulatedAgent[] = [];
  readonly users = new Map<string, Caller>();
  readonly #admin: Caller;
  readonly #clock: Clock;
  readonly #complete = (): void => void this.completed++;
  readonly #failed = new AbortController();
  readonly #fail = (error: unknown): void => this.#failed.abort(error);

  constructor(admin: Caller, clock = systemClock) {
    this.#admin = admin;
    this.#clock = clock;
  }

  async enrol(nodes: number): Promise<void> {
    await forEachOf(USERS, async (n) => {
      const user = `u${n}`;
      this.users.set(user, this.#admin.withToken(await this.#admin.call("createToken", { kind: "user", user })));
    });
    await forEachOf(nodes, async (n) => this.agents.push(await SimulatedAgent.join(this.#admin, `node-${n + 1}`)));
  }

  /** Starts the agents over a few moments, since the listener's backlog would not hold them all. */
  async connect(containersEnd: boolean): Promise<void> {
    for (const [n, agent] of this.agents.entries()) {
      agent.run(containersEnd, this.#clock).catch(this.#fail);
      if (n % 10 === 0) await this.pass(10);
    }
  }

  /** Asks for a container whenever one ends, so the server sets the rate. */
  churn(shape: Shape, { masters, window, total }: Pressure): void {
    const register = this.#applicationsOf(shape);
    for (let n = 0; n < masters; n++) {
      this.#repeat(async () => await (await register()).run(new Window(window, total), this.#complete));
    }
    this.#monitor();
  }

  /** Asks for `perSecond` containers, however the server fares. The list that it returns grows with each application. */
  hold(shape: Shape, { masters, total }: Pressure, perSecond: number): readonly Schedule[] {
    const register = this.#applicationsOf(shape);
    const schedules: Schedule[] = [];
    for (let n = 0; n < masters; n++) {
      // The masters are out of step, both in their arrivals and in when their applications end.
      const share = (n + 1) / masters;
      let startMs = performance.now() + LEAD_MS + share * Schedule.INTERVAL_MS;
      let count = Math.ceil(share * total);
      this.#repeat(async () => {
        const schedule = new Schedule(startMs, perSecond / masters, count);
        schedules.push(schedule);
        register().then((master) => master.run(schedule, this.#complete)).catch(this.#fail);
        [startMs, count] = [schedule.endMs, total];
        await this.pass(startMs - LEAD_MS - performance.now());
      });
    }
    this.#monitor();
    return schedules;
  }

  /** Rejects as soon as any caller is refused. */
  pass(ms: number): Promise<void> {
    return this.#clock.sleep(Math.max(0, ms), this.#failed.signal);
  }

  /** Gives the function that submits the next one. */
  #applicationsOf(shape: Shape): () => Promise<SimulatedMaster> {
    const { apps } = workload(shape);
    let next = 0;
    return () => {
      const app = apps[next++ % apps.length];
      return SimulatedMaster.register(this.users.get(app.user!)!, app);
    };
  }

  /** Polls Hadoop's list of applications, as monitoring does. */
  #monitor(): void {
    this.#repeat(async () => {
      await this.#admin.text("/ws/v1/cluster/apps");
      await this.#clock.sleep(APPS_POLL_MS);
    });
  }

  async #repeat(work: () => Promise<void>): Promise<void> {
    try {
      while (true) await work();
    } catch (error) {
      this.#fail(error);
    }
  }
}
