/** Node labels. In these replies Hadoop writes numbers and flags as text, and an empty map as null. */
import { z } from "zod";
import type { HostedEngine } from "../../../engine/host.ts";
import { recordAudit } from "../../auth/audit.ts";
import type { Caller } from "../../auth/caller.ts";
import { quoted } from "../../http/failure.ts";
import type { Call, Work } from "../../http/route.ts";
import { badRequest, flag, many, optional, queryList, readBody, word } from "./input.ts";
import { collapsed, reply } from "./json.ts";
import { nodeNamed } from "./nodes.ts";
import { resourcesOf } from "./views/resources.ts";

const newLabels = z.strictObject({ nodeLabelInfo: many(z.object({ name: word, exclusivity: optional(flag) })) });
const newMapping = z.strictObject({ nodeToLabels: many(z.strictObject({ nodeId: word, labels: many(word) })) });

const labelInfo = (engine: HostedEngine, name: string): object => (
  { name, exclusivity: String(engine.labels.get(name)?.exclusive ?? true) }
);

const partitionInfo = (engine: HostedEngine, name: string): object => (
  { resourceAvailable: resourcesOf(engine.config).infoAsText(engine.pool.partition(name).total) }
);

const javaMap = (entries: readonly object[]): object | null =>
  entries.length > 0 ? { entry: collapsed(entries) } : null;

const show = (view: (engine: HostedEngine, call: Call) => object) => async (call: Call): Promise<Response> =>
  reply(await call.read((engine) => view(engine, call)));

export const getLabels = show((engine) => {
  const names = engine.labels.list().map(({ name }) => name).sort();
  const infos = names.map((name) => ({ ...labelInfo(engine, name), partitionInfo: partitionInfo(engine, name) }));
  return { nodeLabelInfo: collapsed(infos) };
});

export const getLabelsOfNode = show((engine, call) => {
  const { label } = nodeNamed(engine, call.params.node);
  return label === "" ? {} : { nodeLabelInfo: labelInfo(engine, label) };
});

export const getNodeToLabels = show((engine) => {
  const labelled = engine.nodes.list().filter(({ label }) => label !== "");
  const entries = labelled.map(({ id, label }) => ({ key: id, value: { nodeLabelInfo: labelInfo(engine, label) } }));
  return { nodeToLabels: javaMap(entries) };
});

export const getLabelsToNodes = show((engine, call) => {
  const wanted = queryList(call, "labels");
  const groups = [...Map.groupBy(engine.nodes.list(), ({ label }) => label)]
    .filter(([label]) => label !== "" && (wanted.length === 0 || wanted.includes(label)));
  const entries = groups.map(([label, nodes]) => ({
    key: labelInfo(engine, label),
    value: { nodes: collapsed(nodes.map(({ id }) => id)), partitionInfo: partitionInfo(engine, label) },
  }));
  return { labelsToNodes: javaMap(entries) };
});

async function change(call: Call, work: Work<void>): Promise<Response> {
  await call.write(work);
  return new Response(null);
}

export async function addLabels(call: Call): Promise<Response> {
  const { nodeLabelInfo } = await readBody(call, newLabels);
  return change(call, (engine, caller) => {
    // Hadoop's REST API makes a shared label unless told otherwise, unlike its command line.
    for (const { name, exclusivity = false } of nodeLabelInfo) {
      const existed = engine.labels.get(name) !== undefined;
      engine.labels.add(name, exclusivity);
      if (!existed) recordAudit(engine, caller, "label.add", name, exclusivity ? "exclusive" : "shared");
    }
  });
}

export function removeLabels(call: Call): Promise<Response> {
  return change(call, (engine, caller) => {
    for (const name of new Set(queryList(call, "labels"))) {
      engine.labels.remove(name);
      recordAudit(engine, caller, "label.remove", name);
    }
  });
}

function relabel(engine: HostedEngine, caller: Caller, nodeId: string, labels: readonly string[]): void {
  if (labels.length > 1) throw badRequest(`Cannot label ${quoted(nodeId)}: a node carries at most one label`);
  const { id, label: before } = nodeNamed(engine, nodeId);
  const [label = ""] = labels;
  engine.nodes.setLabel(id, label);
  if (label !== before) recordAudit(engine, caller, "node.update", id, JSON.stringify({ label }));
}

export async function replaceNodeToLabels(call: Call): Promise<Response> {
  const { nodeToLabels } = await readBody(call, newMapping);
  return change(call, (engine, caller) => {
    for (const { nodeId, labels } of nodeToLabels) relabel(engine, caller, nodeId, labels);
  });
}

export function replaceLabelsOfNode(call: Call): Promise<Response> {
  return change(call, (engine, caller) => relabel(engine, caller, call.params.node, queryList(call, "labels")));
}
