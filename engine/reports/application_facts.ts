import { MEMORY, VCORES } from "../values/resources.ts";
import type { ApplicationRecord, ApplicationState } from "../records/records.ts";
import type { State } from "../state/state.ts";
import type { Application } from "../view/mod.ts";

/** From 0 to 1: what its master reported or, without a master, the share of its tasks that have run. */
export function progressOf(app: Application): number {
  if (app.record.kind !== "masterless" || app.record.progress === 1) return app.record.progress;
  let tasks = 0;
  let done = 0;
  for (const { record, tally } of app.allAsks) {
    tasks += record.count;
    done += tally.succeeded + tally.failed;
  }
  for (const { record } of app.containers) done += record.report?.progress ?? 0;
  return tasks === 0 ? 0 : Math.min(1, done / tasks);
}

/** Resources times seconds, over all its containers so far. */
export function resourceSeconds(state: State, app: Application): { memorySeconds: number; vcoreSeconds: number } {
  let memorySeconds = 0;
  let vcoreSeconds = 0;
  for (const { tally } of app.allAsks) {
    memorySeconds += tally.memorySeconds;
    vcoreSeconds += tally.vcoreSeconds;
  }
  for (const { record, ask } of app.containers) {
    const seconds = (state.nowMs - record.grantedMs) / 1000;
    memorySeconds += ask.size[MEMORY] * seconds;
    vcoreSeconds += ask.size[VCORES] * seconds;
  }
  return { memorySeconds: Math.round(memorySeconds), vcoreSeconds: Math.round(vcoreSeconds) };
}

/** Hadoop shows its clients no FINISHING. Its other hidden states never outlast a step here. */
export function hadoopState({ state }: Pick<ApplicationRecord, "state">): ApplicationState {
  return state === "FINISHING" ? "FINISHED" : state;
}
