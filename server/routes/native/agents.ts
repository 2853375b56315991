import { inDeclaredUnits } from "../../../engine/config.ts";
import {
  type ContainerEnd,
  formatApplicationId,
  formatContainerId,
  type HostedEngine,
  type InHand,
  isOwner,
  isPresent,
  KINDS,
  type LaunchGroup,
  type Mutable,
  type NodeGuarantees,
  type NodeRecord,
} from "../../../engine/host.ts";
import type {
  DeclaredGuarantees,
  EndedContainer,
  LaunchedContainer,
  LaunchOrder,
  NodeSession,
  RegisterNodeRequest,
  SyncRequest,
  SyncResponse,
} from "../../../protocol/agents.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import { nodeName } from "../../../protocol/schemas/parts.ts";
import { AGENT_PROTOCOL, VERSION } from "../../../protocol/version.ts";
import type { Caller } from "../../auth/caller.ts";
import { findNode } from "../../auth/ids.ts";
import { TOKENS } from "../../auth/tokens.ts";
import { FOLLOWED, followedAmong, noteDeferred } from "../../deferred_logs.ts";
import { Failure, quoted } from "../../http/failure.ts";
import type { Call } from "../../http/route.ts";
import { parse } from "../../http/validate.ts";
import { fileId } from "../../store/mod.ts";
import { checkpointName, type Run, taskRunOf } from "../../views/files.ts";
import { DONE, type NativeHandlers } from "./handler.ts";
import { gatherMs, HEARTBEAT_MS, longestWaitMs, nextSignInMs } from "./sync_timing.ts";

/** Distinct launches in one reply, each of which may be large. */
const LAUNCHES_PER_REPLY = 100;
const ORDER_LIMITS = { containers: LIMITS.itemsPerReply, launchGroups: LAUNCHES_PER_REPLY };

/** What the administrator chose for the node's token outranks what the agent says. */
function vouchedFor(
  engine: HostedEngine,
  caller: Caller,
  id: string,
  request: RegisterNodeRequest,
): RegisterNodeRequest {
  const token = caller.kind === "node" ? engine.table(TOKENS).get(caller.tokenId!) : undefined;
  if (token?.label === undefined) return { ...request, attributes: { ...request.attributes, ...token?.attributes } };
  const label = engine.nodes.get(id)?.label ?? token.label;
  if (request.label !== undefined && request.label !== label && request.label !== token.label) {
    throw new Failure("forbidden", `Cannot take the label ${quoted(request.label)}: the join token did not grant it`);
  }
  return { ...request, label, attributes: { ...request.attributes, ...token.attributes } };
}

function guaranteesOf(engine: HostedEngine, call: Call, caller: Caller, declared: DeclaredGuarantees): NodeGuarantees {
  const voucher = caller.kind === "node" ? engine.table(TOKENS).get(caller.tokenId!)?.owner : caller.name;
  // Where anyone can claim an owner's name, keeping the other names off a node would protect nothing.
  const trustsAll = declared.trustsAll || (declared.isolation === "none" && call.services.auth === "simple");
  return { ...declared, owners: declared.owners ?? [voucher ?? "admin"], trustsAll };
}

/** The first release's agents name no protocol. Their containers run on, for the upgraded agent to adopt. */
function requireProtocol({ protocol = 1 }: { readonly protocol?: number }): void {
  if (protocol === AGENT_PROTOCOL) return;
  const cause = `it speaks protocol ${protocol}, and this server (Heddle ${VERSION}) speaks ${AGENT_PROTOCOL}`;
  const older = protocol < AGENT_PROTOCOL ? "agent" : "server";
  throw new Failure("invalid-request", `Cannot hear this agent: ${cause}; upgrade the ${older}`);
}

function requireCluster(engine: HostedEngine, { cluster }: NodeSession): void {
  if (cluster !== engine.clusterId) {
    throw new Failure("conflict", `Cannot hear a node of pool ${cluster}: this is pool ${engine.clusterId}`);
  }
}

