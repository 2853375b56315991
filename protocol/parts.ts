import { LIMITS } from "./limits.ts";
import { concat } from "./log_frames.ts";

export function partCount(sizeBytes: number): number {
  return Math.ceil(sizeBytes / LIMITS.partBytes);
}

/** Cuts bytes into the parts of a file: all but the last are full, and an empty file has none. */
export async function* inParts(
  source: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): AsyncGenerator<Uint8Array, void> {
  let pieces: Uint8Array[] = [];
  let roomBytes: number = LIMITS.partBytes;
  for await (let rest of source) {
    while (rest.length >= roomBytes) {
      yield concat([...pieces, rest.subarray(0, roomBytes)]);
      rest = rest.subarray(roomBytes);
      pieces = [];
      roomBytes = LIMITS.partBytes;
    }
    // Copied, since a source may fill the same buffer again.
    if (rest.length > 0) pieces.push(new Uint8Array(rest));
    roomBytes -= rest.length;
  }
  if (pieces.length > 0) yield concat(pieces);
}
