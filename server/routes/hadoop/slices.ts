/** Large replies are made a slice at a time, with the scheduler's turn in between. */
import type { Call } from "../../http/route.ts";
import { jsonResponse, Raw, toJson } from "./json.ts";

const SLICE_BYTES = 2 ** 18;

/** Stands for a list's items in a value given to `filled`. JSON has no bare NUL, so no text can pass for it. */
export const GAP: readonly Raw[] = [new Raw("\0")];

/** The JSON of `frame`, with the pieces of each item where it has its `GAP`. Items are written only when reached. */
export function* filled<T>(
  frame: object,
  items: readonly T[],
  write: (item: T) => string | Iterable<string>,
): Generator<string> {
  const [before, after = ""] = toJson(frame).split("\0");
  yield before;
  for (const [at, item] of items.entries()) {
    if (at > 0) yield ",";
    const written = write(item);
    yield* typeof written === "string" ? [written] : written;
  }
  yield after;
}

async function* inSlices(call: Call, pieces: Iterator<string>): AsyncGenerator<string, string> {
  for (;;) {
    let slice = "";
    const done = call.charged(() => {
      while (slice.length < SLICE_BYTES) {
        const next = pieces.next();
        if (next.done) return true;
        slice += next.value;
      }
    });
    if (done) return slice;
    yield slice;
  }
}

export const streamPieces = (call: Call, pieces: Iterator<string>): Promise<Response> =>
  streamJson(call, inSlices(call, pieces));

/**
 * Sends each piece as the client takes it, and the generator's result last. A failure after the first piece breaks the
 * connection, so that half a list cannot pass for a whole one.
 */
export async function streamJson(call: Call, pieces: AsyncGenerator<string, string>): Promise<Response> {
  const first = await pieces.next();
  if (first.done) return jsonResponse(first.value);
  const { closing, clock } = call.services;
  const encoder = new TextEncoder();
  const release = call.hold(first.value.length);
  let abort: () => void;
  const finish = (): void => {
    closing.removeEventListener("abort", abort);
    release();
  };
  return jsonResponse(
    new ReadableStream<Uint8Array>({
      start(controller): void {
        abort = (): void => {
          finish();
          controller.error(new Error("Cannot finish the reply: the server is shutting down"));
        };
        closing.addEventListener("abort", abort);
        controller.enqueue(encoder.encode(first.value));
      },
      async pull(controller): Promise<void> {
        try {
          await clock.sleep(0);
          const { done, value } = await pieces.next();
          controller.enqueue(encoder.encode(value));
          if (!done) return;
          controller.close();
        } catch (error) {
          controller.error(error);
        }
        finish();
      },
      cancel: finish,
    }),
  );
}
