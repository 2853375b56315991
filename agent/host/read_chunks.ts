const CHUNK_BYTES = 256 * 1024;

/** Reads a file of about `sizeBytes` to its end. Each chunk is overwritten by the next, so a large file makes no garbage. */
export async function* readChunks(file: Deno.FsFile, sizeBytes: number): AsyncGenerator<Uint8Array, void> {
  const buffer = new Uint8Array(Math.min(sizeBytes + 1, CHUNK_BYTES));
  for (let count; (count = await file.read(buffer)) !== null;) yield buffer.subarray(0, count);
}
