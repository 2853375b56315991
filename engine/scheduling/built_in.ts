import { capacityScheduler } from "./capacity/scheduler.ts";
import type { Scheduler } from "./plugin.ts";
import type { IndexedPool } from "./pool.ts";

export const BUILT_IN: readonly Scheduler<IndexedPool>[] = [capacityScheduler];
