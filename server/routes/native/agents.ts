import { containerEnded, containerPreparing, containerStarted } from "../../../engine/commands/containers.ts";
import { hearNode, nodeLeaving, registerNode, shutdownNode } from "../../../engine/commands/nodes.ts";
import type { ClusterConfig } from "../../../engine/config/model/types.ts";
import type { Core } from "../../../engine/core/core.ts";
import { formatApplicationId, formatContainerId } from "../../../engine/values/ids.ts";
import type { Launch } from "../../../engine/values/inputs.ts";
import type { Ask, Container, Node } from "../../../engine/state/entities/entities.ts";
import type {
  LaunchedContainer,
  LaunchOrder,
  NodeSession,
  RegisterNodeRequest,
  StopOrder,
  SyncRequest,
  SyncResponse,
} from "../../../protocol/agents.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import { nodeName } from "../../../protocol/schemas/parts.ts";
import { AGENT_PROTOCOL, VERSION } from "../../../protocol/version.ts";
import type { Caller } from "../../auth/caller.ts";
import { findNode } from "../../auth/ids.ts";
import { tokens } from "../../auth/tokens.ts";
import { Failure, quoted } from "../../http/failure.ts";
import { parse } from "../../http/validate.ts";
import { DONE, type NativeHandlers } from "./handler.ts";

/** Hadoop's interval: the longest pause, and the longest wait where a node's sync is its turn to get containers. */
const HEARTBEAT_MS = 1000;
/** Distinct launches in one reply, each of which may be large. */
const LAUNCHES_PER_REPLY = 100;

/** A third of the expiry: "last seen" is written once it is a quarter old, so each full wait renews it. */
function longestWaitMs({ mode, nodeExpiryMs }: ClusterConfig): number {
  return Math.floor(Math.min(mode.kind === "heartbeat" ? HEARTBEAT_MS : LIMITS.waitMs, nodeExpiryMs / 3));
}

/** What the administrator chose for the node's token outranks what the agent says. */
function vouchedFor(core: Core, caller: Caller, id: string, request: RegisterNodeRequest): RegisterNodeRequest {
  const token = caller.kind === "node" ? tokens(core).get(caller.tokenId!) : undefined;
  if (token?.label === undefined) return { ...request, attributes: { ...request.attributes, ...token?.attributes } };
  const label = core.state.nodes.get(id)?.record.label ?? token.label;
  if (request.label !== undefined && request.label !== label && request.label !== token.label) {
    throw new Failure("forbidden", `Cannot take the label ${quoted(request.label)}: the join token did not grant it`);
  }
  return { ...request, label, attributes: { ...request.attributes, ...token.attributes } };
}

/** The first release's agents name no protocol. Their containers run on, for the upgraded agent to adopt. */
function requireProtocol({ protocol = 1 }: { readonly protocol?: number }): void {
  if (protocol === AGENT_PROTOCOL) return;
  const cause = `it speaks protocol ${protocol}, and this server (Heddle ${VERSION}) speaks ${AGENT_PROTOCOL}`;
  const older = protocol < AGENT_PROTOCOL ? "agent" : "server";
  throw new Failure("invalid-request", `Cannot hear this agent: ${cause}; upgrade the ${older}`);
}

function requireCluster(core: Core, { cluster }: NodeSession): void {
  if (cluster !== core.state.clusterId) {
    throw new Failure("conflict", `Cannot hear a node of pool ${cluster}: this is pool ${core.state.clusterId}`);
  }
}

function currentNode(core: Core, id: string, caller: Pick<SyncRequest, "incarnation" | "session">): Node {
  const node = findNode(core, id);
  if (node.record.incarnation === caller.incarnation) return node;
  // A late copy of this agent's own registration has brought a lost node back.
  if (node.record.session === caller.session) {
    throw new Failure("conflict", `Cannot hear ${quoted(id)}: it has been lost since it registered`);
  }
  throw new Failure("fenced", `Cannot hear this agent: another has registered as ${quoted(id)}`);
}

function launchOrder(
  cluster: number,
  { ask, app, record }: Container,
  launch: Launch,
): Omit<LaunchOrder, "containers"> {
  const { name, count, master, size } = ask.record;
  const application = formatApplicationId(cluster, record.app);
  const { user } = app.record;
  return { application, attempt: record.attempt, user, ask: name, count, master, size, hosts: ask.tally.hosts, launch };
}

