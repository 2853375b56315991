/**
 * One stream on the disk. Its relay fills the file `stdout` first, and then `stdout.1`, `stdout.2`, `stdout.3`,
 * `stdout.1` and so on, each of which begins with a line that gives its offset in the stream. The agent empties a
 * segment once the server has it, and the relay waits for that before it comes round again. The names are fixed, so the
 * container's user needs no right to make files, or links, where the agent reads.
 *
 * Release 0.1 wrote the whole stream to the first file, which reads as one long segment.
 */
import { ifMissing } from "../../archive/paths.ts";
import type { LogSpool, SpoolExtent } from "../../logic/runtime.ts";
import type { StreamEnd } from "./supervisor_status.ts";

/** The most that a segment holds. The relay leaves one only when it is more than half full. */
export const SEGMENT_BYTES = 1024 * 1024;
export const RING_SLOTS = 3;
export const RING = Array.from({ length: RING_SLOTS }, (_, index) => index + 1);

const HEADER_BYTES = 16;

interface Segment {
  readonly slot: number;
  readonly start: number;
  readonly headerBytes: number;
}

const FIRST: Segment = { slot: 0, start: 0, headerBytes: 0 };
const slotAfter = ({ slot }: Segment): number => slot % RING_SLOTS + 1;

export function sizeOf(path: string): number {
  try {
    return Deno.statSync(path).size;
  } catch (error) {
    return ifMissing(error) ?? 0;
  }
}

/** How many bytes were read. */
function readAt(path: string, position: number, into: Uint8Array): number {
  try {
    using file = Deno.openSync(path);
    file.seekSync(position, Deno.SeekMode.Start);
    return file.readSync(into) ?? 0;
  } catch (error) {
    return ifMissing(error) ?? 0;
  }
}

/** One container's part of a stream, from the offset `from`. `final` is the spool's extent once that part has ended. */
export function partOf(spool: LogSpool, from: number, final: () => SpoolExtent | undefined): LogSpool {
  return {
    extent(): SpoolExtent {
      const whole = final() ?? spool.extent();
      return { ...whole, start: Math.max(0, whole.start - from), end: Math.max(0, whole.end - from) };
    },
    read: (offset, maxBytes) => spool.read(from + offset, maxBytes),
    discardBefore: (offset) => spool.discardBefore(from + offset),
  };
}

export class FileSpool implements LogSpool {
  /** Whether a segment could not be emptied, so that the relay may wait for good. */
  stuck = false;
  readonly #path: string;
  readonly #streamEnd: () => StreamEnd | undefined;
  /** Oldest first. The newest is never emptied, so the next agent can tell where the stream stands. */
  readonly #segments: Segment[];
  #end = 0;
  #full = false;

  constructor(path: string, streamEnd: () => StreamEnd | undefined, adopted: boolean) {
    this.#path = path;
    this.#streamEnd = streamEnd;
    this.#segments = [adopted ? this.#oldest() : FIRST];
  }

  extent(): SpoolExtent {
    const ended = this.#streamEnd();
    const { start } = this.#segments[0];
    if (ended && "lengthBytes" in ended) return { start, end: ended.lengthBytes, full: false };
    try {
      this.#look();
    } catch {
      // What was seen last stands, and `read` gives the cause.
    }
    return { start, end: this.#end, full: this.#full && !ended, cut: ended?.cut };
  }

  read(offset: number, maxBytes: number): Uint8Array {
    this.#look();
    const bytes = new Uint8Array(Math.max(0, Math.min(maxBytes, this.#end - offset)));
    let filled = 0;
    for (const [index, { slot, start, headerBytes }] of this.#segments.entries()) {
      const from = offset + filled;
      const length = Math.min(bytes.length - filled, (this.#segments[index + 1]?.start ?? this.#end) - from);
      if (from < start || length <= 0) continue;
      filled += readAt(this.#pathOf(slot), headerBytes + from - start, bytes.subarray(filled, filled + length));
    }
    return bytes.subarray(0, filled);
  }

  discardBefore(offset: number): void {
    while (this.#segments.length > 1 && this.#segments[1].start <= offset) {
      try {
        Deno.truncateSync(this.#pathOf(this.#segments[0].slot));
        this.stuck = false;
      } catch (error) {
        this.stuck = !(error instanceof Deno.errors.NotFound);
        if (this.stuck) return;
      }
      this.#segments.shift();
    }
  }

  /** Follows the relay to the segment that it writes now. */
  #look(): void {
    for (;;) {
      const newest = this.#segments.at(-1)!;
      const size = Math.max(0, sizeOf(this.#pathOf(newest.slot)) - newest.headerBytes);
      const mayMoveOn = size > SEGMENT_BYTES / 2;
      this.#end = Math.max(this.#end, newest.start + size);
      this.#full = mayMoveOn && this.#segments.some(({ slot }) => slot === slotAfter(newest));
      const next = mayMoveOn && !this.#full ? this.#segmentIn(slotAfter(newest)) : undefined;
      if (!next || next.start <= newest.start) return;
      this.#segments.push(next);
    }
  }

  #oldest(): Segment {
    try {
      // The first file is looked at last: the relay may fill it and move on meanwhile.
      const [oldest = FIRST] = RING.flatMap((slot) => this.#segmentIn(slot) ?? []).sort((a, b) => a.start - b.start);
      return sizeOf(this.#path) > 0 ? FIRST : oldest;
    } catch {
      return FIRST;
    }
  }

  #segmentIn(slot: number): Segment | undefined {
    const bytes = new Uint8Array(HEADER_BYTES);
    readAt(this.#pathOf(slot), 0, bytes);
    const header = /^\d+\n/.exec(String.fromCharCode(...bytes))?.[0];
    return header ? { slot, start: Number(header), headerBytes: header.length } : undefined;
  }

  #pathOf(slot: number): string {
    return slot === 0 ? this.#path : `${this.#path}.${slot}`;
  }
}
