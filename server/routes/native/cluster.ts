import type { Core } from "../../../engine/core.ts";
import { formatApplicationId, formatContainerId } from "../../../engine/ids.ts";
import type { Queue } from "../../../engine/state/queue.ts";
import type { VictimRecord } from "../../../engine/state/records.ts";
import type { PreemptionInfo } from "../../../protocol/cluster.ts";
import { VERSION } from "../../../protocol/version.ts";
import { NO_ADMIN_TOKEN } from "../../auth/authenticate.ts";
import { notFound } from "../../auth/ids.ts";
import { Failure } from "../../http/failure.ts";
import { instanceMetrics, poolMetrics } from "../../monitoring/metrics.ts";
import { clusterInfo } from "../../views/cluster.ts";
import { queueInfo, visibleQueues } from "../../views/queues.ts";
import { DONE, type NativeHandlers } from "./handler.ts";

function knownLabel({ state }: Core, label = ""): string {
  if (label !== "" && !state.labels.get(label)) throw notFound("label", label);
  return label;
}

function preemptionInfo(cluster: number, victim: VictimRecord): PreemptionInfo {
  const { queue, node, size, forQueue, killedAt, outcome } = victim;
  const container = formatContainerId(cluster, { ...victim, id: victim.container });
  const [application, forApplication] = [victim.app, victim.forApp].map((id) => formatApplicationId(cluster, id));
  return { container, application, queue, node, size, forApplication, forQueue, killedAt, outcome };
}

const charted = (queue: Queue): Queue[] =>
  queue.config.leaf ? [queue] : queue.children.filter(({ config }) => !config.shadow);

let openApiText: string | undefined;

type Names =
  | "health"
  | "ready"
  | "openApi"
  | "cluster"
  | "metrics"
  | "listQueues"
  | "getQueue"
  | "usage"
  | "listPreemptions";

export const clusterHandlers: Pick<NativeHandlers, Names> = {
  health: () => Promise.resolve(DONE),

  async ready(call) {
    const { closing, adminHash, auth } = call.services;
    if (closing.aborted) throw new Failure("unavailable", "Cannot take work: the server is shutting down");
    if (auth === "token" && adminHash === undefined) throw new Failure("unavailable", NO_ADMIN_TOKEN);
    return await call.read(() => DONE);
  },

  async openApi() {
    // Its schemas would add to every cold start.
    openApiText ??= JSON.stringify((await import("../../../protocol/openapi.ts")).openApiDocument(VERSION));
    return new Response(openApiText, { headers: { "content-type": "application/json" } });
  },

  cluster: (call) => call.read(clusterInfo),

  async metrics(call) {
    const text = await call.read(poolMetrics) + instanceMetrics(call.services);
    return new Response(text, { headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" } });
  },

  listQueues: (call, { query }) =>
    call.read((core) => {
      const label = knownLabel(core, query.label);
      return { label, total: core.state.toSize(core.state.partition(label).total), queues: visibleQueues(core, label) };
    }),

  getQueue: (call, { query }) =>
    call.read((core) => queueInfo(core, core.state.queues.find(call.params.queue), knownLabel(core, query.label))),

  usage: (call, { query: { queue = "root" } }) =>
    call.read((core) =>
      call.services.usageSamples.history(core, charted(core.state.queues.find(queue)).map(({ path }) => path))
    ),

  listPreemptions: (call) =>
    call.read(({ state }) => ({
      preemptions: [...state.victims.values()].sort((a, b) => b.killedAt - a.killedAt || b.container - a.container)
        .map((victim) => preemptionInfo(state.clusterId, victim)),
    })),
};