function currentNode(
  engine: HostedEngine,
  id: string,
  caller: Pick<SyncRequest, "incarnation" | "session">,
): NodeRecord {
  const node = findNode(engine, id);
  if (node.incarnation === caller.incarnation) return node;
  // A late copy of this agent's own registration has brought a lost node back.
  if (node.session === caller.session) {
    throw new Failure("conflict", `Cannot hear ${quoted(id)}: it has been lost since it registered`);
  }
  throw new Failure("fenced", `Cannot hear this agent: another has registered as ${quoted(id)}`);
}

function launchedContainer(cluster: number, container: Run): LaunchedContainer {
  const { record, launch } = container;
  const { index, run } = taskRunOf(container);
  const launched = { serial: record.id, id: formatContainerId(cluster, record), index };
  if (run === 0) return launched;
  const checkpoint = launch?.checkpoint && fileId(record.app, checkpointName(container));
  return { ...launched, run, checkpoint };
}

function launchOrder(
  cluster: number,
  node: NodeRecord,
  { app, ask, hosts, port, launch, containers }: LaunchGroup,
): LaunchOrder {
  const { name, count, arraySize = count, master, size } = ask;
  return {
    application: formatApplicationId(cluster, app.id),
    attempt: containers[0].attempt,
    user: app.user,
    owner: isOwner(node.guarantees, app.user),
    unixAccount: app.unixAccount,
    ask: name,
    count: arraySize,
    master,
    size,
    hosts,
    port,
    launch,
    withOutputs: app.dependencies?.some(({ outputsIn }) => outputsIn !== undefined),
    containers: containers.map((record) => launchedContainer(cluster, { record, ask, launch })),
  };
}

function ordersFor(engine: HostedEngine, node: NodeRecord, inHand: InHand, request: SyncRequest): SyncResponse {
  const { launch, stop } = engine.nodes.orders(node.id, inHand, ORDER_LIMITS);
  const followed = followedAmong(engine, node.id, request.deferred);
  return {
    state: node.state,
    waitMs: longestWaitMs(engine, node),
    followed: followed.length > 0 ? followed : undefined,
    launch: launch.map((group) => launchOrder(engine.clusterId, node, group)),
    stop: stop.map(({ id, stop }) => ({ serial: id, cause: stop!.cause, diagnostics: stop!.diagnostics })),
  };
}

const NONE: ReadonlySet<number> = new Set();
const setOf = (serials?: readonly number[]): ReadonlySet<number> => serials?.length ? new Set(serials) : NONE;

const hasOrders = ({ launch, stop, followed }: SyncResponse): boolean => launch.length + stop.length > 0 || !!followed;

/** The node, if as far as this instance knows the sync is allowed and would only wait. */
function calmNode(
  engine: HostedEngine,
  call: Call,
  { incarnation }: SyncRequest,
  look: (engine: HostedEngine) => SyncResponse,
): NodeRecord | undefined {
  const node = engine.nodes.get(call.params.node);
  if (node?.incarnation !== incarnation || node.calledMs !== undefined || !isPresent(node.state)) return undefined;
  return call.isAllowed(engine) && !hasOrders(look(engine)) ? node : undefined;
}

/** Field by field, since a rest pattern takes as long as recording the end does. */
function endOf({ cause, exitCode, diagnostics = "", lostOutputs, peakMemoryMb, cpuMs }: EndedContainer): ContainerEnd {
  const end: Mutable<ContainerEnd> = { cause, exitCode, diagnostics };
  if (lostOutputs !== undefined) end.lostOutputs = lostOutputs;
  if (peakMemoryMb !== undefined) end.peakMemoryMb = peakMemoryMb;
  if (cpuMs !== undefined) end.cpuMs = cpuMs;
  return end;
}

