/** A segment of an application's output is one value: a line of JSON that lists its pieces, then their bytes. */
import { Buffer } from "node:buffer";
import { frame, PAYLOAD_BYTES, unframe } from "./format.ts";
import type { Item } from "./kv.ts";

/** A piece of one container's output. */
export interface LogPiece {
  /** The container's id. */
  readonly container: number;
  /** Which output. */
  readonly stream: "stdout" | "stderr";
  /** Where it starts in that stream. */
  readonly offset: number;
  /** The output. */
  readonly bytes: Uint8Array;
  /** A little JSON that is kept with it. */
  readonly meta?: unknown;
}

type Label = readonly [container: number, stream: LogPiece["stream"], offset: number, length: number, meta?: unknown];

const NEWLINE = 10;

function labelOf({ container, stream, offset, bytes, meta }: LogPiece): Label {
  const label = [container, stream, offset, bytes.length] as const;
  return meta === undefined ? label : [...label, meta];
}

/** Packs pieces, in order, into segments that each fit in a value, cutting a piece where it must. */
export function inSegments(pieces: readonly LogPiece[]): LogPiece[][] {
  const segments: LogPiece[][] = [];
  let roomBytes = 0;
  for (const piece of pieces) {
    // The margin is for brackets, a comma, and digits that a later offset adds.
    const labelBytes = Buffer.byteLength(JSON.stringify(labelOf(piece))) + 8;
    if (labelBytes > PAYLOAD_BYTES / 2) throw new RangeError("Cannot store a log: its description is too long");
    for (let at = 0; at < piece.bytes.length;) {
      if (roomBytes <= labelBytes) {
        segments.push([]);
        roomBytes = PAYLOAD_BYTES;
      }
      const bytes = piece.bytes.subarray(at, at + roomBytes - labelBytes);
      segments.at(-1)!.push({ ...piece, offset: piece.offset + at, bytes });
      roomBytes -= labelBytes + bytes.length;
      at += bytes.length;
    }
  }
  return segments;
}

export function encodeSegment(pieces: readonly LogPiece[]): Uint8Array {
  const labels = Buffer.from(JSON.stringify(pieces.map(labelOf)) + "\n");
  return frame(Buffer.concat([labels, ...pieces.map((piece) => piece.bytes)]));
}

export function decodeSegment(item: Item): LogPiece[] {
  const payload = unframe(item);
  let at = payload.indexOf(NEWLINE) + 1;
  const labels: Label[] = JSON.parse(new TextDecoder().decode(payload.subarray(0, at)));
  return labels.map(([container, stream, offset, length, meta]) => {
    return { container, stream, offset, bytes: payload.subarray(at, at += length), meta };
  });
}
