import type { NodeUsage } from "../protocol/agents.ts";
import type { Clock } from "../sdk/clock.ts";
import type { Log } from "./log.ts";
import type { Counters } from "./monitoring/counters.ts";
import type { Store } from "./store/mod.ts";
import type { SyncPace } from "./sync_pace.ts";
import type { Trials } from "./trials.ts";

/** What one instance's routes work with. */
export interface Services {
  readonly store: Store;
  readonly clock: Clock;
  readonly randomBytes: (length: number) => Uint8Array;
  readonly log: Log;
  readonly auth: "token" | "simple";
  /** Without one, token authentication lets nobody in. */
  readonly adminHash: string | undefined;
  /** Wall time. */
  readonly startedAt: number;
  /** Aborts when the instance begins to shut down. */
  readonly closing: AbortSignal;
  /** Soft state from here on, which only this instance knows. */
  readonly usageOf: Map<string, NodeUsage>;
  /** Outputs stored through this instance, by application. */
  readonly outputCounts: Map<number, number>;
  readonly counters: Counters;
  readonly trials: Trials;
  readonly syncPace: SyncPace;
}
