import { concat } from "../protocol/log_frames.ts";

/** A reply's bytes. Deno's own `arrayBuffer` leaves hundreds of MiB with the allocator over a long transfer. */
export async function readBody({ body }: Response): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  const reader = body?.getReader();
  for (;;) {
    const chunk = (await reader?.read())?.value;
    if (!chunk) return chunks.length === 1 ? chunks[0] : concat(chunks);
    chunks.push(chunk);
  }
}
