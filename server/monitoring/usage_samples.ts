import type { HostedEngine } from "../../engine/host.ts";
import type { UsageHistory } from "../../protocol/cluster.ts";
import type { Clock } from "../../sdk/clock.ts";
import type { Store } from "../store/mod.ts";

const INTERVAL_MS = 5000;
const WINDOW_MS = 3_600_000;

interface Sample {
  readonly at: number;
  readonly totalMemoryMb: number;
  /** Each queue's place in the arrays. Samples share it while the tree stays the same. */
  readonly places: ReadonlyMap<string, number>;
  readonly memoryMb: Float32Array;
  readonly vcores: Float32Array;
}

/** Use per queue over the last hour. Only a commit changes it, so an idle pool takes no samples. */
export class UsageSamples {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #samples: Sample[] = [];
  #cancel: (() => void) | undefined;
  #changed = false;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  /** Samples at once, and again after the interval if more commits follow within it. */
  noteCommit(engine: HostedEngine): void {
    this.#changed = this.#cancel !== undefined;
    if (this.#changed) return;
    const sample = this.#sample(engine);
    this.#samples.push(sample);
    while (this.#samples[1]?.at < sample.at - WINDOW_MS || this.#samples.length > WINDOW_MS / INTERVAL_MS + 1) {
      this.#samples.shift();
    }
    this.#cancel = this.#clock.timer(INTERVAL_MS, () => {
      this.#cancel = undefined;
      if (this.#changed) this.#store.peek((engine) => this.noteCommit(engine));
    });
  }

  close(): void {
    this.#cancel?.();
  }

  /** The samples of the last hour, and one of the present. */
  history(engine: HostedEngine, paths: readonly string[]): UsageHistory {
    const now = this.#sample(engine);
    const samples = [...this.#samples.filter((_, index, all) => (all[index + 1] ?? now).at >= now.at - WINDOW_MS), now];
    const series = (path: string, resource: "memoryMb" | "vcores"): number[] =>
      samples.map((sample) => sample[resource][sample.places.get(path) ?? -1] ?? 0);
    return {
      times: samples.map(({ at }) => Math.max(at, now.at - WINDOW_MS)),
      totalMemoryMb: samples.map(({ totalMemoryMb }) => totalMemoryMb),
      queues: paths.map((path) => ({ path, memoryMb: series(path, "memoryMb"), vcores: series(path, "vcores") })),
    };
  }

  #sample(engine: HostedEngine): Sample {
    const { paths, ...amounts } = engine.pool.usageSample();
    const last = this.#samples.at(-1)?.places;
    const same = last?.size === paths.length && paths.every((path, index) => last.get(path) === index);
    const places = same ? last : new Map(paths.map((path, index) => [path, index]));
    return { at: this.#clock.wallMs(), places, ...amounts };
  }
}
