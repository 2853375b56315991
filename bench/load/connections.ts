/**
 * Just enough of an HTTP/1.1 client for a Heddle server. The load shares its cores with the server that it measures,
 * and `fetch` costs more for each call than that server does.
 */
import { Buffer } from "node:buffer";

export interface Outgoing {
  readonly method: string;
  readonly path: string;
  readonly token: string;
  readonly body: string;
}

export interface Reply {
  readonly status: number;
  readonly text: string;
}

export type Send = (request: Outgoing) => Promise<Reply>;

const BUFFER_BYTES = 8192;
/** Well before the server closes a connection that is not used. */
const IDLE_MS = 10_000;

class Connection {
  usedAtMs = 0;
  readonly socket: Deno.TcpConn;
  #buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  #filled = 0;

  constructor(socket: Deno.TcpConn) {
    this.socket = socket;
    socket.setNoDelay(true);
  }

  async exchange(request: Uint8Array): Promise<Reply> {
    for (let sent = 0; sent < request.length;) sent += await this.socket.write(request.subarray(sent));
    this.#filled = 0;
    const bodyAt = await this.#readPast("\r\n\r\n", 0);
    const head = this.#buffer.toString("latin1", 0, bodyAt);
    const status = Number(head.slice(9, 12));
    const length = /\r\ncontent-length: (\d+)/i.exec(head)?.[1];
    if (length === undefined) return { status, text: await this.#readChunks(bodyAt) };
    const end = bodyAt + Number(length);
    while (this.#filled < end) await this.#readMore();
    return { status, text: this.#buffer.toString("utf8", bodyAt, end) };
  }

  async #readChunks(from: number): Promise<string> {
    const chunks: Uint8Array[] = [];
    for (let sizeAt = from; chunks.at(-1)?.length !== 0;) {
      const start = await this.#readPast("\r\n", sizeAt);
      const end = start + parseInt(this.#buffer.toString("latin1", sizeAt, start), 16);
      sizeAt = end + 2;
      while (this.#filled < sizeAt) await this.#readMore();
      chunks.push(this.#buffer.subarray(start, end));
    }
    return Buffer.concat(chunks).toString();
  }

  /** Gives the place after the next `mark`. */
  async #readPast(mark: string, from: number): Promise<number> {
    for (;; await this.#readMore()) {
      const found = this.#buffer.toString("latin1", from, Math.min(this.#filled, from + BUFFER_BYTES)).indexOf(mark);
      if (found >= 0) return from + found + mark.length;
    }
  }

  async #readMore(): Promise<void> {
    if (this.#filled === this.#buffer.length) this.#buffer = Buffer.concat([this.#buffer], 4 * this.#filled);
    const count = await this.socket.read(this.#buffer.subarray(this.#filled));
    if (count === null) throw new Error("Cannot read a reply: the server has closed the connection");
    this.#filled += count;
  }
}

/** Each call takes a connection that is free, or opens one. */
export function connectionsTo(url: string): Send {
  const { host, hostname, port } = new URL(url);
  const free: Connection[] = [];
  return async ({ method, path, token, body }) => {
    while (free.length > 0 && performance.now() - free.at(-1)!.usedAtMs > IDLE_MS) free.pop()!.socket.close();
    const connection = free.pop() ?? new Connection(await Deno.connect({ hostname, port: Number(port) }));
    const head = `${method} ${path} HTTP/1.1\r\nhost: ${host}\r\nauthorization: Bearer ${token}\r\n` +
      `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n`;
    try {
      const reply = await connection.exchange(Buffer.from(head + body));
      connection.usedAtMs = performance.now();
      free.push(connection);
      return reply;
    } catch (error) {
      connection.socket.close();
      throw error;
    }
  };
}
