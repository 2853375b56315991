import assert from "node:assert/strict";
import { submitApplication } from "../../engine/commands/applications.ts";
import { configure } from "../../engine/commands/configure.ts";
import { containerEnded } from "../../engine/commands/containers.ts";
import { registerNode } from "../../engine/commands/nodes.ts";
import { Core } from "../../engine/core/core.ts";
import { InstantRunner } from "../../engine/core/instant_runner.ts";
import { ReasonLog } from "../../engine/explain/reason_log.ts";
import { endedToForget, forgetEnded } from "../../engine/lifecycle/forgetting.ts";
import { withProperties } from "../../engine/config/files/sources.ts";

export const CS = "yarn.scheduler.capacity.";
export const DOMINANT = {
  [`${CS}resource-calculator`]: "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
};

/** Puts the capacity scheduler's prefix before each name. */
export const capacity = (properties) =>
  Object.fromEntries(
    Object.entries(properties).map(([name, value]) => [CS + name, value === null ? null : `${value}`]),
  );

/**
 * A core on a fake clock, which audits itself whenever it settles. Containers start and stop at once, and `ended` lists
 * their last records. With `instant: false` the test plays the agents itself, and the silent expire.
 */
export class TestPool {
  ended = [];

  constructor(properties = {}, { fairAllocations, instant = true, ...options } = {}) {
    this.options = { expiries: !instant, ...options };
    this.core = new Core(this.options);
    this.state = this.core.state;
    this.runner = instant ? new InstantRunner(this.core, ({ record }) => this.ended.push(record)) : undefined;
    this.reasons = new ReasonLog(this.core);
    this.core.initialize(1, { properties, fairAllocations }, "test");
  }

  /** Runs a command as a host does: whole or not at all. */
  run(command, ...args) {
    const result = this.core.atomically(() => command(this.state, ...args));
    this.runner?.carryOutStops();
    return result;
  }

  step(budget) {
    const outcome = (this.runner ?? this.core).step(budget);
    if (!outcome.more) this.reasons.update();
    return outcome;
  }

  addNode(id, facts = {}) {
    return this.run(registerNode, { id, memoryMb: 4096, vcores: 4, session: "first", known: [], ...facts });
  }

  /** Names them n1, n2 and so on. */
  addNodes(count, facts = {}) {
    for (let left = count; left > 0; left--) this.addNode(`n${this.state.nodes.size + 1}`, facts);
    return this;
  }

  submit(submission) {
    return this.run(submitApplication, { user: "ann", ...submission });
  }

  reconfigure(changes) {
    return this.run(configure, withProperties(this.state.configRecord, changes), { author: "test" });
  }

  /** Returns the records of the containers granted. */
  settle() {
    const granted = [];
    for (let more = true, steps = 0; more; steps++) {
      assert.ok(steps < 10_000, "the scheduler never settles");
      const outcome = this.step();
      granted.push(...outcome.granted.map(({ record }) => record));
      more = outcome.more;
    }
    assert.deepEqual(this.core.audit(), []);
    return granted;
  }

  /** Moves the clock on, settling at each deadline on the way. */
  advance(ms) {
    const until = this.state.nowMs + ms;
    const granted = [];
    do {
      const next = Math.min(until, Math.max(this.core.nextDeadlineMs(), this.state.nowMs + 1));
      this.core.setTime(next, next);
      granted.push(...this.settle());
    } while (this.state.nowMs < until);
    return granted;
  }

  /** Forgets the ended containers that are past the bounds, as a host does once it has stored them. */
  forgetOffered() {
    this.run(forgetEnded, endedToForget(this.state).map(({ record }) => record.id));
  }

  app(id) {
    return this.state.applications.get(id);
  }

  /** The records of its live containers, oldest first. */
  containers(id) {
    return this.app(id).containers.map(({ record }) => record).sort((a, b) => a.id - b.id);
  }

  count(id) {
    return this.app(id).containers.length;
  }

  complete({ node, id }, exitCode = 0) {
    this.run(containerEnded, node, id, { cause: "exited", exitCode, diagnostics: "" });
  }
}
