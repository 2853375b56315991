/**
 * Arguments: `join`, `drain` or `queues`; `Capacity` or `Fair`; and a count of waiting applications or of queues. It
 * prints the microseconds that the change takes at that count and at ten times as many, on the engine as a server runs it.
 */
import type { ConfigSource } from "../../engine/config.ts";
import { HostedEngine } from "../../engine/host.ts";
import { median } from "../figure.ts";
import { fair } from "../hard_paths.ts";
import { CS, NODE_SIZE, SHAPES, workload } from "../workloads.ts";

const SHAPE = { ...SHAPES.tenth, nodes: 100, tasks: 500 };
const ROUNDS = 15;
const CHANGES_A_ROUND = 20;
const launch = { command: ["true"] };

class Pool {
  readonly engine = new HostedEngine();
  #nodes = 0;

  constructor(source: ConfigSource, nodes: number) {
    this.engine.initialize(0, source, "bench");
    while (this.#nodes < nodes) this.join();
  }

  join(): void {
    this.#nodes++;
    this.engine.nodes.register({ id: `n${this.#nodes}`, ...NODE_SIZE, session: "", known: [] });
  }

  /** Returns the ids of the containers granted, by node. */
  settle(): { node: string; id: number }[] {
    while (this.engine.step(Infinity));
    const added = this.engine.takeChanges().filter(({ kind, before }) => kind === "container" && !before);
    return added.map(({ after }) => after as { node: string; id: number });
  }
}

function timed(work: () => void): number {
  const startMs = performance.now();
  work();
  return (performance.now() - startMs) * 1000;
}

/** A full pool of a hundred queues, in which every application waits for more. */
function fullPool(scheduler: string, apps: number): { pool: Pool; running: { node: string; id: number }[] } {
  const scenario = scheduler === "Fair" ? fair({ ...SHAPE, apps }) : workload({ ...SHAPE, apps });
  const source = {
    properties: scenario.config as Record<string, string>,
    fairAllocations: (scenario as { fairScheduler?: string }).fairScheduler,
  };
  const pool = new Pool(source, SHAPE.nodes);
  for (const { user, queue, asks } of scenario.apps!) {
    pool.engine.applications.submit({ user: user!, queue, asks: [{ ...asks![0], launch }] });
  }
  return { pool, running: pool.settle() };
}

/** Each returns a function that times one round. */
const CHANGES: Readonly<Record<string, (scheduler: string, count: number) => () => number>> = {
  join(scheduler: string, apps: number): () => number {
    const { pool } = fullPool(scheduler, apps);
    const join = (): void => {
      pool.join();
      if (pool.settle().length === 0) throw new Error("Cannot time a node's joining: nothing waited for it");
    };
    return () => median(Array.from({ length: CHANGES_A_ROUND }, () => timed(join)));
  },
  drain(scheduler: string, apps: number): () => number {
    const { pool, running } = fullPool(scheduler, apps);
    const draining = new Set(Array.from({ length: CHANGES_A_ROUND }, (_, n) => `n${n + 1}`));
    for (const id of draining) pool.engine.nodes.drain(id, Infinity);
    pool.settle();
    const toEnd = running.filter(({ node }) => draining.has(node));
    const end = (): void => {
      const { node, id } = toEnd.pop()!;
      pool.engine.containers.reportEnded(node, id, { cause: "exited", exitCode: 0, diagnostics: "" });
      pool.settle();
    };
    return () => median(Array.from({ length: CHANGES_A_ROUND }, () => timed(end)));
  },
  /** Each user's first job makes their queue, and gets its master in a step of its own. */
  queues(scheduler: string, users: number): () => number {
    const properties = scheduler === "Fair" ? fair(SHAPE).config as Record<string, string> : {
      [`${CS}root.queues`]: "default",
      [`${CS}root.default.capacity`]: "1w",
      [`${CS}root.auto-queue-creation-v2.enabled`]: "true",
      [`${CS}root.auto-queue-creation-v2.max-queues`]: "100000",
      [`${CS}queue-mappings`]: "u:%user:root.%user",
      [`${CS}maximum-applications`]: "1000000",
    };
    return () => {
      const pool = new Pool({ properties }, SHAPE.nodes * 2);
      return timed(() => {
        for (let user = 0; user < users; user++) {
          pool.engine.applications.submit({ user: `u${user}`, master: { launch } });
          if (pool.settle().length !== 1) throw new Error("Cannot time a new queue: its master did not start");
        }
      });
    };
  },
};

const [change, scheduler, count] = Deno.args;
const rounds = [1, 10].map((times) => CHANGES[change](scheduler, Number(count) * times));
const samples = Array.from({ length: ROUNDS }, () => rounds.map((round) => round()));
console.log(JSON.stringify(rounds.map((_, at) => median(samples.map((sample) => sample[at])))));
