import { requireApplication } from "../commands/lookup.ts";
import type { Core } from "../core/core.ts";
import { formatApplicationId } from "../values/ids.ts";
import type { Application } from "../view/mod.ts";
import { findBlocker } from "./blocker.ts";
import { RemedySearch, tunablesOf } from "./remedy.ts";
import type { Work } from "./sandbox.ts";
import type { Explanation, WaitReason } from "./types.ts";
import { reasonFor } from "./wording.ts";

/** Cheap enough for lists: it searches for no remedy. */
export function waitReason(core: Core, app: Application): WaitReason | undefined {
  const blocker = findBlocker(core, app);
  return blocker && reasonFor(blocker.code, blocker.describe());
}

/** Reads `core` before it returns; the work that it returns touches only copies. */
export function explain(core: Core, id: number): Work<Explanation> {
  const { state } = core;
  const app = requireApplication(state, id);
  const blocker = findBlocker(core, app);
  const description = blocker?.describe();
  const reason = blocker && reasonFor(blocker.code, description!);
  const tunables = description ? tunablesOf(description) : [];
  const search = tunables.length > 0 ? new RemedySearch(core, blocker!.ask, tunables) : undefined;
  const known = { application: formatApplicationId(state.clusterId, id), history: app.record.pastReasons ?? [] };
  return (function* (): Work<Explanation> {
    const remedy = search && (yield* search.run());
    return reason ? { ...known, reason: remedy ? { ...reason, remedy } : reason } : known;
  })();
}
