import type { Policy } from "../tree/policy.ts";

/** Everything ties, so submission decides. An ask that fits nowhere reserves nothing, and later ones pass it. */
export const FIFO_POLICY: Policy = {
  blocksInLine: false,
  limits: [],
  admissionLimits: [],
  rankQueue: (): void => {},
  rankApplication: (): void => {},
  mayReserve: (): boolean => false,
};