function ordersFor(cluster: number, node: Node, inHand: Record<"launching" | "stopping", Set<number>>): SyncResponse {
  const launch: LaunchOrder[] = [];
  const stop: StopOrder[] = [];
  const groups = new Map<Ask, Map<Launch, LaunchedContainer[]>>();
  let orders = 0;
  for (const container of node.orders) {
    const { record, ask } = container;
    const serial = record.id;
    if (record.state === "STOPPING") {
      if (inHand.stopping.has(serial)) continue;
      stop.push({ serial, cause: record.stop!.cause, diagnostics: record.stop!.diagnostics });
    } else {
      if (inHand.launching.has(serial)) continue;
      const spec = container.launch!;
      let containers = groups.get(ask)?.get(spec);
      if (containers === undefined) {
        if (launch.length >= LAUNCHES_PER_REPLY) continue;
        groups.set(ask, (groups.get(ask) ?? new Map()).set(spec, containers = []));
        launch.push({ ...launchOrder(cluster, container, spec), containers });
      }
      containers.push({ serial, id: formatContainerId(cluster, record), index: record.index });
    }
    if (++orders >= LIMITS.itemsPerReply) break;
  }
  return { state: node.record.state, launch, stop };
}

function hear(core: Core, id: string, request: SyncRequest): void {
  const { state } = core;
  requireCluster(core, request);
  currentNode(core, id, request);
  // Starts come first: a container that has run may be why its node is unhealthy.
  for (const serial of request.started ?? []) containerStarted(state, id, serial);
  for (const serial of request.launching ?? []) containerPreparing(state, id, serial);
  if (request.leaving) nodeLeaving(state, id);
  hearNode(state, id, request.incarnation, request.healthReport ?? "", request.healthRevision);
  for (const { serial, diagnostics = "", ...end } of request.ended ?? []) {
    containerEnded(state, id, serial, { ...end, diagnostics });
  }
  core.heartbeat(id);
}

export const agentHandlers: Pick<NativeHandlers, "registerNode" | "sync" | "shutdownNode"> = {
  registerNode(call, { body }) {
    requireProtocol(body);
    const id = parse(nodeName, call.params.node);
    return call.write((core, caller) => {
      const { state } = core;
      const { incarnation, disowned } = registerNode(state, { ...vouchedFor(core, caller, id, body), id });
      const waitMs = longestWaitMs(state.config);
      const expiryMs = state.config.nodeExpiryMs;
      return { protocol: AGENT_PROTOCOL, cluster: state.clusterId, incarnation, disowned, expiryMs, waitMs };
    });
  },

  async sync(call, { body }) {
    requireProtocol(body);
    const { store, usageOf, syncPace } = call.services;
    const longestMs = store.peek(({ state }) => longestWaitMs(state.config)) ?? HEARTBEAT_MS;
    const id = call.params.node;
    const inHand = { launching: new Set(body.launching), stopping: new Set(body.stopping) };
    let reply: SyncResponse | undefined;
    const waitMs = Math.min(body.waitMs ?? 0, longestMs);
    await call.poll({
      key: `node ${id} ${body.incarnation}`,
      topics: [{ node: id }, { kind: "config" }],
      waitMs,
      write: (core) => hear(core, id, body),
      view(core): true | undefined {
        const stateBefore = reply?.state;
        if (!reply && body.usage) usageOf.set(id, body.usage);
        reply = ordersFor(core.state.clusterId, currentNode(core, id, body), inHand);
        // The expiry may have been lowered since, here or by another instance.
        if (waitMs > longestWaitMs(core.state.config)) return true;
        return reply.launch.length + reply.stop.length > 0 || (stateBefore ?? reply.state) !== reply.state || undefined;
      },
    });
    return { ...reply!, waitMs: longestMs, pauseMs: syncPace.book(Math.min(HEARTBEAT_MS, longestMs)) };
  },

  shutdownNode: (call, { body }) =>
    call.write((core) => {
      requireCluster(core, body);
      shutdownNode(core.state, currentNode(core, call.params.node, body).record.id);
      return DONE;
    }),
};
