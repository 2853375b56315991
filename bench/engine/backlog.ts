/**
 * Arguments: a way of being blocked, how many applications are, and how many steps to time. Two pools differ only in that
 * backlog. It prints how many containers a second the other applications get in each.
 */
import { submitApplication } from "../../engine/commands/applications.ts";
import { containerEnded } from "../../engine/commands/containers.ts";
import { registerMaster, updateAsks } from "../../engine/commands/masters.ts";
import { registerNode } from "../../engine/commands/nodes.ts";
import { Core } from "../../engine/core/core.ts";
import { InstantRunner } from "../../engine/core/instant_runner.ts";
import { ReasonLog } from "../../engine/explain/reason_log.ts";
import type { Submission } from "../../engine/values/inputs.ts";
import type { Container } from "../../engine/view/mod.ts";
import { median } from "../figure.ts";
import { CS, NODE_SIZE, queuesAt, SHAPES, workload } from "../workloads.ts";

const SHAPE = { ...SHAPES.tenth, tasks: 12 };
const LEAVES = queuesAt(SHAPE.fanout, SHAPE.depth);
const ENDS_A_STEP = 50;
const ROUNDS = 15;
/** Applications a leaf that use up the limit, and are in both pools. */
const HOLDERS = 5;
const launch = { command: ["true"] };

/** Where they can, the blocked share their leaves with the others. */
export const BLOCKS: Readonly<Record<string, (leaf: string) => Submission>> = {
  "queue maximum": (leaf) => ({ user: "late", queue: leaf.replace(/q\d+$/, "capped"), asks: [{ count: 9, launch }] }),
  "user limit": (queue) => ({ user: "late", queue, asks: [{ count: 20, launch }] }),
  "masters' share": (queue) => ({ user: "late", queue, master: { memoryMb: 16_384, vcores: 4, launch } }),
  "no node large enough": (queue) => ({ user: "late", queue, asks: [{ memoryMb: 2 * NODE_SIZE.memoryMb, launch }] }),
  "a constraint": (queue) => ({ user: "late", queue, asks: [{ constraint: "IN,NODE,all/database", launch }] }),
};

function configuration(): Record<string, string> {
  const config = { ...workload(SHAPE).config };
  config["yarn.scheduler.maximum-allocation-mb"] = String(2 * NODE_SIZE.memoryMb);
  config[`${CS}maximum-am-resource-percent`] = "0.05";
  for (const parent of queuesAt(SHAPE.fanout, 1)) {
    config[`${CS}${parent}.queues`] += ",capped";
    config[`${CS}${parent}.capped.capacity`] = config[`${CS}${parent}.capped.maximum-capacity`] = "1";
    config[`${CS}${parent}.capped.user-limit-factor`] = "100";
    config[`${CS}${parent}.capped.maximum-applications`] = "100000";
  }
  for (const leaf of LEAVES) {
    config[`${CS}${leaf}.capacity`] = "9.9";
    config[`${CS}${leaf}.minimum-user-limit-percent`] = "100";
    config[`${CS}${leaf}.user-limit-factor`] = "0.15";
  }
  return config;
}

/** A thousand masters that each replace a container as soon as it ends. */
class BusyPool {
  readonly #core = new Core({ expiries: false });
  readonly #runner = new InstantRunner(this.#core);
  readonly #reasons = new ReasonLog(this.#core);
  /** A ring, with the oldest at `#next`. */
  readonly #running: Container[];
  readonly #blocked: number[];
  #next = 0;

  constructor(block: (leaf: string) => Submission, backlog: number) {
    const { state } = this.#core;
    this.#core.initialize(0, { properties: configuration() }, "bench");
    for (let n = 0; n < SHAPE.nodes; n++) registerNode(state, { id: `n${n}`, ...NODE_SIZE, session: "", known: [] });
    for (const { name, queue, asks } of workload(SHAPE).apps) {
      const id = submitApplication(state, { user: name, queue, unmanaged: true });
      this.#settle();
      registerMaster(state, id, 1, { session: "" });
      updateAsks(state, id, [{ ...asks![0], id: "tasks" }]);
    }
    this.#settle();
    const mixed = ({ record }: Container): number => Math.imul(record.id, 0x9e3779b1);
    this.#running = [...state.containers.values()].sort((a, b) => mixed(a) - mixed(b));
    const submit = (length: number): number[] => {
      const ids = Array.from({ length }, (_, n) => submitApplication(state, block(LEAVES[n % LEAVES.length])));
      this.#settle();
      return ids;
    };
    submit(HOLDERS * LEAVES.length);
    this.#blocked = submit(backlog);
  }

  grantsPerSecond(steps: number): number {
    const { state } = this.#core;
    const running = this.#running;
    const startMs = performance.now();
    for (let step = 0; step < steps; step++) {
      this.#core.setTime(state.nowMs + 1, state.nowMs + 1);
      for (let n = 0; n < ENDS_A_STEP; n++) {
        const { record, ask: { record: { size, count } } } = running[(this.#next + n) % running.length];
        containerEnded(state, record.node, record.id, { cause: "exited", exitCode: 0, diagnostics: "" });
        updateAsks(state, record.app, [{
          id: "tasks",
          memoryMb: size.memoryMb,
          vcores: size.vcores,
          count: count + 1,
        }]);
      }
      const granted = this.#settle();
      if (granted.length !== ENDS_A_STEP) throw new Error(`Cannot time the others: ${granted.length} were replaced`);
      for (const container of granted) running[this.#next++ % running.length] = container;
    }
    const seconds = (performance.now() - startMs) / 1000;
    if (this.#blocked.some((id) => state.applications.get(id)!.over || state.applications.get(id)!.containers.length)) {
      throw new Error("Cannot time the others: the backlog did not stay blocked");
    }
    return steps * ENDS_A_STEP / seconds;
  }

  #settle(): Container[] {
    const granted = [...this.#runner.settle(Infinity)].flat();
    this.#reasons.update();
    this.#core.takeChanges();
    return granted;
  }
}

if (import.meta.main) {
  const [block, backlog, steps] = Deno.args;
  const pools = [0, Number(backlog)].map((count) => new BusyPool(BLOCKS[block], count));
  const rounds = Array.from({ length: ROUNDS }, () => pools.map((pool) => pool.grantsPerSecond(Number(steps))));
  const [without, beside] = pools.map((_, at) => median(rounds.map((rates) => rates[at])));
  console.log(JSON.stringify({ without, beside }));
}
