/**
 * V8 lets garbage grow to three times what is live before it collects, which can take a large pool past the 512 MB of
 * Deno Deploy, where no flag can be passed. So above a size, this starts a collection much sooner.
 */
import type { Clock } from "../sdk/clock.ts";

const MIB = 2 ** 20;
/** Below this, memory is cheaper than the time that collections take. */
const FROM_HEAP_BYTES = 208 * MIB;
const GROWTH = 1.05;
/** What V8 holds of short-lived objects, which come and go without a full collection. */
const YOUNG_BYTES = 32 * MIB;
const LOOK_EVERY_MS = 100;
const PRESSURE_BYTES = 1024 * MIB;

export interface Heap {
  usedBytes(): number;
  startCollection(): void;
}

const V8_HEAP: Heap = {
  usedBytes: () => Deno.memoryUsage().heapUsed,
  /** V8 counts a buffer as memory in use, and collects in the background. Pages that are never touched cost nothing. */
  startCollection(): void {
    try {
      new ArrayBuffer(PRESSURE_BYTES);
    } catch {
      // The address space is limited, and V8 has collected before it gave up.
    }
  },
};

export class HeapTrimmer {
  readonly #clock: Clock;
  readonly #heap: Heap;
  /** The least seen since a collection was last started, which is about what is live. */
  #leastBytes = 0;
  #lookedAtMs = -Infinity;

  constructor(clock: Clock, heap = V8_HEAP) {
    this.#clock = clock;
    this.#heap = heap;
  }

  /** Call it when there has been work. */
  look(): void {
    const nowMs = this.#clock.nowMs();
    if (nowMs - this.#lookedAtMs < LOOK_EVERY_MS) return;
    this.#lookedAtMs = nowMs;
    const usedBytes = this.#heap.usedBytes();
    this.#leastBytes = Math.min(this.#leastBytes, usedBytes);
    if (usedBytes < Math.max(FROM_HEAP_BYTES, GROWTH * this.#leastBytes + YOUNG_BYTES)) return;
    this.#leastBytes = usedBytes;
    this.#heap.startCollection();
  }
}
