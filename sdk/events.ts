import type { ClusterEvent, EventQuery } from "../protocol/cluster.ts";
import type { CallOptions } from "./connection.ts";
import type { Transport } from "./transport.ts";

/** Something that changed in the pool. Pass its `id` as `after` to go on from there. */
export type ResumableEvent = ClusterEvent & { readonly id: string };

/** A stream this quiet may have lost its other end without a word, so it is opened again. */
const SILENCE_MS = 60_000;

/** The stream's lines, until it ends or breaks. */
async function* linesOf(
  transport: Transport,
  stream: ReadableStream<Uint8Array>,
  signal?: AbortSignal,
): AsyncGenerator<string> {
  const reader = stream.getReader();
  const decoder = new TextDecoder();
  const cancel = (): Promise<void> => reader.cancel().catch(() => {});
  signal?.addEventListener("abort", cancel);
  try {
    for (let rest = ""; !signal?.aborted;) {
      const cancelTimer = transport.runtime.clock.timer(SILENCE_MS, cancel);
      const bytes = await reader.read().then(({ value }) => value, () => undefined).finally(cancelTimer);
      if (!bytes) return;
      const lines = (rest + decoder.decode(bytes, { stream: true })).split(/\r?\n/);
      rest = lines.pop() ?? "";
      yield* lines;
    }
  } finally {
    signal?.removeEventListener("abort", cancel);
    await cancel();
  }
}

export async function* followEvents(
  transport: Transport,
  { after, signal }: EventQuery & CallOptions,
): AsyncGenerator<ResumableEvent> {
  for (let barren = 0;; barren++) {
    const stream = await transport.openEvents({ query: { after }, signal });
    let fields = new Map<string, string>();
    for await (const line of linesOf(transport, stream, signal)) {
      const [, name, value] = /^(id|data): ?(.*)$/s.exec(line) ?? [];
      if (name) fields.set(name, value);
      if (line !== "") continue;
      // An id counts only once its event is whole, or a break in between would skip that event.
      after = fields.get("id") ?? after;
      const data = fields.get("data");
      fields = new Map();
      if (data === undefined) continue;
      const event: ResumableEvent = { ...JSON.parse(data), id: after ?? "" };
      if (event.type !== "ready") barren = 0;
      yield event;
    }
    await transport.pause(barren, signal);
  }
}
