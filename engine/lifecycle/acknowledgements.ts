/** An end stays in memory until its master has acknowledged it. This bounds what masters that never do can leave. */
import type { State } from "../state/state.ts";
import { amend, completeFinishing, failAttempt } from "./applications.ts";
import { amendContainer } from "./containers.ts";
import { releaseHolds } from "../holds/updates.ts";
import type { Application } from "../view/mod.ts";

/** A master with this many unacknowledged ends gets no more containers. */
const PAUSE_AT = 1000;
/** The same, once all masters together have `CROWDED_AT`. */
const PAUSE_WHEN_CROWDED_AT = 10;
const CROWDED_AT = 10_000;
/** Beyond this many in the pool, the masters that have left one for `GRACE_MS` fail. */
const FAIL_BEYOND = 20_000;
/** A sound master may be told of any number of ends at once, as when a rack is lost. */
const GRACE_MS = 30_000;

/** Pauses or resumes the application's grants, after its unacknowledged ends have changed. */
export function reviewPause(state: State, app: Application): void {
  const limit = state.unacknowledgedEnds.size < CROWDED_AT ? PAUSE_AT : PAUSE_WHEN_CROWDED_AT;
  const paused = app.unacknowledgedEnds >= limit;
  if (paused === (app.record.paused ?? false)) return;
  for (const ask of paused ? app.asks.values() : []) releaseHolds(state, ask);
  amend(state, app, { paused });
}

/** News that no master will come for would keep its containers for ever. */
export function dropNews(state: State, app: Application): void {
  for (const container of [...app.news]) {
    amendContainer(state, container, { seen: container.record.revision });
  }
  reviewPause(state, app);
}

export function failUnresponsiveMasters(state: State): void {
  while (state.unacknowledgedEnds.size > FAIL_BEYOND) {
    const [{ app, record }] = state.unacknowledgedEnds;
    if (state.nowMs - (record.endedMs ?? record.grantedMs) < GRACE_MS) return;
    const words = `It did not acknowledge the ends of ${app.unacknowledgedEnds} containers`;
    if (app.record.state === "FINISHING") completeFinishing(state, app);
    else if (!app.over) failAttempt(state, app, words, true);
    dropNews(state, app);
  }
}
