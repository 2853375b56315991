import { containerEnded, containerStarted } from "../../engine/commands/containers.ts";
import { registerMaster } from "../../engine/commands/masters.ts";
import { TestPool } from "../support/engine.ts";

export const launch = { command: ["true"] };
export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;

const PATIENT = {
  "yarn.nm.liveness-monitor.expiry-interval-ms": `${500 * HOUR_MS}`,
  "yarn.am.liveness-monitor.expiry-interval-ms": `${500 * HOUR_MS}`,
};

/** The engine as the server runs it. Nodes and masters need not be heard from, unless the properties say so. */
export class ServedPool extends TestPool {
  constructor(properties = {}, options = {}) {
    super({ ...PATIENT, ...properties }, { instant: false, ...options });
  }

  /** Settles, and reports each container that was granted as started. */
  start() {
    const granted = this.settle();
    for (const { node, id } of granted) this.run(containerStarted, node, id);
    return granted;
  }

  end({ node, id }, cause, exitCode = 1, more = {}) {
    this.run(containerEnded, node, id, { cause, exitCode, diagnostics: "", ...more });
  }

  register(app) {
    this.run(registerMaster, app, this.app(app).record.attempt, { session: "s" });
    return app;
  }

  outcome(app) {
    const { finalStatus, diagnostics } = this.app(app).record;
    return [finalStatus, diagnostics];
  }
}
