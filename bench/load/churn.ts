import { setTimeout as sleep } from "node:timers/promises";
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
  readonly #failed = Promise.withResolvers<never>();

  constructor(admin: Caller) {
    this.#admin = admin;
    this.#failed.promise.catch(() => {});
  }

  async enrol(nodes: number): Promise<void> {
    await forEachOf(USERS, async (n) => this.users.set(`u${n}`, await this.#admin.asUser(`u${n}`)));
    await forEachOf(nodes, async (n) => this.agents.push(await SimulatedAgent.join(this.#admin, `node-${n + 1}`)));
  }

  /** Starts the agents over a few moments, since the listener's backlog would not hold them all. */
  async connect(containersEnd: boolean): Promise<void> {
    for (const [n, agent] of this.agents.entries()) {
      agent.run(containersEnd).catch(this.#failed.reject);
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
      await sleep(APPS_POLL_MS);
    });
  }

  /** Rejects as soon as any caller is refused. */
  async pass(ms: number): Promise<void> {
    await Promise.race([sleep(ms), this.#failed.promise]);
  }

  async #repeat(work: () => Promise<void>): Promise<void> {
    try {
      while (true) await work();
    } catch (error) {
      this.#failed.reject(error);
    }
  }
}
