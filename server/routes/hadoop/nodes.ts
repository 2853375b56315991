import {
  type HostedEngine,
  isPresent,
  MEMORY,
  NODE_STATES,
  type NodeRecord,
  type NodeReport,
  VCORES,
} from "../../../engine/host.ts";
import type { NodeUsage } from "../../../protocol/agents.ts";
import { VERSION } from "../../../protocol/version.ts";
import { notFound } from "../../auth/ids.ts";
import type { Call } from "../../http/route.ts";
import { queryChoices } from "./input.ts";
import { float, nonEmpty, percent, reply, toJson } from "./json.ts";
import { filled, GAP, streamPieces } from "./slices.ts";
import { type Resources, resourcesOf } from "./views/resources.ts";

interface NodeFacts extends NodeReport {
  readonly tags: readonly string[];
  readonly usage: NodeUsage | undefined;
  readonly lastSeenAt: number;
}

/** Agents open no port, but clients split this at its colon. */
export const addressOf = (host: string): string => `${host}:0`;

/** Hadoop's node ids are `host:port`, so a port after a node's name is ignored. */
export function nodeNamed({ nodes }: HostedEngine, id: string): NodeRecord {
  const node = nodes.get(id) ?? nodes.get(id.replace(/:\d+$/, ""));
  if (!node) throw notFound("node", id);
  return node;
}

function factsOf(engine: HostedEngine, call: Call, record: NodeRecord): NodeFacts {
  const present = isPresent(record.state);
  return {
    ...engine.nodes.report(record.id),
    tags: engine.nodes.tags(record.id),
    usage: present ? call.services.usageOf.get(record.id) : undefined,
    lastSeenAt: present ? Math.round(engine.wallMs - (engine.nowMs - record.lastSeenMs)) : record.changedAt,
  };
}

function nodeInfo(resources: Resources, facts: NodeFacts): object {
  const { record, capacity, used, usage = { memoryMb: 0, vcores: 0 } } = facts;
  const available = capacity.map((amount, type) => isPresent(record.state) ? Math.max(0, amount - used[type]) : 0);
  const allocationTagInfo = Array.from(Map.groupBy(facts.tags, (tag) => tag), ([allocationTag, same]) => (
    { allocationTag, allocationsCount: same.length }
  ));
  const nodeAttributeInfo = Object.entries(record.attributes).map(([name, value]) => (
    { prefix: "rm.yarn.io", name, type: "STRING", value }
  ));
  return {
    rack: record.rack,
    state: record.state,
    id: record.id,
    nodeHostName: record.host,
    nodeHTTPAddress: addressOf(record.host),
    lastHealthUpdate: facts.lastSeenAt,
    version: VERSION,
    healthReport: record.healthReport,
    numContainers: facts.containers,
    usedMemoryMB: used[MEMORY],
    availMemoryMB: available[MEMORY],
    usedVirtualCores: used[VCORES],
    availableVirtualCores: available[VCORES],
    memUtilization: percent(usage.memoryMb / capacity[MEMORY]),
    cpuUtilization: percent(usage.vcores / capacity[VCORES]),
    numRunningOpportContainers: 0,
    usedMemoryOpportGB: 0,
    usedVirtualCoresOpport: 0,
    numQueuedContainers: 0,
    nodeLabels: record.label === "" ? undefined : [record.label],
    allocationTags: { allocationTagInfo: nonEmpty(allocationTagInfo) },
    // An agent measures its containers' resident memory and CPU, and nothing else on its machine.
    resourceUtilization: {
      nodePhysicalMemoryMB: Math.round(usage.memoryMb),
      nodeVirtualMemoryMB: 0,
      nodeCPUUsage: float(usage.vcores),
      aggregatedContainersPhysicalMemoryMB: Math.round(usage.memoryMb),
      aggregatedContainersVirtualMemoryMB: 0,
      containersCPUUsage: float(usage.vcores),
    },
    usedResource: resources.info(used),
    availableResource: resources.info(available),
    nodeAttributesInfo: { nodeAttributeInfo: nonEmpty(nodeAttributeInfo) },
    totalResource: resources.info(capacity),
  };
}

export async function listNodes(call: Call): Promise<Response> {
  const states = queryChoices(call, "states", NODE_STATES);
  const { resources, facts } = await call.read((engine) => ({
    resources: resourcesOf(engine.config),
    facts: engine.nodes.list().filter(({ state }) => states.length === 0 || states.includes(state))
      .map((node) => factsOf(engine, call, node)),
  }));
  facts.sort((a, b) => a.record.id < b.record.id ? -1 : 1);
  const frame = { nodes: { node: nonEmpty(facts) && GAP } };
  return streamPieces(call, filled(frame, facts, (node) => toJson(nodeInfo(resources, node))));
}

export async function getNode(call: Call): Promise<Response> {
  const node = await call.read((engine) =>
    nodeInfo(resourcesOf(engine.config), factsOf(engine, call, nodeNamed(engine, call.params.node)))
  );
  return reply({ node });
}
