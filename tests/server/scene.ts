/** Short ways to put a server in a state, by speaking the protocol as agents and masters do. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { containerTokens } from "../../protocol/container_token.ts";
import { encodePieces } from "../../protocol/log_frames.ts";
import { AGENT_PROTOCOL as protocol } from "../../protocol/version.ts";

export const LAUNCH = { command: ["true"] };
export const CAPACITY = "yarn.scheduler.capacity";

export function refused(promise, code, message = /./) {
  return assert.rejects(promise, (error) => {
    assert.equal(error.code, code, error.message);
    assert.match(error.message, message);
    return true;
  });
}

/** Looks again after each turn of the event loop. */
export async function until(condition) {
  for (const giveUpAt = Date.now() + 20_000; !await condition();) {
    assert.ok(Date.now() < giveUpAt, `Never true: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
}

export const parked = (server, count) => until(() => server.store.status().parked === count);

export async function joinNode(server, node, { joinToken, ...facts } = {}) {
  const { token } = await server.call("enrol", { token: joinToken, body: { node, key: crypto.randomUUID() } });
  const params = { node };
  const body = { protocol, memoryMb: 16384, vcores: 16, session: "first", known: [], ...facts };
  const { cluster, incarnation } = await server.call("registerNode", { token, params, body });
  const session = { protocol, cluster, incarnation };
  const sync = (news = {}, via = server) => via.call("sync", { token, params, body: { ...session, ...news } });
  return {
    token,
    params,
    session,
    sync,
    /** Starts all that it has been told to, and returns those containers with their tokens. */
    async start() {
      const containers = (await sync({ waitMs: 5000 })).launch.flatMap((order) => order.containers);
      await sync({ started: containers.map(({ serial }) => serial) });
      return containers.map((container) => ({ ...container, token: containerTokens(token)(container.serial) }));
    },
    end: ({ serial }, exitCode = 0) => sync({ ended: [{ serial, cause: "exited", exitCode }] }),
    print: ({ serial }, offset, text, stream = "stdout") =>
      server.call("uploadLogs", {
        token,
        params,
        body: encodePieces([{ serial, stream, offset, bytes: Buffer.from(text) }]),
      }),
  };
}

export async function submit(server, { token, ...body } = {}) {
  const kind = body.master || body.unmanaged ? {} : { asks: [{ launch: LAUNCH }] };
  const { id } = await server.call("submit", { token, body: { ...kind, ...body } });
  return { application: id };
}

export async function registerMaster(server, params, token) {
  const { attempt } = await server.call("registerMaster", { token, params, body: { session: "master" } });
  const session = { attempt, session: "master" };
  const heartbeat = (news = {}) => server.call("heartbeat", { token, params, body: { ...session, ...news } });
  return { session, heartbeat };
}

export const acksOf = ({ news }) => news.map(({ serial, revision }) => [serial, revision]);

export const snapshotOf = (server) => server.store.read((engine) => JSON.stringify(engine.entries()));
