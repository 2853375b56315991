import type { Core } from "../../engine/core/core.ts";
import { MEMORY, VCORES } from "../../engine/values/resources.ts";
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
  noteCommit(core: Core): void {
    this.#changed = this.#cancel !== undefined;
    if (this.#changed) return;
    const sample = this.#sample(core);
    this.#samples.push(sample);
    while (this.#samples[1]?.at < sample.at - WINDOW_MS || this.#samples.length > WINDOW_MS / INTERVAL_MS + 1) {
      this.#samples.shift();
    }
    this.#cancel = this.#clock.timer(INTERVAL_MS, () => {
      this.#cancel = undefined;
      if (this.#changed) this.#store.peek((core) => this.noteCommit(core));
    });
  }

  close(): void {
    this.#cancel?.();
  }

  /** The samples of the last hour, and one of the present. */
  history(core: Core, paths: readonly string[]): UsageHistory {
    const now = this.#sample(core);
    const samples = [...this.#samples.filter((_, index, all) => (all[index + 1] ?? now).at >= now.at - WINDOW_MS), now];
    const series = (path: string, resource: "memoryMb" | "vcores"): number[] =>
      samples.map((sample) => sample[resource][sample.places.get(path) ?? -1] ?? 0);
    return {
      times: samples.map(({ at }) => Math.max(at, now.at - WINDOW_MS)),
      totalMemoryMb: samples.map(({ totalMemoryMb }) => totalMemoryMb),
      queues: paths.map((path) => ({ path, memoryMb: series(path, "memoryMb"), vcores: series(path, "vcores") })),
    };
  }

  #sample({ state }: Core): Sample {
    const paths = Array.from(state.queues.values(), ({ path }) => path);
    const last = this.#samples.at(-1)?.places;
    const same = last?.size === paths.length && paths.every((path) => last.has(path));
    const places = same ? last : new Map(paths.map((path, index) => [path, index]));
    const memoryMb = new Float32Array(paths.length);
    const vcores = new Float32Array(paths.length);
    let totalMemoryMb = 0;
    for (const { total, queueUsages } of state.partitions.values()) {
      totalMemoryMb += total[MEMORY];
      for (const [{ path }, { used, held }] of queueUsages) {
        const place = places.get(path);
        if (place === undefined) continue;
        memoryMb[place] += used[MEMORY] - held[MEMORY];
        vcores[place] += used[VCORES] - held[VCORES];
      }
    }
    return { at: this.#clock.wallMs(), totalMemoryMb, places, memoryMb, vcores };
  }
}
