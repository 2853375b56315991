import { requireApplication } from "../commands/lookup.ts";
import type { Core } from "../core/core.ts";
import { formatApplicationId } from "../values/ids.ts";
import type { Application } from "../state/entities/entities.ts";
import { findBlocker } from "./blocker.ts";
import { RemedySearch } from "./remedy.ts";
import type { Work } from "./sandbox.ts";
import type { Explanation, WaitReason } from "./types.ts";
import { describeBlocker } from "./wording.ts";

/** Nothing needs changing for these: the application is about to start, or no setting of ours decides. */
const WITHOUT_REMEDY = ["next-turn", "preempting", "plug-in", "unacknowledged-ends"];

/** Cheap enough for lists: it searches for no remedy. */
export function waitReason(core: Core, app: Application): WaitReason | undefined {
  const blocker = findBlocker(core, app);
  return blocker && describeBlocker(core.state, blocker);
}

/** Reads `core` before it returns; the work that it returns touches only copies. */
export function explain(core: Core, id: number): Work<Explanation> {
  const { state } = core;
  const app = requireApplication(state, id);
  const blocker = findBlocker(core, app);
  const reason = blocker && describeBlocker(state, blocker);
  const search = blocker && !WITHOUT_REMEDY.includes(blocker.cause.code) ? new RemedySearch(core, blocker) : undefined;
  const known = { application: formatApplicationId(state.clusterId, id), history: app.record.pastReasons ?? [] };
  return (function* (): Work<Explanation> {
    const remedy = search && (yield* search.run());
    return reason ? { ...known, reason: remedy ? { ...reason, remedy } : reason } : known;
  })();
}
