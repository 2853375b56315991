/** Node labels. In these replies Hadoop writes numbers and flags as text, and an empty map as null. */
import { z } from "zod";
import { addLabel, removeLabel } from "../../../engine/commands/labels.ts";
import { labelNode } from "../../../engine/commands/nodes.ts";
import type { Core } from "../../../engine/core/core.ts";
import { recordAudit } from "../../auth/audit.ts";
import type { Caller } from "../../auth/caller.ts";
import { quoted } from "../../http/failure.ts";
import type { Call, Work } from "../../http/route.ts";
import { badRequest, flag, many, optional, queryList, readBody, word } from "./input.ts";
import { collapsed, reply } from "./json.ts";
import { nodeNamed } from "./nodes.ts";
import { Resources } from "./views/resources.ts";

const newLabels = z.strictObject({ nodeLabelInfo: many(z.object({ name: word, exclusivity: optional(flag) })) });
const newMapping = z.strictObject({ nodeToLabels: many(z.strictObject({ nodeId: word, labels: many(word) })) });

const labelInfo = ({ state }: Core, name: string): object => (
  { name, exclusivity: String(state.labels.get(name)?.exclusive ?? true) }
);

const partitionInfo = ({ state }: Core, name: string): object => (
  { resourceAvailable: Resources.of(state.config).infoAsText(state.partition(name).total) }
);

const javaMap = (entries: readonly object[]): object | null =>
  entries.length > 0 ? { entry: collapsed(entries) } : null;

const show = (view: (core: Core, call: Call) => object) => async (call: Call): Promise<Response> =>
  reply(await call.read((core) => view(core, call)));

export const getLabels = show((core) => {
  const names = Array.from(core.state.labels.values(), ({ name }) => name).sort();
  const infos = names.map((name) => ({ ...labelInfo(core, name), partitionInfo: partitionInfo(core, name) }));
  return { nodeLabelInfo: collapsed(infos) };
});

export const getLabelsOfNode = show((core, call) => {
  const { label } = nodeNamed(core, call.params.node).record;
  return label === "" ? {} : { nodeLabelInfo: labelInfo(core, label) };
});

export const getNodeToLabels = show((core) => {
  const labelled = [...core.state.nodes.values()].filter(({ record }) => record.label !== "");
  const entries = labelled.map(({ record }) => (
    { key: record.id, value: { nodeLabelInfo: labelInfo(core, record.label) } }
  ));
  return { nodeToLabels: javaMap(entries) };
});

export const getLabelsToNodes = show((core, call) => {
  const wanted = queryList(call, "labels");
  const groups = [...Map.groupBy(core.state.nodes.values(), ({ record }) => record.label)]
    .filter(([label]) => label !== "" && (wanted.length === 0 || wanted.includes(label)));
  const entries = groups.map(([label, nodes]) => ({
    key: labelInfo(core, label),
    value: { nodes: collapsed(nodes.map(({ record }) => record.id)), partitionInfo: partitionInfo(core, label) },
  }));
  return { labelsToNodes: javaMap(entries) };
});

async function change(call: Call, work: Work<void>): Promise<Response> {
  await call.write(work);
  return new Response(null);
}

export async function addLabels(call: Call): Promise<Response> {
  const { nodeLabelInfo } = await readBody(call, newLabels);
  return change(call, (core, caller) => {
    // Hadoop's REST API makes a shared label unless told otherwise, unlike its command line.
    for (const { name, exclusivity = false } of nodeLabelInfo) {
      const existed = core.state.labels.get(name) !== undefined;
      addLabel(core.state, name, exclusivity);
      if (!existed) recordAudit(core, caller, "label.add", name, exclusivity ? "exclusive" : "shared");
    }
  });
}

export function removeLabels(call: Call): Promise<Response> {
  return change(call, (core, caller) => {
    for (const name of new Set(queryList(call, "labels"))) {
      removeLabel(core.state, name);
      recordAudit(core, caller, "label.remove", name);
    }
  });
}

function relabel(core: Core, caller: Caller, nodeId: string, labels: readonly string[]): void {
  if (labels.length > 1) throw badRequest(`Cannot label ${quoted(nodeId)}: a node carries at most one label`);
  const { id, label: before } = nodeNamed(core, nodeId).record;
  const [label = ""] = labels;
  labelNode(core.state, id, label);
  if (label !== before) recordAudit(core, caller, "node.update", id, JSON.stringify({ label }));
}

export async function replaceNodeToLabels(call: Call): Promise<Response> {
  const { nodeToLabels } = await readBody(call, newMapping);
  return change(call, (core, caller) => {
    for (const { nodeId, labels } of nodeToLabels) relabel(core, caller, nodeId, labels);
  });
}

export function replaceLabelsOfNode(call: Call): Promise<Response> {
  return change(call, (core, caller) => relabel(core, caller, call.params.node, queryList(call, "labels")));
}
