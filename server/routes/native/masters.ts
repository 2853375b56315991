import {
  type ApplicationRecord,
  type ContainerView,
  formatContainerId,
  type HostedEngine,
  isOver,
  KINDS,
  parseApplicationId,
  Refusal,
} from "../../../engine/host.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import type { ContainerNews, HeartbeatRequest, HeartbeatResponse, RefusedPart } from "../../../protocol/masters.ts";
import type { Caller } from "../../auth/caller.ts";
import { findApplication, findContainer } from "../../auth/ids.ts";
import { Failure } from "../../http/failure.ts";
import { RECORD_BYTES, requireRoom } from "../../stored_bytes.ts";
import { DONE, type NativeHandlers } from "./handler.ts";

/** Task reports and diagnostics in one reply, in characters. */
const TEXT_PER_REPLY = 2 ** 20;

const longestWaitMs = ({ config }: HostedEngine): number => config.masterExpiryMs / 3;

/** The application, unless the caller speaks for an attempt that is no longer its current one. */
function applicationOf(engine: HostedEngine, caller: Caller, id: string, attempt = caller.attempt): ApplicationRecord {
  const app = findApplication(engine, id);
  const stale = [attempt, caller.attempt].find((number) => number !== undefined && number !== app.attempt);
  if (stale === undefined) return app;
  throw new Failure("fenced", `Cannot hear attempt ${stale} of ${id}: the current one is ${app.attempt}`);
}

function newsOf(engine: HostedEngine, { record, ask, app, node, launch }: ContainerView): ContainerNews {
  const { id: serial, revision, index, report, preemption, end } = record;
  return {
    serial,
    revision,
    id: formatContainerId(engine.clusterId, record),
    ask: ask.name,
    fromAttempt: record.attempt === app.attempt ? undefined : record.attempt,
    index,
    node: record.node,
    host: node.host === record.node ? undefined : node.host,
    size: ask.size,
    state: record.state,
    launched: launch && true,
    report,
    preemptInMs: preemption && !end ? Math.max(0, preemption.killAtMs - engine.nowMs) : undefined,
    end,
  };
}

function pendingNews(engine: HostedEngine, id: number): ContainerNews[] {
  const news: ContainerNews[] = [];
  let text = 0;
  for (const container of engine.masters.news(id, LIMITS.itemsPerReply)) {
    const item = newsOf(engine, container);
    news.push(item);
    text += (item.report?.message.length ?? 0) + (item.end?.diagnostics.length ?? 0);
    if (text >= TEXT_PER_REPLY) break;
  }
  return news;
}

/** Carries out a heartbeat. A part that is refused does not hold up the others. */
function hear(engine: HostedEngine, id: number, request: HeartbeatRequest): RefusedPart[] {
  const { masters } = engine;
  const refused: RefusedPart[] = [];
  const attempt = (part: Pick<RefusedPart, "ask" | "serial">, command: () => void): void => {
    try {
      engine.atomically(command);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused.push({ ...part, code: error.code, message: error.message });
    }
  };
  masters.heartbeat(id, request);
  if (request.acks) masters.acknowledge(id, request.acks.map(([container, revision]) => ({ container, revision })));
  for (const ask of request.asks ?? []) attempt({ ask: ask.id }, () => masters.updateAsks(id, [ask]));
  for (const { serials, launch } of request.launches ?? []) {
    for (const serial of serials) attempt({ serial }, () => masters.launch(id, serial, launch));
  }
  for (const serial of request.releases ?? []) attempt({ serial }, () => masters.release(id, serial));
  return refused;
}

/** What a heartbeat may add to the state. A launch goes into the record of every container that it is for. */
function addedBytes({ launches = [], asks = [], blacklist = [] }: HeartbeatRequest): number {
  let [containers, bytes] = [0, 0];
  for (const { serials, launch } of launches) {
    containers += serials.length;
    bytes += serials.length * JSON.stringify(launch).length;
  }
  if (containers > LIMITS.itemsPerCall || bytes > LIMITS.launchBytesPerCall) {
    const limit = `${LIMITS.itemsPerCall} containers and ${LIMITS.launchBytesPerCall} bytes a heartbeat`;
    throw new Failure("too-large", `Cannot take so many launches: the limit is ${limit}; put a shared one in the ask`);
  }
  for (const ask of asks) bytes += JSON.stringify(ask).length + RECORD_BYTES;
  return blacklist.reduce((sum, name) => sum + name.length + 3, bytes);
}

export const masterHandlers: Pick<NativeHandlers, "registerMaster" | "heartbeat" | "finishMaster" | "reportTask"> = {
  registerMaster: (call, { body }) =>
    call.write((engine, caller) => {
      const { id, attempt, queue } = applicationOf(engine, caller, call.params.application);
      const { maximumAllocation, kept } = engine.masters.register(id, { ...body, attempt });
      const expiryMs = engine.config.masterExpiryMs;
      return { attempt, queue, maximumAllocation, expiryMs, kept: kept.map((container) => newsOf(engine, container)) };
    }),

  async heartbeat(call, { body }) {
    const moreBytes = call.metered(() => addedBytes(body));
    const { application } = call.params;
    const id = parseApplicationId(application)?.app ?? 0;
    const waitMs = Math.min(body.waitMs ?? 0, call.services.store.peek(longestWaitMs) ?? 1000);
    let refused: RefusedPart[] = [];
    let reply: HeartbeatResponse | undefined;
    await call.poll({
      key: `master ${id} ${body.session}`,
      topics: [{ application: id }, { kind: KINDS.config }],
      waitMs,
      write(engine, caller): void {
        const app = applicationOf(engine, caller, application, body.attempt);
        requireRoom(engine, app.user, moreBytes);
        refused = hear(engine, app.id, body);
      },
      view(engine, caller): true | undefined {
        const app = applicationOf(engine, caller, application, body.attempt);
        const news = pendingNews(engine, app.id);
        if (!reply || news.length > 0) {
          reply = {
            news,
            headroom: engine.masters.headroom(app.id),
            refused: refused.length > 0 ? refused : undefined,
          };
        }
        // The expiry may have been lowered since, here or by another instance.
        if (waitMs > longestWaitMs(engine)) return true;
        // Once the application has ended the next heartbeat is refused, which tells the master.
        return news.length > 0 || refused.length > 0 || isOver(app.state) || undefined;
      },
    });
    return reply!;
  },

  finishMaster: (call, { body: { attempt, session, finalStatus, diagnostics = "" } }) =>
    call.write((engine, caller) => {
      const { id } = applicationOf(engine, caller, call.params.application, attempt);
      engine.masters.finish(id, { attempt, session }, finalStatus, diagnostics);
      return DONE;
    }),

  reportTask: (call, { body }) =>
    call.write((engine) => {
      engine.containers.reportProgress(findContainer(engine, call.params.container).record.id, body);
      return DONE;
    }),
};
