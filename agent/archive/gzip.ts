/** Gzip as a series of members, which the web's streams can neither write at a chosen level nor read. */
import { pipeline, Readable } from "node:stream";
import { promisify } from "node:util";
import { createGunzip, gzip } from "node:zlib";

const MEMBER_BYTES = 1024 * 1024;
const SAMPLE_BYTES = 16 * 1024;
/** What a sample must shrink to, for compression to be worth its time. */
const WORTHWHILE_RATIO = 0.8;
const CHUNK_BYTES = 256 * 1024;
const STORED = 0;
const FASTEST = 1;

const gzipped = promisify(gzip);

/** Weights, images and archives do not shrink, and trying would take ten times as long as passing them on. */
async function member(block: Uint8Array): Promise<Uint8Array> {
  const start = Math.max(0, (block.length - SAMPLE_BYTES) >> 1);
  const sample = block.subarray(start, start + SAMPLE_BYTES);
  const shrinks = (await gzipped(sample, { level: FASTEST })).length < sample.length * WORTHWHILE_RATIO;
  return await gzipped(block, { level: shrinks ? FASTEST : STORED, chunkSize: CHUNK_BYTES });
}

/** The same bytes give the same result however they are cut into chunks, so that an upload can go on midway. */
export async function* compress(data: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const block = new Uint8Array(MEMBER_BYTES);
  let filled = 0;
  for await (const chunk of data) {
    for (let at = 0; at < chunk.length;) {
      const part = chunk.subarray(at, at + MEMBER_BYTES - filled);
      block.set(part, filled);
      at += part.length;
      filled += part.length;
      if (filled < MEMBER_BYTES) continue;
      yield await member(block);
      filled = 0;
    }
  }
  if (filled > 0) yield await member(block.subarray(0, filled));
}

/** No chunk is large, however well the data was compressed. */
export function decompress(data: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  const gunzip = createGunzip({ chunkSize: CHUNK_BYTES });
  // A failure destroys `gunzip`, and so reaches its reader.
  pipeline(Readable.from(data, { objectMode: false }), gunzip, () => {});
  return ReadableStream.from<Uint8Array>(gunzip);
}
