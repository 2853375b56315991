import { addLabel, removeLabel } from "../../../engine/commands/labels.ts";
import {
  drainNode,
  labelNode,
  recommissionNode,
  removeNode,
  setNodeAttributes,
} from "../../../engine/commands/nodes.ts";
import type { Core } from "../../../engine/core/core.ts";
import { isPresent } from "../../../engine/records/states.ts";
import type { Node } from "../../../engine/state/entities/entities.ts";
import type { NodeInfo } from "../../../protocol/cluster.ts";
import { attributes as attributesSchema } from "../../../protocol/schemas/requests.ts";
import { maySeeInside } from "../../auth/access.ts";
import { recordAudit } from "../../auth/audit.ts";
import { findNode } from "../../auth/ids.ts";
import { nodeTokens, revokeNodeToken } from "../../auth/tokens.ts";
import type { Call } from "../../http/route.ts";
import { parse } from "../../http/validate.ts";
import { containerInfo } from "../../views/containers.ts";
import { DONE, type NativeHandlers } from "./handler.ts";

const compare = (a: string, b: string): number => a < b ? -1 : a > b ? 1 : 0;

function nodeInfo({ state: pool }: Core, call: Call, { record, used, containers }: Node): NodeInfo {
  const { id, host, rack, label, attributes, state, healthReport, size, changedAt, drainByMs } = record;
  const usage = isPresent(state) ? call.services.usageOf.get(id) : undefined;
  const held = { used: pool.toSize(used), usage, containers: containers.length };
  const drainDeadlineAt = drainByMs === undefined ? undefined : pool.wallMs + drainByMs - pool.nowMs;
  return { id, host, rack, label, attributes, state, healthReport, size, ...held, changedAt, drainDeadlineAt };
}

/** Runs a command on the node that the path names, audits it if it changed anything, and describes the result. */
function changeNode(
  call: Call,
  action: string,
  detail: string,
  command: (core: Core, node: Node) => void,
): Promise<NodeInfo> {
  return call.write((core, caller) => {
    const node = findNode(core, call.params.node);
    const before = node.record;
    command(core, node);
    const changed = findNode(core, before.id);
    if (changed.record !== before) recordAudit(core, caller, action, before.id, detail);
    return nodeInfo(core, call, changed);
  });
}

type Names =
  | "listNodes"
  | "getNode"
  | "listNodeContainers"
  | "updateNode"
  | "removeNode"
  | "drainNode"
  | "recommissionNode"
  | "listLabels"
  | "addLabel"
  | "removeLabel";

export const nodeHandlers: Pick<NativeHandlers, Names> = {
  listNodes: (call) =>
    call.read((core) => ({
      nodes: Array.from(core.state.nodes.values(), (node) => nodeInfo(core, call, node))
        .sort((a, b) => compare(a.id, b.id)),
    })),

  getNode: (call) => call.read((core) => nodeInfo(core, call, findNode(core, call.params.node))),

  listNodeContainers: (call) =>
    call.read((core, caller) => ({
      containers: findNode(core, call.params.node).containers.toSorted((a, b) => a.record.id - b.record.id).map((
        { record, ask, app },
      ) => containerInfo(core.state.clusterId, record, ask.record, maySeeInside(caller, app.record))),
    })),

  updateNode: (call, { body }) =>
    changeNode(call, "node.update", JSON.stringify(body), ({ state }, { record }) => {
      if (body.label !== undefined) labelNode(state, record.id, body.label);
      if (body.attributes === undefined) return;
      const merged = Object.entries({ ...record.attributes, ...body.attributes }).filter(([, value]) => value !== null);
      setNodeAttributes(state, record.id, parse(attributesSchema, Object.fromEntries(merged)));
    }),

  drainNode: (call, { body }) =>
    changeNode(call, "node.drain", "", ({ state }, { record }) => drainNode(state, record.id, body.timeoutMs)),

  recommissionNode: (call) =>
    changeNode(call, "node.recommission", "", ({ state }, { record }) => recommissionNode(state, record.id)),

  removeNode: (call) =>
    call.write((core, caller) => {
      const id = call.params.node;
      const enrolledOnly = nodeTokens(core).get(id) && !core.state.nodes.get(id);
      if (!enrolledOnly) removeNode(core.state, findNode(core, id).record.id);
      revokeNodeToken(core, id);
      recordAudit(core, caller, "node.remove", id);
      return DONE;
    }),

  listLabels: (call) =>
    call.read(({ state }) => {
      const nodes = Map.groupBy(state.nodes.values(), ({ record }) => record.label);
      const labels = Array.from(state.labels.values(), ({ name, exclusive }) => ({
        name,
        exclusive,
        nodes: nodes.get(name)?.length ?? 0,
        total: state.toSize(state.partition(name).total),
      }));
      return { labels: labels.sort((a, b) => compare(a.name, b.name)) };
    }),

  addLabel: (call, { body: { name, exclusive = true } }) =>
    call.write((core, caller) => {
      const existed = core.state.labels.get(name) !== undefined;
      addLabel(core.state, name, exclusive);
      if (!existed) recordAudit(core, caller, "label.add", name, exclusive ? "exclusive" : "shared");
      return DONE;
    }),

  removeLabel: (call) =>
    call.write((core, caller) => {
      const existed = core.state.labels.get(call.params.label) !== undefined;
      removeLabel(core.state, call.params.label);
      if (existed) recordAudit(core, caller, "label.remove", call.params.label);
      return DONE;
    }),
};
