import { createHash } from "node:crypto";

/** Bytes that do not compress, the same for the same seed. */
export function noise(length: number, seed = 1): Uint8Array<ArrayBuffer> {
  const words = new Uint32Array(Math.ceil(length / 4));
  let x = seed * 2654435761 | 1;
  for (let at = 0; at < words.length; at++) {
    x ^= x << 13;
    x ^= x >>> 17;
    x ^= x << 5;
    words[at] = x;
  }
  return new Uint8Array(words.buffer, 0, length);
}

/** Writes bytes that never repeat, and returns their SHA-256. */
export async function writeNoise(path: string, sizeBytes: number): Promise<string> {
  const hash = createHash("sha256");
  function* blocks() {
    for (let at = 0; at < sizeBytes; at += 2 ** 22) {
      const block = noise(Math.min(2 ** 22, sizeBytes - at), 1 + at / 2 ** 22);
      hash.update(block);
      yield block;
    }
  }
  await Deno.writeFile(path, ReadableStream.from(blocks()));
  return hash.digest("hex");
}

export async function sha256Of(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const bytes of (await Deno.open(path)).readable) hash.update(bytes);
  return hash.digest("hex");
}