function hear(engine: HostedEngine, id: string, request: SyncRequest): void {
  const { containers, nodes } = engine;
  requireCluster(engine, request);
  currentNode(engine, id, request);
  // Starts come first: a container that has run may be why its node is unhealthy.
  for (const serial of request.started ?? []) containers.reportStarted(id, serial);
  for (const serial of request.launching ?? []) containers.reportPreparing(id, serial);
  if (request.leaving) nodes.reportLeaving(id);
  nodes.heartbeat(id, request);
  noteDeferred(engine, id, request.deferred);
  for (const ended of request.ended ?? []) containers.reportEnded(id, ended.serial, endOf(ended));
}

function offeredBy({ config }: HostedEngine, { resources, quantities }: RegisterNodeRequest): Record<string, number> {
  return inDeclaredUnits({ ...resources, ...quantities }, config.resourceTypes, Math.floor);
}

export const agentHandlers: Pick<NativeHandlers, "registerNode" | "sync" | "shutdownNode"> = {
  registerNode(call, { body }) {
    requireProtocol(body);
    const id = parse(nodeName, call.params.node);
    return call.write((engine, caller) => {
      const guarantees = body.guarantees && guaranteesOf(engine, call, caller, body.guarantees);
      const { incarnation, disowned } = engine.nodes.register({
        ...vouchedFor(engine, caller, id, body),
        ...(body.quantities && { resources: offeredBy(engine, body) }),
        guarantees,
        id,
      });
      const waitMs = longestWaitMs(engine);
      const expiryMs = engine.config.nodeExpiryMs;
      return { protocol: AGENT_PROTOCOL, cluster: engine.clusterId, incarnation, disowned, expiryMs, waitMs };
    });
  },

  async sync(call, { body }) {
    requireProtocol(body);
    const { store, usageOf, syncPace } = call.services;
    const { absences } = store;
    const id = call.params.node;
    const inHand = { launching: setOf(body.launching), stopping: setOf(body.stopping) };
    const look = (engine: HostedEngine): SyncResponse => ordersFor(engine, currentNode(engine, id, body), inHand, body);
    const longestMs = store.peek((engine) => longestWaitMs(engine, engine.nodes.get(id))) ?? HEARTBEAT_MS;
    const waitMs = Math.min(body.waitMs ?? 0, longestMs);
    const calm = body.routine ? store.peek((engine) => calmNode(engine, call, body, look)) : undefined;
    let reply: SyncResponse | undefined;
    let node: NodeRecord | undefined;
    if (calm) absences.forget(id);
    await call.poll({
      key: `node ${id} ${body.incarnation}`,
      topics: [{ node: id }, { kind: KINDS.config }, ...body.deferred ? [{ kind: FOLLOWED }] : []],
      waitMs,
      gatherMs: calm && store.peek((engine) => gatherMs(engine, calm)),
      mostMs: (engine) => nextSignInMs(engine, node!),
      write(engine): void {
        // A poll that came before the node was called is no answer.
        if (!calm?.resting || engine.nodes.get(id)?.resting) hear(engine, id, body);
      },
      view(engine): true | undefined {
        const stateBefore = reply?.state;
        if (!reply) absences.forget(id);
        if (!reply && body.usage) usageOf.set(id, body.usage);
        reply = look(engine);
        node = engine.nodes.get(id)!;
        // The node may have been called or the expiry lowered since, here or by another instance.
        if (node.calledMs !== undefined || waitMs > reply.waitMs!) return true;
        return hasOrders(reply) || (stateBefore ?? reply.state) !== reply.state || undefined;
      },
    });
    if (node!.resting) absences.expect(id, call.request.signal.aborted);
    const pauseMs = syncPace.book(Math.min(HEARTBEAT_MS, longestMs));
    return { ...reply!, logWaitMs: store.limits.logWaitMs, pauseMs };
  },

  shutdownNode: (call, { body }) =>
    call.write((engine) => {
      requireCluster(engine, body);
      engine.nodes.shutDown(currentNode(engine, call.params.node, body).id);
      return DONE;
    }),
};
