import { capacityScheduler } from "../scheduling/capacity/scheduler.ts";
import { fairScheduler } from "../scheduling/fair/scheduler.ts";
import { fifoScheduler } from "../scheduling/fifo/scheduler.ts";
import type { Scheduler } from "../scheduling/plugin.ts";
import type { IndexedPool } from "../scheduling/pool.ts";

export const BUILT_IN: readonly Scheduler<IndexedPool>[] = [capacityScheduler, fairScheduler, fifoScheduler];
