import type { Core } from "../../../engine/core/core.ts";
import { formatApplicationId, formatContainerId } from "../../../engine/values/ids.ts";
import type { Queue } from "../../../engine/state/entities/queues.ts";
import type { VictimRecord } from "../../../engine/records/records.ts";
import type { PreemptionInfo } from "../../../protocol/cluster.ts";
import { VERSION } from "../../../protocol/version.ts";
import { notFound } from "../../auth/ids.ts";
import { Failure, toFailure } from "../../http/failure.ts";
import type { Call } from "../../http/route.ts";
import { type Family, instanceMetrics, poolMetrics } from "../../monitoring/metrics.ts";
import { whyNotReady } from "../../monitoring/readiness.ts";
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

function requireReady({ services }: Call): void {
  const problem = whyNotReady(services);
  if (problem !== undefined) throw new Failure("unavailable", problem);
}

/** Well within the ten seconds that Prometheus gives a scrape. */
const FRESH_METRICS_MS = 2000;

/** Metrics matter most while the database fails. The state in memory then stands in, for the token's check too. */
async function latestPoolMetrics(call: Call): Promise<Family[]> {
  const { store, clock } = call.services;
  const fresh = call.read(poolMetrics);
  const timeUp = Promise.withResolvers<undefined>();
  const cancel = clock.timer(FRESH_METRICS_MS, () => timeUp.resolve(undefined));
  const families = await Promise.race([fresh, timeUp.promise]).finally(cancel).catch((error) => {
    if (toFailure(error).code !== "unavailable") throw error;
  });
  return families ?? store.peek((core) => call.isAllowed(core) ? poolMetrics(core) : undefined) ?? await fresh;
}

let openApiText: string | undefined;
let registryModule: typeof import("../../monitoring/registry.ts") | undefined;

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
    // A known problem is told at once, since a read may wait behind it. The read may also find one.
    requireReady(call);
    await call.read(() => {});
    requireReady(call);
    return DONE;
  },

  async openApi() {
    // Its schemas would add to every cold start.
    openApiText ??= JSON.stringify((await import("../../../protocol/openapi.ts")).openApiDocument(VERSION));
    return new Response(openApiText, { headers: { "content-type": "application/json" } });
  },

  cluster: (call) => call.read(clusterInfo),

  async metrics(call) {
    const families = [...await latestPoolMetrics(call), ...instanceMetrics(call.services)];
    // prom-client would add a tenth of a second to every cold start.
    const { registryOf } = registryModule ??= await import("../../monitoring/registry.ts");
    const registry = call.charged(() => registryOf(families));
    return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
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
