import { formatApplicationId, type HostedEngine } from "../engine/host.ts";
import { wasSubmitted } from "./auth/ids.ts";
import { Failure } from "./http/failure.ts";
import { ARCHIVE_INDEX } from "./store/mod.ts";

/** Refuses to read the logs and outputs of an application whose results are gone, so that none seem to be empty. */
export function requireResults(engine: HostedEngine, app: number): void {
  if (engine.applications.has(app)) return;
  const archived = engine.table(ARCHIVE_INDEX).get(app);
  if (archived ? !archived.resultsGone : !wasSubmitted(engine, app)) return;
  const fate = archived?.resultsGone === "deleted" ? "been deleted" : "expired";
  const id = formatApplicationId(engine.clusterId, app);
  throw new Failure("expired", `Cannot read the logs and outputs of ${id}: they have ${fate}`);
}
