/**
 * Takes connections off a port. `Deno.serve` has no limit on connections or on the wait for a request, and stops for
 * good when descriptors run out. So connections are accepted here, and each is handed to the HTTP server behind it.
 */
import { variable } from "../../sdk/connection.ts";
import type { Clock } from "../../sdk/clock.ts";
import type { Log } from "../log.ts";
import { Connections } from "./connections.ts";
import { connectionServer, type ServeConnection } from "./serve_connection.ts";

export type Respond = (request: Request, address: string, completed: Promise<void>) => Response | Promise<Response>;

export interface AcceptorOptions {
  readonly hostname: string;
  readonly port: number;
  readonly clock: Clock;
  readonly log: Log;
  readonly respond: Respond;
}

export interface Acceptor {
  readonly port: number;
  /** Closes the port and drops every connection. */
  close(): Promise<void>;
}

/** All the agents connect at once after a restart. This is the most that Linux allows by default. */
const BACKLOG = 4096;
const MOST_CONNECTIONS = 50_000;
/** A quarter of the descriptors is kept for files and outgoing connections, within these bounds. */
const FEWEST_RESERVED = 96;
const MOST_RESERVED = 1024;
const WARN_EVERY_MS = 60_000;

/** Only Linux tells, and only a program with all permissions. Elsewhere the limit is found by meeting it. */
function descriptorLimit(): number {
  const path = "/proc/self/limits";
  if (Deno.permissions.querySync({ name: "read", path }).state !== "granted") return Infinity;
  try {
    return Number(/^Max open files +(\d+)/m.exec(Deno.readTextFileSync(path))?.[1] ?? Infinity);
  } catch {
    return Infinity;
  }
}

function mostConnections(descriptors: number): number {
  const reserved = Math.min(Math.max(descriptors / 4, FEWEST_RESERVED), MOST_RESERVED, descriptors * 0.75);
  return Math.min(Math.floor(descriptors - reserved), MOST_CONNECTIONS);
}

function serveDirectly({ hostname, port, respond }: AcceptorOptions): Acceptor {
  const dropAll = new AbortController();
  const options = { hostname, port, tcpBacklog: BACKLOG, signal: dropAll.signal, onListen: (): void => {} };
  const server = Deno.serve(options, (request, info) => respond(request, info.remoteAddr.hostname, info.completed));
  return {
    port: server.addr.port,
    async close(): Promise<void> {
      dropAll.abort();
      await server.finished;
    },
  };
}

class BoundedAcceptor implements Acceptor {
  readonly port: number;
  readonly #options: AcceptorOptions;
  readonly #serveConnection: ServeConnection;
  readonly #listener: Deno.TcpListener;
  readonly #connections: Connections;
  readonly #serving = new Set<Promise<void>>();
  readonly #accepting: Promise<void>;
  #closed = false;
  #warnedAtMs = -Infinity;

  constructor(options: AcceptorOptions, serveConnection: ServeConnection) {
    this.#options = options;
    this.#serveConnection = serveConnection;
    this.#listener = Deno.listen({ hostname: options.hostname, port: options.port, tcpBacklog: BACKLOG });
    this.port = this.#listener.addr.port;
    this.#connections = new Connections(options.clock, mostConnections(descriptorLimit()));
    this.#accepting = this.#acceptAll();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#listener.close();
    this.#connections.closeAll();
    await Promise.all([this.#accepting, ...this.#serving]);
  }

  /** Those who come while there is no room wait in the kernel's backlog. */
  async #acceptAll(): Promise<void> {
    const connections = this.#connections;
    while (!this.#closed) {
      if (connections.full) {
        this.#warn(`${connections.size} are open. Raise the limit on open files if that is normal`);
        await connections.change();
        continue;
      }
      try {
        const socket = await this.#listener.accept();
        if (this.#closed) socket.close();
        else this.#serve(socket);
      } catch (error) {
        if (this.#closed) return;
        const { message } = error as Error;
        if (/too many open files/i.test(message)) connections.lower();
        this.#warn(message);
        await connections.change();
      }
    }
  }

  #serve(socket: Deno.TcpConn): void {
    const { respond, log } = this.#options;
    const address = socket.remoteAddr.hostname;
    const handler: Deno.ServeHandler = (request, { completed }) => {
      const end = (): void => connection.end(request);
      connection.begin(request);
      completed.then(end, end);
      return respond(request, address, completed);
    };
    const onError = (error: unknown): Response => {
      log({ level: "error", message: "A request failed", cause: error instanceof Error ? error.stack : String(error) });
      return new Response(null, { status: 500 });
    };
    const { finished, drop } = this.#serveConnection(socket, handler, onError);
    const connection = this.#connections.add(drop);
    const serving = finished.then(() => {
      this.#connections.remove(connection);
      this.#serving.delete(serving);
    });
    this.#serving.add(serving);
  }

  #warn(cause: string): void {
    const { clock, log } = this.#options;
    if (clock.nowMs() - this.#warnedAtMs < WARN_EVERY_MS) return;
    this.#warnedAtMs = clock.nowMs();
    log({ level: "warn", message: `Cannot take more connections for now: ${cause}` });
  }
}

export function accept(options: AcceptorOptions): Acceptor {
  // Deno Deploy sends its traffic only to `Deno.serve`, from a proxy of its own.
  const isHosted = variable("DENO_DEPLOYMENT_ID") !== undefined || variable("DENO_SERVE_ADDRESS") !== undefined;
  const serveConnection = isHosted ? undefined : connectionServer();
  return serveConnection ? new BoundedAcceptor(options, serveConnection) : serveDirectly(options);
}
