/** What a master would do for its tasks, done by the engine for an application that has none. */
import { MEMORY, VCORES } from "../values/resources.ts";
import type { Application, Ask, Container } from "../state/entities/entities.ts";
import type { ContainerEnd, RunHistory, TallyRecord } from "../records/records.ts";
import type { State } from "../state/state.ts";
import { amend, conclude } from "./applications.ts";
import { isBlameless, mayBeTheNodes, succeeded } from "../records/causes.ts";
import { stop } from "./containers.ts";
import { noteSetback, noteSuccess } from "./failed_nodes.ts";

type Draft = { -readonly [Field in keyof TallyRecord]: TallyRecord[Field] };

export function putTally(state: State, { storedTally }: Ask, tally: TallyRecord): void {
  if (storedTally === undefined) state.tallies.add(tally.ask, tally);
  else state.tallies.update(tally.ask, storedTally, tally);
}

export function tallyEnd(state: State, { ask, record }: Container, outcome: ContainerEnd): Draft {
  const tally = { ...ask.tally };
  const seconds = (state.nowMs - record.grantedMs) / 1000;
  tally.memorySeconds += Math.round(ask.size[MEMORY] * seconds);
  tally.vcoreSeconds += Math.round(ask.size[VCORES] * seconds);
  if (succeeded(outcome)) tally.succeeded++;
  else if (outcome.cause === "preempted") tally.preempted++;
  return tally;
}

export function settleTask(state: State, container: Container, outcome: ContainerEnd): void {
  const { ask, app, record } = container;
  const { gang, count, retries } = ask.record;
  const tally = tallyEnd(state, container, outcome);
  const gangAlreadyBroken = gang && (!!ask.reruns?.size || tally.failed > (tally.outputLost ?? 0));
  if (succeeded(outcome)) noteSuccess(state, container);
  if (gangAlreadyBroken) tally.succeeded = ask.tally.succeeded;
  if (succeeded(outcome) || gangAlreadyBroken) {
    putTally(state, ask, tally);
    return finishIfDone(state, app);
  }
  const failures = record.failures + (isBlameless(outcome.cause) ? 0 : 1);
  const outputLost = outcome.cause === "output-lost";
  if (outputLost) tally.outputLost = (tally.outputLost ?? 0) + 1;
  const givenUp = record.nodeLoss === "fatal";
  if (givenUp) tally.givenUp = (tally.givenUp ?? 0) + 1;
  const history = noteSetback(state, container, mayBeTheNodes(outcome.cause));
  if (failures > retries || outputLost || givenUp || (gang && tally.failed > 0)) {
    tally.failed++;
    if (app.record.exitCode === undefined) amend(state, app, failureOf(record.index, outcome));
  } else if (gang) {
    tally.succeeded = 0;
    for (let rank = 0; rank < count; rank++) addRerun(state, ask, rank, failures, history);
  } else {
    addRerun(state, ask, record.index, failures, history);
  }
  putTally(state, ask, tally);
  // A member that has only lost an output has done its part, so the others can finish.
  if (gang && !outputLost) {
    for (const peer of app.containers.filter((other) => other.ask === ask)) {
      stop(state, peer, "released", `Member ${record.index} of its gang has ended`);
    }
  }
  finishIfDone(state, app);
}

function addRerun(state: State, ask: Ask, index: number, failures: number, history: RunHistory | undefined): void {
  const id = state.takeId();
  state.reruns.add(id, { id, ask: ask.record.id, index, failures, ...(history && { history }) });
}

function failureOf(index: number, { exitCode, diagnostics }: ContainerEnd): { exitCode: number; diagnostics: string } {
  const words = diagnostics ? `failed: ${diagnostics}` : `exited with status ${exitCode}`;
  return { exitCode: exitCode > 0 ? exitCode : 1, diagnostics: `Task ${index} ${words}` };
}

export function finishIfDone(state: State, app: Application): void {
  if (app.over || app.pending > 0 || app.containers.length > 0) return;
  if (app.record.exitCode === undefined) conclude(state, app, "finish", "SUCCEEDED", "", { progress: 1 });
  else conclude(state, app, "fail", "FAILED", app.record.diagnostics, { progress: 1 });
}
