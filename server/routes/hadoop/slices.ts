/** Large replies are made a slice at a time, with the scheduler's turn in between. */
import type { Call } from "../../http/route.ts";
import { jsonResponse } from "./json.ts";

export const SLICE_ITEMS = 250;
/** About what one slice of applications comes to. */
const SLICE_BYTES = 2 ** 19;

export async function mapInSlices<T, U>(call: Call, items: readonly T[], format: (item: T) => U): Promise<U[]> {
  const results: U[] = [];
  for (let start = 0; start < items.length; start += SLICE_ITEMS) {
    if (start > 0) await call.services.clock.sleep(0);
    results.push(...call.charged(() => items.slice(start, start + SLICE_ITEMS).map(format)));
  }
  return results;
}

/**
 * Sends each piece as the client takes it, and the generator's result last. A failure after the first piece breaks the
 * connection, so that half a list cannot pass for a whole one.
 */
export async function streamJson(call: Call, pieces: AsyncGenerator<string, string>): Promise<Response> {
  const first = await pieces.next();
  if (first.done) return jsonResponse(first.value);
  const { closing } = call.services;
  const encoder = new TextEncoder();
  const release = call.hold(SLICE_BYTES);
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
