import type { HostedEngine } from "../../../engine/host.ts";
import type { ResultContext } from "../result_context.ts";

/** What background work is given. It reaches the engine through the batch loop, as any request does. */
export interface MaintenanceContext extends ResultContext {
  readonly read: <T>(view: (engine: HostedEngine) => T) => Promise<T>;
  readonly write: <T>(work: (engine: HostedEngine) => T) => Promise<T>;
  /** Has the loop look again at what is due. */
  readonly wake: () => void;
}
