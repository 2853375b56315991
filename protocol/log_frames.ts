/** Logs travel as a line of JSON that gives each piece's length, followed by the pieces' bytes. */
import type { LogUpload, UploadLogsHead } from "./agents.ts";

const NEWLINE = 10;

export function concat(pieces: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

export function joinFrame(head: object, pieces: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  return concat([new TextEncoder().encode(`${JSON.stringify(head)}\n`), ...pieces]);
}

/** The line of JSON, and a function that takes the next piece and throws a RangeError if it is not all there. */
export function splitFrame(frame: Uint8Array): { head: string; take: (length: number) => Uint8Array } {
  let at = frame.indexOf(NEWLINE) + 1;
  function take(length: number): Uint8Array {
    if (at + length > frame.length) throw new RangeError("the bytes end before their description does");
    at += length;
    return frame.subarray(at - length, at);
  }
  return { head: new TextDecoder().decode(frame.subarray(0, at)), take };
}

/** The body of `uploadLogs`. */
export function encodePieces(pieces: readonly LogUpload[]): Uint8Array {
  const head: UploadLogsHead = { pieces: pieces.map(({ bytes, ...piece }) => ({ ...piece, length: bytes.length })) };
  return joinFrame(head, pieces.map(({ bytes }) => bytes));
}
