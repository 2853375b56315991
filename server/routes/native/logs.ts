import { Buffer } from "node:buffer";
import { formatContainerId, type HostedEngine } from "../../../engine/host.ts";
import type { HeldLog, LogUpload } from "../../../protocol/agents.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import { concat, joinFrame, splitFrame } from "../../../protocol/log_frames.ts";
import type { LogQuery } from "../../../protocol/logs.ts";
import { uploadLogsHead } from "../../../protocol/schemas/agent_requests.ts";
import { namedApplication } from "../../auth/access.ts";
import { serialIn } from "../../auth/ids.ts";
import { DEFERRED, deferredOn, isDeferred, markFollowed, needsMark } from "../../deferred_logs.ts";
import { Failure } from "../../http/failure.ts";
import { parseJson } from "../../http/json.ts";
import type { Call } from "../../http/route.ts";
import { parse } from "../../http/validate.ts";
import { requireResults } from "../../results.ts";
import { type LogPage, type LogPiece, type Origin, StoreUnavailable } from "../../store/mod.ts";
import type { NativeHandlers } from "./handler.ts";

const GAP_LENGTH = 300;
/** How long a reader waits for a node that does not answer. */
const FETCH_MS = 3000;

interface Source {
  readonly cluster: number;
  readonly app: number;
  readonly serial: number | undefined;
  /** An agent uploads a container's output before it reports the end, so from here on nothing is added. */
  readonly ended: boolean;
}

interface Reading {
  readonly source: Source;
  readonly page: LogPage;
}

function sourceOf(engine: HostedEngine, call: Call, query: LogQuery): Source {
  const app = namedApplication(engine, call.params).id;
  requireResults(engine, app);
  const serial = serialIn(engine, app, query.container);
  const ended = serial === undefined
    ? !engine.applications.has(app) || engine.applications.isComplete(app)
    : !engine.containers.get(serial)?.live;
  return { cluster: engine.clusterId, app, serial, ended };
}

/** Has the nodes send the output that waits on them, and go on sending. Where nothing can be written, it waits on. */
async function fetchDeferred(call: Call, app: number): Promise<void> {
  await call.poll({
    write: (engine) => needsMark(engine, app) ? markFollowed(engine, app) : undefined,
    topics: [{ kind: DEFERRED }],
    view: (engine) => !isDeferred(engine, app) || undefined,
    waitMs: FETCH_MS,
  }).catch((error) => {
    if (!(error instanceof StoreUnavailable)) throw error;
  });
}

async function read(call: Call, query: LogQuery, cursor: number | undefined): Promise<Reading> {
  const { logs } = call.services.store;
  const { source, behind } = await call.read((engine) => {
    const source = sourceOf(engine, call, query);
    const { app, ended } = source;
    return { source, behind: !ended && (needsMark(engine, app) || (cursor === undefined && isDeferred(engine, app))) };
  });
  if (behind) await fetchDeferred(call, source.app);
  const filter = { container: source.serial, task: query.task, stream: query.stream };
  const page = cursor === undefined && query.tail !== undefined
    ? await logs.readLast(source.app, query.tail, filter)
    : await logs.read(source.app, cursor ?? 0, filter);
  // A log that was being deleted meanwhile must not seem to be whole.
  if (source.ended) await call.read((engine) => requireResults(engine, source.app));
  return { source, page };
}

/** Waits until there is more output, or can be none. */
async function waitForNews(call: Call, query: LogQuery, { source: { app, serial }, page }: Reading): Promise<void> {
  const done = new AbortController();
  const signal = AbortSignal.any([done.signal, call.request.signal]);
  const waitMs = Math.min(query.waitMs!, LIMITS.waitMs);
  try {
    await Promise.race([
      call.services.store.logs.waitForGrowth(app, page.cursor, waitMs, signal),
      call.poll({
        topics: [serial === undefined ? { application: app } : { container: serial }, { kind: DEFERRED }],
        view: (engine) => sourceOf(engine, call, query).ended || needsMark(engine, app) || undefined,
        waitMs,
        endedBy: { signal },
      }),
    ]);
  } finally {
    done.abort();
  }
}

