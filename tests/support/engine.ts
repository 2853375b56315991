import assert from "node:assert/strict";
import { submitApplication } from "../../engine/commands/applications.ts";
import { configure } from "../../engine/commands/configure.ts";
import { containerEnded } from "../../engine/commands/containers.ts";
import { registerNode } from "../../engine/commands/nodes.ts";
import { Core } from "../../engine/core/core.ts";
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

/** A core on a fake clock, embedded unless the options say otherwise, which audits itself whenever it settles. */
export class TestPool {
  constructor(properties = {}, { fairAllocations, ...options } = {}) {
    this.core = new Core({ embedded: true, ...options });
    this.state = this.core.state;
    this.core.initialize(1, { properties, fairAllocations }, "test");
  }

  /** Runs a command as a host does: whole or not at all. */
  run(command, ...args) {
    return this.core.atomically(() => command(this.state, ...args));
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
      const outcome = this.core.step();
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
