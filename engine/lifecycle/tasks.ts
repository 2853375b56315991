/** What a master would do for its tasks, done by the engine for an application that has none. */
import { gangOf, isBrokenGang, rerunAfter } from "../holds/gang_ends.ts";
import { MEMORY, VCORES } from "../values/resources.ts";
import type { ContainerEnd, RerunRecord, TallyRecord } from "../records/records.ts";
import { heldSeconds } from "../records/ledger_records.ts";
import type { Mutable } from "../values/fields.ts";
import type { State } from "../state/state.ts";
import { amend, conclude } from "./applications.ts";
import { failsForGood, isBlameless, mayBeTheNodes, succeeded } from "../records/causes.ts";
import { stop } from "./containers.ts";
import { noteSetback, noteSuccess } from "./failed_nodes.ts";
import type { Application, Container } from "../view/mod.ts";

/** The status that `timeout` exits with. */
const TIMED_OUT = 124;

/** Rounding to seconds would count a million short tasks as nothing. */
const roundedToMs = (seconds: number): number => Math.round(seconds * 1000) / 1000;

export function tallyEnd(state: State, { ask, record }: Container, outcome: ContainerEnd): Mutable<TallyRecord> {
  const tally = { ...ask.tally };
  const seconds = heldSeconds(record, state.wallMs);
  tally.memorySeconds = roundedToMs(tally.memorySeconds + ask.size[MEMORY] * seconds);
  tally.vcoreSeconds = roundedToMs(tally.vcoreSeconds + ask.size[VCORES] * seconds);
  const { cpuMs, peakMemoryMb } = outcome;
  if (cpuMs !== undefined) tally.cpuMs = (tally.cpuMs ?? 0) + cpuMs;
  if (peakMemoryMb !== undefined) tally.peakMemoryMb = Math.max(tally.peakMemoryMb ?? 0, peakMemoryMb);
  // Its end lets the next task past the throttle, which begins to wait for space only now.
  if (ask.live + 1 === ask.record.maxParallel) tally.waitingSinceMs = state.nowMs;
  if (succeeded(outcome)) tally.succeeded++;
  else if (outcome.cause === "preempted") tally.preempted++;
  return tally;
}

export function settleTask(state: State, container: Container, outcome: ContainerEnd): void {
  const { ask, app } = container;
  const tally = tallyEnd(state, container, outcome);
  if (succeeded(outcome)) noteSuccess(state, container);
  if (isBrokenGang(ask)) state.tallies.put(ask.record.id, { ...tally, succeeded: ask.tally.succeeded });
  else if (succeeded(outcome)) state.tallies.put(ask.record.id, tally);
  else settleFailure(state, container, outcome, tally);
  finishIfDone(state, app);
}

function settleFailure(state: State, container: Container, outcome: ContainerEnd, tally: Mutable<TallyRecord>): void {
  const { ask, app, record } = container;
  const failures = record.failures + (isBlameless(outcome.cause) ? 0 : 1);
  const outputLost = outcome.cause === "output-lost";
  if (outputLost) tally.outputLost = (tally.outputLost ?? 0) + 1;
  if (record.nodeLoss === "fatal") tally.givenUp = (tally.givenUp ?? 0) + 1;
  const history = noteSetback(state, container, mayBeTheNodes(outcome.cause));
  const rerun = failsForGood(record, outcome, ask.record.retries) ? undefined : rerunAfter(container, tally);
  if (rerun) {
    tally.succeeded = rerun.succeeded;
    if (ask.pending === 0) tally.waitingSinceMs = state.nowMs;
    const next = { ask: ask.record.id, run: (record.run ?? 0) + 1, failures, ...(history && { history }) };
    for (const index of rerun.indexes) addRerun(state, { ...next, index });
  } else {
    tally.failed++;
    if (app.record.exitCode === undefined) amend(state, app, failureOf(record.index, outcome));
  }
  state.tallies.put(ask.record.id, tally);
  // A member that has only lost an output has done its part, so the others can finish.
  if (outputLost) return;
  for (const peer of gangOf(container)) stop(state, peer, "released", `Member ${record.index} of its gang has ended`);
}

function addRerun(state: State, rerun: Omit<RerunRecord, "id">): void {
  const id = state.takeId();
  state.reruns.add(id, { id, ...rerun });
}

function failureOf(
  index: number,
  { cause, exitCode, diagnostics }: ContainerEnd,
): { exitCode: number; diagnostics: string } {
  const words = diagnostics ? `failed: ${diagnostics}` : `exited with status ${exitCode}`;
  return { exitCode: cause === "timed-out" ? TIMED_OUT : Math.max(1, exitCode), diagnostics: `Task ${index} ${words}` };
}

export function finishIfDone(state: State, app: Application): void {
  if (app.over || app.pending > 0 || app.containers.length > 0) return;
  if (app.record.exitCode === undefined) conclude(state, app, "finish", "SUCCEEDED", "", { progress: 1 });
  else conclude(state, app, "fail", "FAILED", app.record.diagnostics, { progress: 1 });
}
