import { encodePieces } from "../../protocol/log_frames.ts";
import type { LogStream, LogUpload } from "../../protocol/mod.ts";
import { Bell } from "./bell.ts";
import type { Host } from "./host.ts";
import type { ServerLink } from "./server_link.ts";

const STREAMS: readonly LogStream[] = ["stdout", "stderr"];
const PIECE_BYTES = 256 * 1024;
const HURRIED_BYTES = 1024 * 1024;
const BATCH_CHUNKS = 198;
/** Logs are looked at often while they grow, and less and less while they do not. */
const SHORTEST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 400;

interface Followed {
  readonly serial: number;
  readonly id: string;
  readonly shipped: Record<LogStream, number>;
  closed: boolean;
  hurried?: boolean;
  /** Set once the container has ended. */
  finish?: () => void;
}

/** Sends all containers' output to the server, one call at a time. */
export class LogShipper {
  readonly #followed = new Map<number, Followed>();
  readonly #host: Host;
  readonly #link: ServerLink;
  readonly #bell: Bell;
  #pauseMs = SHORTEST_PAUSE_MS;

  constructor(host: Host, link: ServerLink) {
    this.#host = host;
    this.#link = link;
    this.#bell = new Bell(link.runtime.clock);
  }

  /** After a restart the output is sent from its beginning again, and the server drops what it has. */
  follow(serial: number, id: string): void {
    this.#followed.set(serial, { serial, id, shipped: { stdout: 0, stderr: 0 }, closed: false });
    this.#pauseMs = SHORTEST_PAUSE_MS;
    this.#bell.ring();
  }

  /** Resolves once the rest is on the server. */
  finish(serial: number): Promise<void> {
    return new Promise((resolve) => {
      const followed = this.#followed.get(serial);
      if (!followed) return resolve();
      followed.finish = resolve;
      this.#bell.ring();
    });
  }

  /** Of a large backlog only the end is shipped, as someone waits for the container's room. */
  hurry(serial: number): void {
    const followed = this.#followed.get(serial);
    if (followed) followed.hurried = true;
  }

  drop(serial: number): void {
    this.#followed.get(serial)?.finish?.();
    this.#followed.delete(serial);
  }

  async run(signal: AbortSignal, warn: (message: string) => void): Promise<void> {
    signal.addEventListener("abort", () => this.#bell.ring());
    while (!signal.aborted) {
      const { chunks, full } = this.#gather();
      if (chunks.length > 0) {
        this.#pauseMs = SHORTEST_PAUSE_MS;
        const { closed } = await this.#link.call("uploadLogs", { body: encodePieces(chunks) }).catch((error) => {
          if (!signal.aborted) warn(`Cannot ship logs: ${error.message}`);
          return { closed: chunks.map((chunk) => chunk.serial) };
        });
        for (const serial of closed) if (this.#followed.has(serial)) this.#followed.get(serial)!.closed = true;
        if (signal.aborted || full || this.#followed.values().some((each) => each.finish)) continue;
      }
      await this.#bell.wait(this.#followed.size === 0 ? undefined : this.#pauseMs);
      this.#pauseMs = Math.min(this.#pauseMs * 1.25, LONGEST_PAUSE_MS);
    }
  }

  #gather(): { chunks: LogUpload[]; full: boolean } {
    const chunks: LogUpload[] = [];
    let bytes = 0;
    for (const followed of Array.from(this.#followed.values())) {
      const { serial } = followed;
      const before = chunks.length;
      for (const stream of followed.closed ? [] : STREAMS) {
        const { offset, piece } = this.#next(followed, stream);
        if (piece.length === 0) continue;
        chunks.push({ serial, stream, offset, bytes: piece });
        followed.shipped[stream] = offset + piece.length;
        bytes += piece.length;
      }
      if (chunks.length === before) {
        if (followed.finish) this.drop(serial);
        continue;
      }
      // It goes to the back, so that one talkative container cannot hold the others up.
      this.#followed.delete(serial);
      this.#followed.set(serial, followed);
      if (bytes >= PIECE_BYTES || chunks.length >= BATCH_CHUNKS) return { chunks, full: true };
    }
    return { chunks, full: false };
  }

  #next({ id, shipped, hurried, finish }: Followed, stream: LogStream): { offset: number; piece: Uint8Array } {
    let offset = shipped[stream];
    if (hurried && finish) offset = Math.max(offset, this.#host.logLength(id, stream) - HURRIED_BYTES);
    return { offset, piece: this.#host.readLog(id, stream, offset, PIECE_BYTES) };
  }
}
