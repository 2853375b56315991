import { type Clock, systemClock } from "../../sdk/clock.ts";
import { type Shape, USERS, workload } from "../workloads.ts";
import { SimulatedAgent } from "./agent.ts";
import { type Caller, forEachOf } from "./api.ts";
import { runMaster, Tally } from "./master.ts";

const APPS_POLL_MS = 1000;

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
  readonly tally = new Tally();
  readonly agents: SimulatedAgent[] = [];
  readonly users = new Map<string, Caller>();
  readonly #admin: Caller;
  readonly #clock: Clock;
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

  /** Also polls Hadoop's list of applications, as monitoring does. */
  churn(shape: Shape, pressure: Pressure): void {
    const { apps } = workload(shape);
    let next = 0;
    for (let n = 0; n < pressure.masters; n++) {
      this.#repeat(() => {
        const app = apps[next++ % apps.length];
        return runMaster(this.users.get(app.user!)!, app, pressure, this.tally);
      });
    }
    this.#repeat(async () => {
      await (await this.#admin.fetch("/ws/v1/cluster/apps")).bytes();
      await this.#clock.sleep(APPS_POLL_MS);
    });
  }

  /** Rejects as soon as any caller is refused. */
  pass(ms: number): Promise<void> {
    return this.#clock.sleep(ms, this.#failed.signal);
  }

  async #repeat(work: () => Promise<void>): Promise<void> {
    try {
      while (true) await work();
    } catch (error) {
      this.#fail(error);
    }
  }
}
