/**
 * Gives up a task or master that keeps taking its node down. Nobody can tell which container did it, so a loss counts
 * against all that were there. After two, a task is a suspect and runs apart from other suspects: if `a` kills the node
 * that it shares with `b`, both reach two losses, but only `a` reaches four.
 */
import type { ContainerEnd, RunHistory } from "../records/records.ts";
import type { State } from "../state/state.ts";
import { ranToCompletion } from "../records/causes.ts";
import { amendContainer } from "./containers.ts";
import type { Container } from "../view/mod.ts";

/** A task may lose this many nodes, or as many as it has retries. */
const LOSSES_ALLOWED = 3;
const LONGEST_ISOLATION_MS = 6 * 3_600_000;
/** A service that runs for months outlives any number of nodes. */
const LONGEST_SUSPICIOUS_RUN_MS = 24 * 3_600_000;

/** A run that lasts longer than this has not repeated what the earlier ones did. */
function harmlessAfterMs(state: State, { longestLostRunMs }: RunHistory): number {
  return Math.min(2 * longestLostRunMs + state.config.nodeExpiryMs, LONGEST_SUSPICIOUS_RUN_MS);
}

/** How long a suspect that starts now keeps other suspects off its node. */
export function isolationMs(state: State, history: RunHistory): number {
  return Math.min(harmlessAfterMs(state, history), LONGEST_ISOLATION_MS);
}

/** Whether the engine decides if it runs again. A master decides for its own tasks. */
const isRunByEngine = ({ app, ask }: Container): boolean => ask.record.master || app.record.kind === "masterless";

/** Whether it may have done anything on its node. Its files alone can fill a disk. */
export const hasBegun = ({ record, launch }: Container): boolean =>
  record.state === "RUNNING" || !!launch?.files?.length;

function mark(state: State, containers: readonly Container[], nodeLoss: "counted" | "excused"): void {
  for (const container of containers) {
    if (isRunByEngine(container) && !container.record.nodeLoss) amendContainer(state, container, { nodeLoss });
  }
}

/** Whatever becomes of their node from now on is not their doing. */
export function excuse(state: State, containers: readonly Container[]): void {
  mark(state, containers, "excused");
}

/** Counts the loss of their node against containers that are about to end for it. */
export function blameForNodeLoss(state: State, containers: readonly Container[]): void {
  const node = containers[0]?.node;
  if (!node || node.record.state === "DECOMMISSIONING") return;
  // Where an array has had a task given up, its other tasks are the likely cause.
  const isLikely = ({ ask }: Container): boolean => ask.tally.givenUp !== undefined;
  if (node.containers.some(isLikely)) excuse(state, node.containers.filter((other) => !isLikely(other)));
  mark(state, containers, "counted");
}

/** The count of lost nodes once the container's end is taken in. */
export function lossesAfter(state: State, { record }: Container): Omit<RunHistory, "failedOn"> {
  const { history } = record;
  const { lostNodes = 0, longestLostRunMs = 0 } = history ?? {};
  if (record.nodeLoss !== "counted") return { lostNodes, longestLostRunMs };
  const ranMs = state.nowMs - record.grantedMs;
  const repeated = history !== undefined && ranMs <= harmlessAfterMs(state, history);
  return { lostNodes: repeated ? lostNodes + 1 : 1, longestLostRunMs: Math.max(longestLostRunMs, ranMs) };
}

/** The end to record in place of `outcome`, if it was the last loss that the task or master is allowed. */
export function givingUp(state: State, container: Container, outcome: ContainerEnd): ContainerEnd | undefined {
  const { record, ask, app } = container;
  if (record.nodeLoss !== "counted" || ranToCompletion(outcome)) return undefined;
  const retries = ask.record.master ? app.record.maxAttempts - 1 : ask.record.retries;
  const { lostNodes } = lossesAfter(state, container);
  if (lostNodes <= Math.max(LOSSES_ALLOWED, retries)) return undefined;
  const why = `Its node went down ${lostNodes} times while it ran, so it may be the cause, and is not run again.`;
  return { ...outcome, diagnostics: `${why} The last time: ${outcome.diagnostics}` };
}
