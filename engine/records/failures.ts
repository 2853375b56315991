/** What the recorded failures of a job or a task say of its nodes. */
import type { FailedNodes, RunHistory } from "./records.ts";

/** Failures in a row after which a job avoids a node. Where some fail and some succeed, three happen by chance. */
const AVOID_AT = 3;
const AVOID_AFTER_RECOVERY_AT = 10;
/** Lost nodes after which a task is suspected of taking them down. */
const SUSPECT_AT = 2;

/** The nodes that keep failing the job, if any. */
export function failingNodesOf({ nodes }: FailedNodes): ReadonlySet<string> | undefined {
  const failing = nodes.filter(({ inARow, recovered }) => inARow >= (recovered ? AVOID_AFTER_RECOVERY_AT : AVOID_AT));
  return failing.length > 0 ? new Set(failing.map(({ node }) => node)) : undefined;
}

export const isSuspect = (history: RunHistory | undefined): boolean => (history?.lostNodes ?? 0) >= SUSPECT_AT;
