import { awaitableLater } from "./awaitable_later.ts";

/** Works on a few items at once, and gives the results in order. Leaving early, or a failure, aborts the rest. */
export async function* inOrder<Item, Result>(
  items: AsyncIterable<Item> | Iterable<Item>,
  atOnce: number,
  signal: AbortSignal | undefined,
  work: (item: Item, index: number, signal: AbortSignal) => Promise<Result>,
): AsyncGenerator<Result, void> {
  signal?.throwIfAborted();
  const over = new AbortController();
  const abort = (): void => over.abort(signal?.reason);
  signal?.addEventListener("abort", abort);
  const underWay: Promise<Result>[] = [];
  let index = 0;
  try {
    for await (const item of items) {
      over.signal.throwIfAborted();
      underWay.push(awaitableLater(work(item, index++, over.signal)));
      if (underWay.length >= atOnce) yield await underWay.shift()!;
    }
    while (underWay.length > 0) yield await underWay.shift()!;
  } finally {
    signal?.removeEventListener("abort", abort);
    over.abort();
    await Promise.allSettled(underWay);
  }
}
