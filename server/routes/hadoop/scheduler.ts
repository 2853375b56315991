/** `/scheduler`, in the shape of whichever scheduler runs. A plug-in has the capacity scheduler's tree, and its shape. */
import type { Core } from "../../../engine/core.ts";
import { MEMORY } from "../../../engine/resources.ts";
import { fairShares } from "../../../engine/scheduling/fair/shares.ts";
import type { Call } from "../../http/route.ts";
import { float, Raw, reply, toJson } from "./json.ts";
import { mapInSlices } from "./slices.ts";
import { capacityQueueInfo } from "./views/capacity_info.ts";
import { fairQueueInfo } from "./views/fair_info.ts";
import { type QueueFacts, queueFacts } from "./views/queue_facts.ts";
import { schedulerHealth } from "./views/scheduler_health.ts";

/** Finishes the reply outside the store's loop. */
type Writer = (call: Call) => unknown;

async function writeTree(
  call: Call,
  queues: readonly QueueFacts[],
  infoOf: (queue: QueueFacts, children: readonly Raw[]) => object,
): Promise<Raw> {
  const written = new Map<string, Raw>();
  await mapInSlices(call, queues, (queue) => {
    const children = queue.children.map((path) => written.get(path)!);
    written.set(queue.config.path, new Raw(toJson(infoOf(queue, children))));
  });
  return written.get("root")!;
}

function capacityWriter(core: Core): Writer {
  const { config } = core.state;
  const [queues, health] = [queueFacts(core), schedulerHealth(core)];
  return (call) =>
    writeTree(call, queues, (queue, children) => {
      const info = capacityQueueInfo(config, queue, children);
      return queue.parent ? info : { ...info, health };
    });
}

function fairWriter(core: Core): Writer {
  const { state } = core;
  const { config } = state;
  const queues = queueFacts(core);
  const shares = new Map(Array.from(fairShares(state, ""), ([{ path }, share]) => [path, share]));
  const fair = { total: state.partition("").total.slice(), shares };
  return async (call) => ({
    type: "fairScheduler",
    rootQueue: await writeTree(call, queues, (queue, children) => fairQueueInfo(config, queue, children, fair)),
  });
}

function fifoWriter({ state }: Core): Writer {
  const partition = state.partition("");
  const { used, held } = partition.share(state.queues.root);
  const [totalMb, usedMb] = [partition.total[MEMORY], used[MEMORY] - held[MEMORY]];
  const info = {
    type: "fifoScheduler",
    capacity: float(1),
    usedCapacity: float(usedMb / totalMb),
    qstate: "RUNNING",
    minQueueMemoryCapacity: state.config.minimumAllocation[MEMORY],
    maxQueueMemoryCapacity: state.config.maximumAllocation[MEMORY],
    numNodes: [...state.nodes.values()].filter(({ usable }) => usable).length,
    usedNodeCapacity: usedMb,
    availNodeCapacity: Math.max(0, totalMb - usedMb),
    totalNodeCapacity: totalMb,
    numContainers: state.queues.root.containers,
  };
  return () => info;
}

export async function getScheduler(call: Call): Promise<Response> {
  const write = await call.read((core) => {
    const { scheduler } = core.state.config;
    return scheduler === "fair" ? fairWriter(core) : scheduler === "fifo" ? fifoWriter(core) : capacityWriter(core);
  });
  const schedulerInfo = await write(call);
  return call.charged(() => reply({ scheduler: { schedulerInfo } }));
}
