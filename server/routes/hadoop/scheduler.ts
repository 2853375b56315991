/** `/scheduler`, in the shape of whichever scheduler runs. A plug-in has the capacity scheduler's tree, and its shape. */
import type { Core } from "../../../engine/core/core.ts";
import { MEMORY } from "../../../engine/values/resources.ts";
import { fairShares } from "../../../engine/scheduling/fair/shares.ts";
import type { Call } from "../../http/route.ts";
import { float, toJson } from "./json.ts";
import { filled, streamPieces } from "./slices.ts";
import { capacityQueueInfo } from "./views/capacity_info.ts";
import { fairQueueInfo } from "./views/fair_info.ts";
import { type QueueFacts, queueFacts } from "./views/queue_facts.ts";
import { schedulerHealth } from "./views/scheduler_health.ts";

/** The root's info goes inside the frame. Nothing is written until the pieces are asked for, outside the store's loop. */
function treePieces(
  core: Core,
  frame: (root: object) => object,
  infoOf: (queue: QueueFacts) => object,
): Generator<string> {
  const queues = queueFacts(core);
  function* below(path: string): Generator<string> {
    const queue = queues.get(path)!;
    const info = infoOf(queue);
    yield* filled(queue.parent ? info : { scheduler: { schedulerInfo: frame(info) } }, queue.children, below);
  }
  return below("root");
}

function capacityPieces(core: Core): Iterator<string> {
  const { config } = core.state;
  const health = schedulerHealth(core);
  return treePieces(core, (root) => ({ ...root, health }), (queue) => capacityQueueInfo(config, queue));
}

function fairPieces(core: Core): Iterator<string> {
  const { state } = core;
  const { config } = state;
  const shares = new Map(Array.from(fairShares(state, ""), ([{ path }, share]) => [path, share]));
  const fair = { total: state.partition("").total.slice(), shares };
  const frame = (rootQueue: object): object => ({ type: "fairScheduler", rootQueue });
  return treePieces(core, frame, (queue) => fairQueueInfo(config, queue, fair));
}

function fifoPieces({ state }: Core): Iterator<string> {
  const partition = state.partition("");
  const { used, held } = partition.usageOf(state.queues.root);
  const [totalMb, usedMb] = [partition.total[MEMORY], used[MEMORY] - held[MEMORY]];
  const schedulerInfo = {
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
  return [toJson({ scheduler: { schedulerInfo } })].values();
}

export async function getScheduler(call: Call): Promise<Response> {
  const pieces = await call.read((core) => {
    const { scheduler } = core.state.config;
    return scheduler === "fair" ? fairPieces(core) : scheduler === "fifo" ? fifoPieces(core) : capacityPieces(core);
  });
  return streamPieces(call, pieces);
}