function replyOf({ source: { cluster, app, ended }, page }: Reading, raw: boolean): Response {
  const { pieces, cursor, more, nearLimit, damaged } = page;
  const chunks = pieces.map(({ container: id, origin: [attempt, ask, index], stream, offset, gap, bytes }) => {
    const data = raw ? bytes.length : Buffer.from(bytes).toString("base64");
    return { container: formatContainerId(cluster, { app, attempt, id }), ask, index, stream, offset, gap, data };
  });
  const head = { chunks, cursor: String(cursor), more, complete: ended && !more, nearLimit, damaged };
  if (!raw) return Response.json(head);
  const headers = { "content-type": "application/octet-stream" };
  return new Response(joinFrame(head, pieces.map(({ bytes }) => bytes)), { headers });
}

function uploadedPieces(body: Uint8Array): LogUpload[] {
  const { head, take } = splitFrame(body);
  const { pieces } = parse(uploadLogsHead, parseJson(head));
  try {
    return pieces.map(({ length, gap, ...piece }) => ({
      ...piece,
      bytes: take(length),
      gap: gap?.slice(0, GAP_LENGTH),
    }));
  } catch (error) {
    throw new Failure("invalid-request", `Cannot read the logs: ${(error as Error).message}`);
  }
}

export const logHandlers: Pick<NativeHandlers, "readLogs" | "holdLogs" | "uploadLogs"> = {
  async readLogs(call, { query }) {
    const cursor = query.cursor === undefined ? undefined : Number(query.cursor);
    let reading = await read(call, query, cursor);
    const { pieces, more, damaged, nearLimit } = reading.page;
    // A follower that has passed over others' output moves its hold on before it waits.
    const mustAdvance = nearLimit && reading.page.cursor !== cursor;
    if (query.waitMs && pieces.length === 0 && !more && !damaged && !mustAdvance && !reading.source.ended) {
      await waitForNews(call, query, reading);
      reading = await read(call, query, reading.page.cursor);
    }
    return call.charged(() => replyOf(reading, query.raw ?? false));
  },

  async holdLogs(call, { body: { follower, cursor } }) {
    const { app, ended } = await call.read((engine) => sourceOf(engine, call, {}));
    if (!ended) await call.services.store.logs.hold(app, follower, cursor === undefined ? undefined : Number(cursor));
    return { complete: ended };
  },

  async uploadLogs(call) {
    const body = concat(await Array.fromAsync(call.chunks()));
    const uploaded = call.metered(() => uploadedPieces(body));
    const serials = new Set(uploaded.map(({ serial }) => serial));
    const open = await call.read((engine) => {
      const found = new Map<number, { app: number; user: string; origin: Origin; deferred: boolean }>();
      const deferred = new Set(deferredOn(engine, call.params.node));
      for (const serial of serials) {
        const container = engine.containers.get(serial);
        if (!container?.live || container.record.node !== call.params.node) continue;
        const { app, attempt, index } = container.record;
        const origin = [attempt, container.ask.name, index] as const;
        found.set(serial, { app, user: container.app.user, origin, deferred: deferred.has(app) });
      }
      return found;
    });
    const byApplication = new Map<number, { user: string; pieces: LogPiece[] }>();
    for (const { serial, ...piece } of uploaded) {
      if (!open.has(serial)) continue;
      const { app, user, origin, deferred } = open.get(serial)!;
      if (!byApplication.has(app)) byApplication.set(app, { user, pieces: [] });
      byApplication.get(app)!.pieces.push({ ...piece, container: serial, origin, deferred });
    }
    const { logs } = call.services.store;
    const refused = await Promise.all(
      Array.from(byApplication, ([app, { user, pieces }]) => logs.append(app, user, pieces)),
    );
    const held = refused.flatMap((causes) => Array.from(causes, ([serial, cause]): HeldLog => ({ serial, cause })));
    return { closed: [...serials].filter((serial) => !open.has(serial)), held };
  },
};
