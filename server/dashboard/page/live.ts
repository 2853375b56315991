/** Events say only that something changed; each view then reads what it shows again, at a pace that it can afford. */
import { useEffect, useState } from "preact/hooks";
import { systemClock } from "../../../sdk/clock.ts";
import { HeddleError } from "../../../sdk/errors.ts";
import { followEvents } from "../../../sdk/events.ts";
import { isPassing } from "../../../sdk/failure.ts";
import { Cell, useCell } from "./cell.ts";
import { connect } from "./session.ts";

/** Nodes' real usage, and the clock, change without an event. */
const TICK_MS = 10_000;
/** A view rests this many times as long as its reading took, so a busy server is asked less often. */
const REST_FACTOR = 3;
const SHORTEST_GAP_MS = 700;

export const connected = new Cell(true);
const visible = new Cell(!document.hidden);
document.addEventListener("visibilitychange", () => visible.value = !document.hidden);

const refreshes = new Cell(0);
let change = Promise.withResolvers<void>();

function noteChange(): void {
  change.resolve();
  change = Promise.withResolvers();
}

export async function whenVisible(): Promise<void> {
  if (document.hidden) {
    await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
  }
}

/** Reads every view again at once, after something that the user did. */
export function refresh(): void {
  refreshes.value++;
}

/** Runs `work` until the component goes or `inputs` change. What it throws after that is of no interest. */
export function useTask(work: (signal: AbortSignal) => Promise<void>, inputs: readonly unknown[]): void {
  useEffect(() => {
    const ending = new AbortController();
    work(ending.signal).catch((error) => ending.signal.aborted || reportError(error));
    return () => ending.abort();
  }, inputs);
}

/** A hidden tab lets go of the stream: a browser has only six connections to a server. */
export function useEventStream(): void {
  const shown = useCell(visible);
  useTask(async (signal) => {
    if (!shown) return;
    const ticker = setInterval(noteChange, TICK_MS);
    signal.addEventListener("abort", () => clearInterval(ticker));
    const transport = connect({ retryForMs: Infinity, onRetry: () => connected.value = false });
    try {
      for await (const { type } of followEvents(transport, { signal })) {
        if (type === "ready") connected.value = true;
        noteChange();
      }
    } catch {
      // The stream was refused. The views find out why, and go on by the tick if they may.
      if (!signal.aborted) refresh();
    }
  }, [shown]);
}

export interface Live<T> {
  /** Stays through an outage, and while the next is being read. */
  readonly data?: T;
  readonly error?: Error;
}

/** What `load` gives, kept up to date. It is read at once when `inputs` change, and otherwise at most every `gapMs`. */
export function useLive<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: readonly unknown[],
  gapMs: number | ((data: T) => number) = SHORTEST_GAP_MS,
): Live<T> {
  const [live, setLive] = useState<Live<T>>({});
  useTask(async (signal) => {
    while (!signal.aborted) {
      const changed = change.promise;
      const startedMs = performance.now();
      // A reading that failed is tried again soon, however costly it is when it works.
      let restMs = SHORTEST_GAP_MS;
      try {
        const data = await load(signal);
        signal.throwIfAborted();
        setLive({ data });
        restMs = typeof gapMs === "number" ? gapMs : gapMs(data);
      } catch (error) {
        signal.throwIfAborted();
        const passing = error instanceof HeddleError && isPassing(error.code);
        setLive(({ data }) => ({ data: passing ? data : undefined, error: error as Error }));
      }
      await systemClock.sleep(Math.max(restMs, REST_FACTOR * (performance.now() - startedMs)), signal);
      await changed;
    }
  }, [...inputs, useCell(refreshes)]);
  return live;
}
