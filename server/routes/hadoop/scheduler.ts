/** `/scheduler`, in the shape of whichever scheduler runs. A plug-in has the capacity scheduler's tree, and its shape. */
import { type HostedEngine, MEMORY, type QueueOverview } from "../../../engine/host.ts";
import type { Call } from "../../http/route.ts";
import { float, toJson } from "./json.ts";
import { filled, streamPieces } from "./slices.ts";
import { capacityQueueInfo } from "./views/capacity_info.ts";
import { fairQueueInfo } from "./views/fair_info.ts";
import { schedulerHealth } from "./views/scheduler_health.ts";

/** The root's info goes inside the frame. Nothing is written until the pieces are asked for, outside the store's loop. */
function treePieces(
  engine: HostedEngine,
  frame: (root: object) => object,
  infoOf: (queue: QueueOverview) => object,
): Generator<string> {
  const queues = engine.queues.overview();
  function* below(path: string): Generator<string> {
    const queue = queues.get(path)!;
    const info = infoOf(queue);
    yield* filled(queue.parent ? info : { scheduler: { schedulerInfo: frame(info) } }, queue.children, below);
  }
  return below("root");
}

function capacityPieces(engine: HostedEngine): Iterator<string> {
  const { config } = engine;
  const health = schedulerHealth(engine);
  return treePieces(engine, (root) => ({ ...root, health }), (queue) => capacityQueueInfo(config, queue));
}

function fairPieces(engine: HostedEngine): Iterator<string> {
  const { config } = engine;
  const fair = { total: engine.pool.partition("").total, shares: engine.queues.fairShares("") };
  const frame = (rootQueue: object): object => ({ type: "fairScheduler", rootQueue });
  return treePieces(engine, frame, (queue) => fairQueueInfo(config, queue, fair));
}

function fifoPieces({ config, pool }: HostedEngine): Iterator<string> {
  const { total, used } = pool.partition("");
  const [totalMb, usedMb] = [total[MEMORY], used[MEMORY]];
  const { usableNodes, runningContainers } = pool.report();
  const schedulerInfo = {
    type: "fifoScheduler",
    capacity: float(1),
    usedCapacity: float(usedMb / totalMb),
    qstate: "RUNNING",
    minQueueMemoryCapacity: config.minimumAllocation[MEMORY],
    maxQueueMemoryCapacity: config.maximumAllocation[MEMORY],
    numNodes: usableNodes,
    usedNodeCapacity: usedMb,
    availNodeCapacity: Math.max(0, totalMb - usedMb),
    totalNodeCapacity: totalMb,
    numContainers: runningContainers,
  };
  return [toJson({ scheduler: { schedulerInfo } })].values();
}

export async function getScheduler(call: Call): Promise<Response> {
  const pieces = await call.read((engine) => {
    const { scheduler } = engine.config;
    return scheduler === "fair"
      ? fairPieces(engine)
      : scheduler === "fifo"
      ? fifoPieces(engine)
      : capacityPieces(engine);
  });
  return streamPieces(call, pieces);
}
