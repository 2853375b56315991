/** Every stored value is a frame: format (1 byte), flags (1), CRC-32 of those two and the payload (4), payload. */
import { Buffer } from "node:buffer";
import { crc32, deflateRawSync, inflateRawSync } from "node:zlib";
import { NewerFormat, StoreDamaged, unlessDamaged } from "../errors.ts";
import type { Item } from "./kv.ts";

export const FORMAT = 3;
const HEADER_BYTES = 6;
/** With its header, a frame stays under KV's 64 KiB. */
export const PAYLOAD_BYTES = 65_000;
const DEFLATED = 1;
/** The document goes on in the next frame. */
const CONTINUED = 2;
/** Below this, a commit with its keys and the head fits in the one KiB that KV charges for anyway. */
const DEFLATE_FROM_BYTES = 850;
const USUAL_RATIO = 16;
const MIN_CHUNK_BYTES = 16_384;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

function checksum(value: Uint8Array): number {
  return crc32(value.subarray(HEADER_BYTES), (value[0] << 8) | value[1]);
}

export function frame(payload: Uint8Array, flags = 0): Uint8Array {
  const value = new Uint8Array(HEADER_BYTES + payload.length);
  value[0] = FORMAT;
  value[1] = flags;
  value.set(payload, HEADER_BYTES);
  new DataView(value.buffer).setUint32(2, checksum(value));
  return value;
}

export function unframe({ key, value }: Item): Uint8Array {
  const intact = value instanceof Uint8Array && value.length >= HEADER_BYTES &&
    new DataView(value.buffer, value.byteOffset).getUint32(2) === checksum(value);
  if (!intact) throw new StoreDamaged(`Cannot read ${key.join("/")} in the store: its checksum is wrong`);
  if (value[0] > FORMAT) {
    throw new NewerFormat(
      `Cannot read ${key.join("/")} in the store: it has format ${value[0]}, and this release reads up to ${FORMAT}; ` +
        "upgrade Heddle",
    );
  }
  return value.subarray(HEADER_BYTES);
}

/** Turns JSON text of any length into frames. */
export function encodeDocument(json: string): Uint8Array[] {
  const plain = encoder.encode(json);
  if (plain.length < DEFLATE_FROM_BYTES) return [frame(plain)];
  const bytes = deflateRawSync(plain, { level: 1 });
  const frames: Uint8Array[] = [];
  for (let start = 0; start < bytes.length; start += PAYLOAD_BYTES) {
    const end = start + PAYLOAD_BYTES;
    frames.push(frame(bytes.subarray(start, end), end < bytes.length ? DEFLATED | CONTINUED : DEFLATED));
  }
  return frames;
}

export function isContinued(item: Item): boolean {
  return (item.value[1] & CONTINUED) !== 0;
}

export function isCompressed(item: Item): boolean {
  return (item.value[1] & DEFLATED) !== 0;
}

/** Room for the usual result spares the joining of many small pieces. */
function inflate(bytes: Uint8Array): Uint8Array {
  return inflateRawSync(bytes, { chunkSize: Math.max(MIN_CHUNK_BYTES, USUAL_RATIO * bytes.length) });
}

export function decodeDocument<T>(items: readonly Item[]): T {
  const payloads = items.map(unframe);
  const bytes = payloads.length === 1 ? payloads[0] : Buffer.concat(payloads);
  try {
    return JSON.parse(decoder.decode(items[0].value[1] & DEFLATED ? inflate(bytes) : bytes));
  } catch (cause) {
    throw new StoreDamaged(`Cannot read ${items[0].key.join("/")} in the store: it is incomplete`, { cause });
  }
}

/** For a value that is known to be small. */
export function encode(value: object): Uint8Array {
  const frames = encodeDocument(JSON.stringify(value));
  if (frames.length > 1) throw new RangeError("Cannot store a value: it does not fit in one frame");
  return frames[0];
}

export function decode<T>(item: Item): T {
  return decodeDocument<T>([item]);
}

export function decodeIfIntact<T>(item: Item): T | undefined {
  return unlessDamaged(() => decode<T>(item));
}
