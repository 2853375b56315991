import type { Core } from "../engine/core/core.ts";
import { formatApplicationId } from "../engine/values/ids.ts";
import { wasSubmitted } from "./auth/ids.ts";
import { Failure } from "./http/failure.ts";
import { archiveIndex } from "./store/mod.ts";

/** Refuses to read the logs and outputs of an application whose results are gone, so that none seem to be empty. */
export function requireResults(core: Core, app: number): void {
  if (core.state.applications.get(app)) return;
  const archived = archiveIndex(core).get(app);
  if (archived ? !archived.resultsGone : !wasSubmitted(core, app)) return;
  const fate = archived?.resultsGone === "deleted" ? "been deleted" : "expired";
  const id = formatApplicationId(core.state.clusterId, app);
  throw new Failure("expired", `Cannot read the logs and outputs of ${id}: they have ${fate}`);
}
