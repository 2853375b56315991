import { Buffer } from "node:buffer";
import { getOrCreate } from "../../../engine/collections/lists.ts";
import type { Core } from "../../../engine/core.ts";
import { formatContainerId } from "../../../engine/ids.ts";
import type { LogPage, LogQuery } from "../../../protocol/files.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import { namedApplication } from "../../auth/access.ts";
import { containerNumbers, notFound } from "../../auth/ids.ts";
import type { Call } from "../../http/route.ts";
import type { LogPiece } from "../../store/mod.ts";
import type { NativeHandlers } from "./handler.ts";

/** Kept with each piece, since a log outlives its container's record. */
type Origin = readonly [attempt: number, ask: string, index: number];

interface Source {
  readonly cluster: number;
  readonly app: number;
  readonly serial: number | undefined;
  /** An agent uploads a container's output before it reports the end, so from here on nothing is added. */
  readonly ended: boolean;
}

/** The container that a query names, which must be one of the application's. */
export function serialIn(core: Core, app: number, container: string | undefined): number | undefined {
  if (container === undefined) return undefined;
  const numbers = containerNumbers(core, container);
  if (numbers.app !== app) throw notFound("container", container);
  return numbers.serial;
}

function sourceOf(core: Core, call: Call, query: LogQuery): Source {
  const app = namedApplication(core, call.params).id;
  const serial = serialIn(core, app, query.container);
  const live = core.state.applications.get(app);
  const ended = serial === undefined
    ? !live || (live.over && live.containers.length === 0)
    : !core.state.containers.get(serial)?.live;
  return { cluster: core.state.clusterId, app, serial, ended };
}

async function readPage(call: Call, query: LogQuery, cursor: number): Promise<{ source: Source; page: LogPage }> {
  const source = await call.read((core) => sourceOf(core, call, query));
  const { cluster, app, serial, ended } = source;
  const stretch = await call.services.store.logs.read(app, cursor, { container: serial, stream: query.stream });
  const chunks = call.charged(() =>
    stretch.pieces.map(({ container: id, stream, offset, bytes, meta }) => {
      const [attempt, ask, index] = meta as Origin;
      const data = Buffer.from(bytes).toString("base64");
      return { container: formatContainerId(cluster, { app, attempt, id }), ask, index, stream, offset, data };
    })
  );
  const { more } = stretch;
  return { source, page: { chunks, cursor: String(stretch.cursor), more, complete: ended && !more } };
}

/** Waits until there is more output, or can be none. */
async function waitForNews(call: Call, query: LogQuery, { app, serial }: Source, cursor: number): Promise<void> {
  const done = new AbortController();
  const signal = AbortSignal.any([done.signal, call.request.signal]);
  const waitMs = Math.min(query.waitMs!, LIMITS.waitMs);
  try {
    await Promise.race([
      call.services.store.logs.read(app, cursor, { container: serial, stream: query.stream, waitMs, signal }),
      call.poll({
        topics: [serial === undefined ? { application: app } : { container: serial }],
        view: (core) => sourceOf(core, call, query).ended || undefined,
        waitMs,
        signal,
      }),
    ]);
  } finally {
    done.abort();
  }
}

export const logHandlers: Pick<NativeHandlers, "readLogs" | "uploadLogs"> = {
  async readLogs(call, { query }) {
    const { source, page } = await readPage(call, query, Number(query.cursor ?? 0));
    if (page.chunks.length > 0 || page.more || page.complete || !query.waitMs) return page;
    await waitForNews(call, query, source, Number(page.cursor));
    return (await readPage(call, query, Number(page.cursor))).page;
  },

  async uploadLogs(call, { body: { chunks } }) {
    const serials = new Set(chunks.map(({ serial }) => serial));
    const open = await call.read(({ state }) => {
      const found = new Map<number, { app: number; meta: Origin }>();
      for (const serial of serials) {
        const container = state.containers.get(serial);
        if (!container?.live || container.record.node !== call.params.node) continue;
        const { app, attempt, index } = container.record;
        found.set(serial, { app, meta: [attempt, container.ask.record.name, index] });
      }
      return found;
    });
    const byApplication = new Map<number, LogPiece[]>();
    for (const { serial, stream, offset, data } of chunks) {
      const owner = open.get(serial);
      if (!owner) continue;
      const piece = { container: serial, stream, offset, bytes: Buffer.from(data, "base64"), meta: owner.meta };
      getOrCreate(byApplication, owner.app, () => []).push(piece);
    }
    await Promise.all(Array.from(byApplication, ([app, pieces]) => call.services.store.logs.append(app, pieces)));
    return { closed: [...serials].filter((serial) => !open.has(serial)) };
  },
};
