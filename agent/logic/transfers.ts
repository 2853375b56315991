import { LIMITS } from "../../protocol/limits.ts";
import type { FileInfo } from "../../protocol/mod.ts";
import { describeFile, readFile } from "../../sdk/download.ts";
import { type Calls, storeOutput } from "../../sdk/upload.ts";
import type { FileSource, OutputFile } from "./host.ts";

/** A transfer in parts holds about four of them in memory. Small files have their own turns, and wait for no large one. */
const LARGE_AT_ONCE = 3;
const SMALL_AT_ONCE = 8;

/** First come, first served. */
class Semaphore {
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  async acquire(signal: AbortSignal): Promise<Disposable> {
    signal.throwIfAborted();
    if (this.#free > 0) this.#free--;
    else await this.#turn(signal);
    return { [Symbol.dispose]: () => this.#release() };
  }

  #turn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const end = (): void => {
        this.#waiting.delete(end);
        signal.removeEventListener("abort", end);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiting.add(end);
      signal.addEventListener("abort", end);
    });
  }

  #release(): void {
    const [next] = this.#waiting;
    if (next) next();
    else this.#free++;
  }
}

class Lanes {
  readonly #large = new Semaphore(LARGE_AT_ONCE);
  readonly #small = new Semaphore(SMALL_AT_ONCE);

  acquire(sizeBytes: number, signal: AbortSignal): Promise<Disposable> {
    return (sizeBytes > LIMITS.partBytes ? this.#large : this.#small).acquire(signal);
  }
}

/** The files that a node fetches and stores, few enough at once to bound its memory. */
export class Transfers {
  /** When the server last took a part of an output. */
  progressMs = -Infinity;
  readonly #calls: Calls;
  readonly #storingCalls: Calls;
  readonly #downloads = new Lanes();
  readonly #uploads = new Lanes();

  constructor(calls: Calls) {
    const { runtime } = this.#calls = calls;
    const call: Calls["call"] = async (name, input) => {
      const reply = await calls.call(name, input);
      this.progressMs = runtime.clock.nowMs();
      return reply;
    };
    this.#storingCalls = { runtime, call };
  }

  source(signal: AbortSignal): FileSource {
    return { describe: (id) => describeFile(this.#calls, id, signal), read: (file) => this.#read(file, signal) };
  }

  async store(container: string, { read, sizeBytes, ...output }: OutputFile, signal: AbortSignal): Promise<void> {
    using _turn = await this.#uploads.acquire(sizeBytes, signal);
    await storeOutput(this.#storingCalls, container, output, read(), { sizeBytes, signal });
  }

  async *#read(file: FileInfo, signal: AbortSignal): AsyncGenerator<Uint8Array, void> {
    using _turn = await this.#downloads.acquire(file.sizeBytes, signal);
    yield* readFile(this.#calls, file, signal);
  }
}
