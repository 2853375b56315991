import type { Planner, Scheduler } from "../plugin.ts";
import type { Policy } from "../tree/policy.ts";
import type { IndexedPool } from "../pool.ts";
import { TreePlanner } from "../tree/planner.ts";

/** Everything ties, so submission decides. An ask that fits nowhere reserves nothing, and later ones pass it. */
const FIRST_IN_FIRST_OUT: Policy = {
  blocksInLine: false,
  rankQueue: (): void => {},
  rankApplication: (): void => {},
  limit: (): undefined => undefined,
  limitStamp: (): number => 0,
  admissionLimit: (): undefined => undefined,
  mayReserve: (): boolean => false,
};

export const fifoScheduler: Scheduler<IndexedPool> = {
  name: "fifo",
  start: ({ state }: IndexedPool): Planner => new TreePlanner(state, FIRST_IN_FIRST_OUT),
};
