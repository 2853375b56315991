import { capacityScheduler } from "./capacity/scheduler.ts";
import { fairScheduler } from "./fair/scheduler.ts";
import { fifoScheduler } from "./fifo/scheduler.ts";
import type { Scheduler } from "./plugin.ts";
import type { IndexedPool } from "./pool.ts";

export const BUILT_IN: readonly Scheduler<IndexedPool>[] = [capacityScheduler, fairScheduler, fifoScheduler];
