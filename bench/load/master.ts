import type { ScenarioApplication } from "../../engine/simulation/scenario.ts";
import type { AskUpdate, MasterSession } from "../../protocol/masters.ts";
import type { Caller } from "./api.ts";
import type { Demand } from "./demand.ts";

export const LAUNCH = { command: ["./shard.sh", "--input", "part"] };
const LONGEST_WAIT_MS = 30_000;

/** Speaks a master's protocol with its user's token, one heartbeat at a time. */
export class SimulatedMaster {
  readonly #user: Caller;
  readonly #app: ScenarioApplication;
  readonly #id: string;
  readonly #session: MasterSession;

  private constructor(user: Caller, app: ScenarioApplication, id: string, session: MasterSession) {
    this.#user = user;
    this.#app = app;
    this.#id = id;
    this.#session = session;
  }

  static async register(user: Caller, app: ScenarioApplication): Promise<SimulatedMaster> {
    const { id } = await user.call("submit", {
      name: app.name,
      queue: app.queue,
      unmanaged: true,
      key: crypto.randomUUID(),
    });
    const session = crypto.randomUUID();
    const { attempt } = await user.call("registerMaster", { session }, id);
    return new SimulatedMaster(user, app, id, { attempt, session });
  }

  /** Runs the application to its end, and tells `onCompleted` of each container that has succeeded. */
  async run(demand: Demand, onCompleted: () => void): Promise<void> {
    const { memoryMb, vcores } = this.#app.asks![0];
    const known = new Uint8Array(demand.total);
    let acks: [number, number][] = [];
    for (let completed = 0, asked = 0, revision = 0; completed < demand.total;) {
      const count = demand.count(completed);
      const asks: AskUpdate[] = [];
      if (count > asked) asks.push({ id: "tasks", revision: ++revision, count, memoryMb, vcores, launch: LAUNCH });
      asked = count;
      const waitMs = Math.min(LONGEST_WAIT_MS, demand.quietMs(count));
      const { news, refused } = await this.#user.call("heartbeat", { ...this.#session, asks, acks, waitMs }, this.#id);
      if (refused) throw new Error(`Cannot ask for containers: ${refused[0].message}`);
      for (const { index, end } of news) {
        if (!known[index]) demand.granted?.(index);
        known[index] = 1;
        if (!end) continue;
        if (end.exitCode !== 0) throw new Error(`Cannot count a container: it ended as ${end.cause}`);
        completed++;
        onCompleted();
      }
      acks = news.map(({ serial, revision }) => [serial, revision]);
    }
    await this.#user.call("heartbeat", { ...this.#session, acks }, this.#id);
    await this.#user.call("finishMaster", { ...this.#session, finalStatus: "SUCCEEDED" }, this.#id);
  }
}
