import type { EndedContainer, NodeSession } from "../../protocol/agents.ts";
import { AGENT_PROTOCOL as protocol } from "../../protocol/version.ts";
import type { Clock } from "../../sdk/clock.ts";
import { NODE_SIZE } from "../workloads.ts";
import type { Caller } from "./api.ts";

/** Speaks an agent's protocol with a node's own token, and starts no process. */
export class SimulatedAgent {
  /** Containers whose start the server has confirmed. */
  started = 0;
  readonly #caller: Caller;
  readonly #name: string;
  readonly #session: NodeSession;
  readonly #waitMs: number;

  private constructor(caller: Caller, name: string, session: NodeSession, waitMs: number) {
    this.#caller = caller;
    this.#name = name;
    this.#session = session;
    this.#waitMs = waitMs;
  }

  static async join(admin: Caller, node: string): Promise<SimulatedAgent> {
    const caller = admin.withToken(await admin.call("enrol", { node, key: crypto.randomUUID() }));
    const request = { ...NODE_SIZE, protocol, session: crypto.randomUUID(), known: [] };
    const { cluster, incarnation, waitMs } = await caller.call("registerNode", request, node);
    return new SimulatedAgent(caller, node, { cluster, incarnation }, waitMs);
  }

  /** Until the server is gone. A container is reported started in one sync and, if containers `end`, ended in the next. */
  async run(end: boolean, clock: Clock): Promise<never> {
    let started: number[] = [];
    let ended: EndedContainer[] = [];
    while (true) {
      const waitMs = started.length > 0 ? 0 : this.#waitMs;
      const { launch, stop, pauseMs } = await this.#caller.call(
        "sync",
        { ...this.#session, protocol, started, ended, waitMs },
        this.#name,
      );
      this.started += started.length;
      ended = (end ? started : []).map((serial) => ({ serial, cause: "exited", exitCode: 0 }));
      for (const { serial, cause } of stop) ended.push({ serial, cause, exitCode: 143 });
      started = launch.flatMap(({ containers }) => containers.map(({ serial }) => serial));
      if (pauseMs) await clock.sleep(pauseMs);
    }
  }
}
