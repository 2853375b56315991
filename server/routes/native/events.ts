/** Server-sent events. An id is a commit's sequence and the event's place in it, which is the same on every instance. */
import type { HostedEngine } from "../../../engine/host.ts";
import type { ClusterEvent } from "../../../protocol/cluster.ts";
import { Failure, quoted } from "../../http/failure.ts";
import type { Call } from "../../http/route.ts";
import { eventsOf } from "../../monitoring/events.ts";
import type { NativeHandler } from "./handler.ts";

/** A reader that falls this far behind is cut off, and resumes from its last id. */
const BACKLOG_BYTES = 2 ** 20;
const KEEP_ALIVE_MS = 25_000;

const encoder = new TextEncoder();

/** Everything up to and including event `index` of commit `sequence` has been seen. */
interface Position {
  readonly sequence: number;
  readonly index: number;
}

function parsePosition(id: string): Position {
  const [, sequence, index] = /^(\d{1,15})(?:\.(\d{1,9}))?$/.exec(id.trim()) ?? [];
  if (sequence === undefined) throw new Failure("invalid-request", `Cannot resume after the event id ${quoted(id)}`);
  return { sequence: Number(sequence), index: Number(index ?? Infinity) };
}

const frame = (id: string | number, event: ClusterEvent): string => `id: ${id}\ndata: ${JSON.stringify(event)}\n\n`;

export const events: NativeHandler<"events"> = async (call, { query }) => {
  const after = call.request.headers.get("last-event-id") || query.after;
  const resumeAt = after === undefined ? undefined : parsePosition(after);
  const latest = await call.read(() => call.services.store.sequence);
  const stream = eventStream(call, resumeAt ?? { sequence: latest, index: Infinity });
  return new Response(stream, { headers: { "content-type": "text/event-stream", "x-accel-buffering": "no" } });
};

function eventStream(call: Call, from: Position): ReadableStream<Uint8Array> {
  const { store, closing } = call.services;
  const release = call.hold(BACKLOG_BYTES / 4);
  const ended = new AbortController();
  let controller!: ReadableStreamDefaultController<Uint8Array>;
  const stream = new ReadableStream<Uint8Array>(
    { start: (given) => void (controller = given), cancel: () => ended.abort() },
    new ByteLengthQueuingStrategy({ highWaterMark: BACKLOG_BYTES }),
  );
  const close = (): void => {
    if (!ended.signal.aborted) controller.close();
    ended.abort();
  };
  const send = (text: string): void => {
    if (controller.desiredSize! <= 0) close();
    if (!ended.signal.aborted && text !== "") controller.enqueue(encoder.encode(text));
  };

  call.request.signal.addEventListener("abort", close);
  if (call.request.signal.aborted) close();

  const whole = from.index === Infinity;
  send(frame(whole ? from.sequence : `${from.sequence}.${from.index}`, { type: "ready" }));
  const unsubscribe = store.subscribe(({ sequence, changes, gap }, engine) => {
    if (!call.isAllowed(engine)) return close();
    if (gap) return send(frame(sequence, { type: "reset" }));
    send(call.charged(() => {
      const frames = eventsOf(changes, engine.clusterId).map((event, index, { length }) =>
        frame(index === length - 1 ? sequence : `${sequence}.${index}`, event)
      );
      return frames.slice(sequence === from.sequence ? from.index + 1 : 0).join("");
    }));
  }, whole ? from.sequence : from.sequence - 1);

  // A parked poll makes the store follow other instances' commits, and checks the token again each time.
  async function keepAlive(): Promise<void> {
    while (!ended.signal.aborted && !closing.aborted) {
      const view = (engine: HostedEngine): false | undefined => call.isAllowed(engine) && undefined;
      if (await store.poll({ topics: [], view, timeoutMs: KEEP_ALIVE_MS, endedBy: ended }) === false) return;
      send(":\n\n");
    }
  }
  // If the store fails the stream just ends: the reader resumes, and hears of the fault then.
  keepAlive().catch(() => {}).finally(() => {
    close();
    unsubscribe();
    release();
  });
  return stream;
}
