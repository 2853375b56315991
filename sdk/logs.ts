import type { LogStream } from "../protocol/files.ts";
import type { CallOptions } from "./connection.ts";
import { POLL_MS, type Transport } from "./transport.ts";

/** Which of an application's logs to read. */
export interface LogOptions extends CallOptions {
  /** Waits for more, until the application, or the one container, has ended. */
  readonly follow?: boolean;
  /** Only this container's. */
  readonly container?: string;
  /** Only this stream. */
  readonly stream?: LogStream;
}

/** A piece of one container's output. It may end in the middle of a line or a character. */
export interface LogPiece {
  /** The container's id. */
  readonly container: string;
  /** The id of the container's ask. */
  readonly ask: string;
  /** The container's place in the ask, from 0. */
  readonly index: number;
  /** Which output. */
  readonly stream: LogStream;
  /** Where it starts in that stream, in bytes. */
  readonly offset: number;
  /** The bytes. */
  readonly data: Uint8Array;
}

function fromBase64(text: string): Uint8Array {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

export async function* readLogs(
  transport: Transport,
  id: string,
  { follow, container, stream, signal }: LogOptions,
): AsyncGenerator<LogPiece> {
  const waitMs = follow ? POLL_MS : undefined;
  let cursor: string | undefined;
  while (true) {
    const page = await transport.call("readLogs", { id, query: { cursor, container, stream, waitMs }, signal });
    for (const chunk of page.chunks) yield { ...chunk, data: fromBase64(chunk.data) };
    if (!page.more && (page.complete || !follow)) return;
    cursor = page.cursor;
  }
}
