/** A real server in this process, with nodes whose processes exist only as far as a test says. */
import { encodePieces } from "../../protocol/log_frames.ts";
import { AGENT_PROTOCOL as protocol } from "../../protocol/version.ts";
import { ApplicationMaster, Client } from "../../sdk/mod.ts";
import { Transport } from "../../sdk/transport.ts";
import { until } from "../../harness/child.ts";
import { startTestServer } from "../support/server.ts";

export { until };

export async function addNode(connection, id, settings = {}) {
  const transport = new Transport(connection);
  const body = { protocol, memoryMb: 16384, vcores: 64, session: id, known: [], ...settings };
  const { cluster, incarnation } = await transport.call("registerNode", { id, body });
  const sync = (news = {}) => transport.call("sync", { id, body: { protocol, cluster, incarnation, ...news } });
  const serialOf = (container) => Number(container.id.split("_").at(-1));
  return {
    sync,
    /** Waits for orders to launch `count` containers, says that they have started, and gives them. */
    async start(count = 1) {
      const started = await until(`${count} launches`, async () => {
        const found = (await sync()).launch.flatMap((order) => order.containers.map((one) => ({ ...order, ...one })));
        return found.length >= count && found;
      });
      await sync({ started: started.map(serialOf) });
      return started;
    },
    end: (containers, exitCode = 0, cause = "exited") =>
      sync({ ended: [containers].flat().map((container) => ({ serial: serialOf(container), exitCode, cause })) }),
    /** Waits for an order to stop, and carries it out. */
    async obeyStop() {
      const { serial, cause } = await until("a stop order", async () => (await sync()).stop[0]);
      await sync({ ended: [{ serial, cause, exitCode: 143 }] });
    },
    log: (container, stream, offset, bytes, gap = undefined) =>
      transport.call("uploadLogs", {
        id,
        body: encodePieces([{ serial: serialOf(container), stream, offset, bytes: Uint8Array.from(bytes), gap }]),
      }),
  };
}

/** `options` are the server's; `node` is the settings of its one node. */
export async function stage({ node: settings, ...options } = {}) {
  const server = await startTestServer(options);
  const connection = { url: server.url, token: server.adminToken };
  return {
    server,
    connection,
    client: new Client(connection),
    node: await addNode(connection, "n1", settings),
    master: (submission = {}, more = {}) => ApplicationMaster.submit(submission, { ...connection, ...more }),
    [Symbol.asyncDispose]: server.close,
  };
}

/** A `fetch` that notes each heartbeat's body, and lets `meddle` send it in its own way. */
export function tapped(meddle = (send) => send()) {
  const heartbeats = [];
  function tap(url, init) {
    const send = () => fetch(url, init);
    if (!url.endsWith("/heartbeat")) return send();
    heartbeats.push(JSON.parse(init.body));
    return meddle(send, heartbeats.at(-1));
  }
  return { fetch: tap, heartbeats };
}
