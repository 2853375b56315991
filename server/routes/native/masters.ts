import { reportTask } from "../../../engine/commands/containers.ts";
import {
  acknowledge,
  finishMaster,
  hearMaster,
  launchContainer,
  registerMaster,
  releaseContainer,
  updateAsks,
} from "../../../engine/commands/masters.ts";
import type { Core } from "../../../engine/core/core.ts";
import { Refusal } from "../../../engine/values/errors.ts";
import { formatContainerId, parseApplicationId } from "../../../engine/values/ids.ts";
import type { Application, Container } from "../../../engine/state/entities/entities.ts";
import { headroom } from "../../../engine/reports/queue_report.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import type { ContainerNews, HeartbeatRequest, HeartbeatResponse, RefusedPart } from "../../../protocol/masters.ts";
import type { Caller } from "../../auth/caller.ts";
import { findApplication, findContainer } from "../../auth/ids.ts";
import { Failure } from "../../http/failure.ts";
import { RECORD_BYTES, requireRoom } from "../../stored_bytes.ts";
import { DONE, type NativeHandlers } from "./handler.ts";

/** Task reports and diagnostics in one reply, in characters. */
const TEXT_PER_REPLY = 2 ** 20;

const longestWaitMs = ({ state }: Core): number => state.config.masterExpiryMs / 3;

/** The application, unless the caller speaks for an attempt that is no longer its current one. */
function applicationOf(core: Core, caller: Caller, id: string, attempt = caller.attempt): Application {
  const app = findApplication(core, id);
  const stale = [attempt, caller.attempt].find((number) => number !== undefined && number !== app.record.attempt);
  if (stale === undefined) return app;
  throw new Failure("fenced", `Cannot hear attempt ${stale} of ${id}: the current one is ${app.record.attempt}`);
}

function newsOf({ state }: Core, { record, ask, app, node }: Container): ContainerNews {
  const { id: serial, revision, index, report, preemption, end } = record;
  return {
    serial,
    revision,
    id: formatContainerId(state.clusterId, record),
    ask: ask.record.name,
    fromAttempt: record.attempt === app.record.attempt ? undefined : record.attempt,
    index,
    node: record.node,
    host: node.record.host === record.node ? undefined : node.record.host,
    size: ask.record.size,
    state: record.state,
    launched: (record.launch ?? ask.record.launch) && true,
    report,
    preemptInMs: preemption && !end ? Math.max(0, preemption.killAtMs - state.nowMs) : undefined,
    end,
  };
}

function pendingNews(core: Core, app: Application): ContainerNews[] {
  const news: ContainerNews[] = [];
  let text = 0;
  for (const container of app.news) {
    const item = newsOf(core, container);
    text += (item.report?.message.length ?? 0) + (item.end?.diagnostics.length ?? 0);
    if (news.push(item) >= LIMITS.itemsPerReply || text >= TEXT_PER_REPLY) break;
  }
  return news;
}

/** Carries out a heartbeat. A part that is refused does not hold up the others. */
function hear(core: Core, app: Application, request: HeartbeatRequest): RefusedPart[] {
  const { state } = core;
  const { id } = app.record;
  const refused: RefusedPart[] = [];
  const attempt = (part: Pick<RefusedPart, "ask" | "serial">, command: () => void): void => {
    try {
      core.atomically(command);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused.push({ ...part, code: error.code, message: error.message });
    }
  };
  hearMaster(state, id, request.attempt, request.session, { progress: request.progress, blacklist: request.blacklist });
  if (request.acks) acknowledge(state, id, request.acks.map(([container, revision]) => ({ container, revision })));
  for (const ask of request.asks ?? []) attempt({ ask: ask.id }, () => updateAsks(state, id, [ask]));
  for (const { serials, launch } of request.launches ?? []) {
    for (const serial of serials) attempt({ serial }, () => launchContainer(state, id, serial, launch));
  }
  for (const serial of request.releases ?? []) attempt({ serial }, () => releaseContainer(state, id, serial));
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
    call.write((core, caller) => {
      const { state } = core;
      const app = applicationOf(core, caller, call.params.application);
      const { id, attempt } = app.record;
      registerMaster(state, id, attempt, body);
      const kept = app.containers.filter(({ record, ask }) =>
        record.attempt < attempt && !ask.record.master && record.state !== "STOPPING"
      );
      return {
        attempt,
        queue: app.record.queue,
        maximumAllocation: state.toSize(app.queue.config.maximumAllocation),
        expiryMs: state.config.masterExpiryMs,
        kept: kept.map((container) => newsOf(core, container)),
      };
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
      topics: [{ application: id }, { kind: "config" }],
      waitMs,
      write(core, caller): void {
        const app = applicationOf(core, caller, application, body.attempt);
        requireRoom(core, app.record.user, moreBytes);
        refused = hear(core, app, body);
      },
      view(core, caller): true | undefined {
        const app = applicationOf(core, caller, application, body.attempt);
        const news = pendingNews(core, app);
        if (!reply || news.length > 0) {
          reply = { news, headroom: headroom(core, app), refused: refused.length > 0 ? refused : undefined };
        }
        // The expiry may have been lowered since, here or by another instance.
        if (waitMs > longestWaitMs(core)) return true;
        // Once the application has ended the next heartbeat is refused, which tells the master.
        return news.length > 0 || refused.length > 0 || app.over || undefined;
      },
    });
    return reply!;
  },

  finishMaster: (call, { body: { attempt, session, finalStatus, diagnostics = "" } }) =>
    call.write((core, caller) => {
      const { id } = applicationOf(core, caller, call.params.application, attempt).record;
      finishMaster(core.state, id, attempt, session, finalStatus, diagnostics);
      return DONE;
    }),

  reportTask: (call, { body }) =>
    call.write((core) => {
      reportTask(core.state, findContainer(core, call.params.container).record.id, body);
      return DONE;
    }),
};
