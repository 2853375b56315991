import * as applications from "../commands/applications.ts";
import { configure, withQueueEdit } from "../commands/configure.ts";
import { containerEnded } from "../commands/containers.ts";
import { addLabel } from "../commands/labels.ts";
import { requireApplication, requireUnfinished } from "../commands/lookup.ts";
import { finishMaster, registerMaster, updateAsks } from "../commands/masters.ts";
import { drainNode, registerNode, removeNode } from "../commands/nodes.ts";
import { putOnHold, takeOffHold } from "../commands/on_hold.ts";
import { SMALL_POOL } from "../config/defaults.ts";
import type { QueueEdit } from "../config/edits/types.ts";
import type { ConfigSource, Problem } from "../config/model/types.ts";
import { Core } from "../core/core.ts";
import { InstantRunner } from "../core/instant_runner.ts";
import { ReasonLog } from "../explain/reason_log.ts";
import { pluginsOf } from "../plugins/types.ts";
import { BetweenSteps } from "./between_steps.ts";
import { ENGINE_OPTIONS, NODE, requireKnownAsks, requireKnownSubmission } from "./known_fields.ts";
import type {
  ApplicationStatus,
  EngineConfig,
  EngineOptions,
  Grant,
  QueueStatus,
  Step,
  StoppedContainer,
} from "./types.ts";
import { Refusal } from "../values/errors.ts";
import { requireKnown } from "../values/fields.ts";
import { explain } from "../explain/explain.ts";
import { planConfig } from "../explain/plan.ts";
import { finish } from "../explain/sandbox.ts";
import type { ConfigPlan, Explanation } from "../explain/types.ts";
import { formatApplicationId, formatContainerId, parseApplicationId, parseContainerId } from "../values/ids.ts";
import type { AskInput, NodeInput, Submission } from "../values/inputs.ts";
import { sourceOf, withProperties } from "../config/files/sources.ts";
import type { ApplicationRecord, FinalStatus } from "../records/records.ts";
import type { State } from "../state/state.ts";
import { describeQueue } from "../reports/queue_report.ts";
import type { Container } from "../view/mod.ts";

const CLUSTER = 0;
const SESSION = "embedded";
const ENDED_APPLICATIONS_KEPT = 1000;

/**
 * The scheduler, for a program that runs the containers itself. It has no clock, no I/O and no randomness, and needs
 * no permissions. A refused call throws a `Refusal` and changes nothing.
 *
 * @example
 * ```ts
 * import { Engine } from "@heddle/heddle/engine";
 *
 * const engine = new Engine();
 * engine.addNode({ id: "worker-1", memoryMb: 8192, vcores: 8 });
 * engine.submit({ user: "ci", asks: [{ count: 4, memoryMb: 1024 }] });
 * for (const container of engine.step(0).granted) engine.complete(container.id);
 * ```
 */
export class Engine {
  readonly #core: Core;
  readonly #state: State;
  readonly #runner: InstantRunner;
  readonly #reasons: ReasonLog;
  readonly #stopped: StoppedContainer[] = [];
  readonly #betweenSteps = new BetweenSteps();
  #stepping = false;
  /** The first step's time, from which the engine counts, so that any clock will do. */
  #originMs: number | undefined;

  /** Makes an engine with no nodes. */
  constructor(options: EngineOptions = {}) {
    requireKnown("the options", options, ENGINE_OPTIONS);
    const { config, seed } = options;
    this.#core = new Core({ ...pluginsOf(options), seed, expiries: false, changeSets: false });
    this.#state = this.#core.state;
    this.#runner = new InstantRunner(this.#core, (container) => this.#noteEnd(container));
    this.#reasons = new ReasonLog(this.#core);
    this.#core.initialize(CLUSTER, config === undefined ? SMALL_POOL : toSource(config), SESSION);
  }

  /** Replaces the configuration, whole or not at all, and returns its warnings. */
  configure(config: EngineConfig): Problem[] {
    return this.#run(configure, toSource(config), { author: SESSION }).problems;
  }

  /** Adds, changes or removes one queue, and returns the new configuration's warnings. */
  editQueue(edit: QueueEdit): Problem[] {
    return this.#run(configure, withQueueEdit(this.#state, edit), { author: SESSION }).problems;
  }

  /** Declares a node label. A node that brings an undeclared one makes it exclusive. */
  addLabel(name: string, options: { exclusive?: boolean } = {}): void {
    requireKnown("the label", options, { exclusive: true });
    this.#run(addLabel, name, options.exclusive ?? true);
  }

  /** Adds a node, or changes the one of that id while its containers run on. */
  addNode(node: NodeInput): void {
    requireKnown("the node", node, NODE);
    const before = this.#state.nodes.get(node.id);
    const known = before?.containers.map(({ record }) => record.id) ?? [];
    if (before?.record.state === "DECOMMISSIONED") this.#run(removeNode, node.id);
    this.#run(registerNode, { ...node, session: `${before?.record.incarnation}`, known });
  }

  /** Gives a node no new containers, and stops those that outlast the timeout. */
  drainNode(id: string, timeoutMs?: number): void {
    this.#run(drainNode, id, timeoutMs);
  }

  /** Takes a node out. Its tasks run again elsewhere, at no cost to their retries. */
  removeNode(id: string): void {
    this.#run(removeNode, id);
  }

  /** Returns the new application's id. */
  submit(submission: Submission): string {
    requireKnownSubmission(submission);
    const id = this.#run(applications.submitApplication, submission);
    this.#betweenSteps.noteAsks(requireApplication(this.#state, id));
    return formatApplicationId(CLUSTER, id);
  }

  /** Speaks for an application's master: adds asks, or changes the count of those whose id is known. */
  request(application: string, asks: readonly AskInput[]): void {
    requireKnownAsks(asks);
    this.#asMaster(application, ({ id }) => updateAsks(this.#state, id, asks));
    this.#betweenSteps.noteAsks(requireApplication(this.#state, numberOf(application)));
  }

  /** Speaks for an application's master: ends the application. One without a master ends by itself. */
  finish(application: string, status: FinalStatus = "SUCCEEDED", diagnostics = ""): void {
    this.#asMaster(
      application,
      ({ id, attempt }) => finishMaster(this.#state, id, attempt, SESSION, status, diagnostics),
    );
    this.#runner.exitMaster(requireApplication(this.#state, numberOf(application)));
  }

  /** Reports that a container has ended. One that the engine has already taken back is ignored. */
  complete(container: string, exitCode = 0): void {
    const id = parseContainerId(container)?.id;
    if (id === undefined) throw new Refusal("not-found", `Cannot find the container "${container}"`);
    const node = this.#state.containers.get(id)?.record.node;
    if (node !== undefined) this.#run(containerEnded, node, id, { cause: "exited", exitCode, diagnostics: "" });
  }

  /** Ends an application; the next step lists its containers as stopped. */
  kill(application: string, diagnostics = "Killed"): void {
    this.#run(applications.killApplication, numberOf(application), diagnostics);
  }

  /** Gives an application no new containers until it is released. Those that it has run on. */
  hold(application: string): void {
    const { id, user } = requireApplication(this.#state, numberOf(application)).record;
    this.#run(putOnHold, id, { by: user, byAdministrator: false });
  }

  /** Lets an application that is on hold go on. */
  release(application: string): void {
    const app = requireApplication(this.#state, numberOf(application));
    this.#run(takeOffHold, app.record.id, true);
    this.#betweenSteps.noteAsks(app);
  }

  /** Moves an application, with its containers, to another leaf queue. */
  move(application: string, queue: string): void {
    this.#run(applications.moveApplication, numberOf(application), queue);
  }

  /** Changes an application's priority, up to `yarn.cluster.max-application-priority`. */
  setPriority(application: string, priority: number): void {
    this.#run(applications.setPriority, numberOf(application), priority);
  }

  /**
   * Fires the timers that are due and grants all that can be granted. Where scheduling is driven by heartbeats, each
   * node has one turn.
   */
  step(nowMs: number): Step {
    const core = this.#core;
    const state = this.#state;
    if (!Number.isFinite(nowMs)) throw new Refusal("invalid-request", `Cannot step to the time ${nowMs}`);
    this.#originMs ??= nowMs;
    const originMs = this.#originMs;
    const lastStepMs = state.nowMs;
    core.setTime(Math.max(lastStepMs, nowMs - originMs), nowMs);
    this.#betweenSteps.settle(state, lastStepMs);
    this.#stepping = true;
    this.#runner.sendHeartbeats();
    const granted: Grant[] = [];
    for (let more = true; more;) {
      const outcome = this.#runner.step();
      for (const container of outcome.granted) granted.push(grantOf(container));
      more = outcome.more;
    }
    this.#stepping = false;
    this.#reasons.update();
    this.#forgetOldApplications();
    const warned = Array.from(state.warned, (container) => ({
      ...grantOf(container),
      stopsAtMs: originMs + container.record.preemption!.killAtMs,
    }));
    const faults = core.takePluginFaults();
    return { granted, stopped: this.#stopped.splice(0), warned, faults, nextStepMs: originMs + core.nextDeadlineMs() };
  }

  /** An application's state. At least the newest 1,000 that have ended are kept. */
  application(id: string): ApplicationStatus {
    const app = requireApplication(this.#state, numberOf(id));
    const { record, containers } = app;
    const pending = app.pending + app.throttled;
    const { name, user, queue, state, finalStatus, diagnostics } = record;
    return { id, name, user, queue, state, finalStatus, diagnostics, containers: containers.map(grantOf), pending };
  }

  /** Why an application waits, as of the last step, and the smallest change that would start it. */
  explain(application: string): Explanation {
    return finish(explain(this.#core, numberOf(application)));
  }

  /** What a configuration would do, found by running the scheduler on a copy. Nothing changes. */
  plan(config: EngineConfig): ConfigPlan {
    return finish(planConfig(this.#core, toSource(config)));
  }

  /** The queues in one partition, parents first. */
  queues(label = ""): QueueStatus[] {
    if (label !== "" && !this.#state.labels.get(label)) {
      throw new Refusal("not-found", `Cannot find the label "${label}"`);
    }
    return [...this.#state.queues.values()].filter(({ config }) => !config.shadow).map((queue) => {
      const { path, guaranteed, maximum, used, pending, applications } = describeQueue(this.#core, queue, label);
      return { path, guaranteed, maximum, used, pending, applications };
    });
  }

  #run<Args extends unknown[], Result>(command: (state: State, ...args: Args) => Result, ...args: Args): Result {
    const result = this.#core.atomically(() => command(this.#state, ...args));
    this.#runner.carryOutStops();
    return result;
  }

  #asMaster(application: string, act: (record: ApplicationRecord) => void): void {
    const { record } = requireUnfinished(this.#state, numberOf(application), "act as master");
    this.#run((state) => {
      registerMaster(state, record.id, record.attempt, { session: SESSION });
      act(record);
    });
  }

  #noteEnd(container: Container): void {
    const { cause } = container.record.end!;
    if (!this.#stepping) this.#betweenSteps.noteEnd(container);
    if (cause !== "exited") this.#stopped.push({ ...grantOf(container), cause });
  }

  #forgetOldApplications(): void {
    const state = this.#state;
    const unfinished = state.queues.root.applications;
    if (state.applications.size - unfinished <= Math.max(2 * ENDED_APPLICATIONS_KEPT, unfinished)) return;
    const ended = [...state.applications.values()].filter(({ over }) => over).map(({ record }) => record);
    ended.sort((a, b) => a.endedMs! - b.endedMs!);
    for (const { id } of ended.slice(0, -ENDED_APPLICATIONS_KEPT)) applications.forgetApplication(state, id);
  }
}

function toSource(config: EngineConfig): ConfigSource {
  if (typeof config === "string") return sourceOf([{ name: "config", text: config }]);
  return Array.isArray(config)
    ? sourceOf(config)
    : withProperties({ properties: {} }, config as Record<string, string>);
}

function numberOf(application: string): number {
  const parsed = parseApplicationId(application);
  if (parsed) return parsed.app;
  throw new Refusal("not-found", `Cannot find the application "${application}"`);
}

function grantOf({ record, ask }: Container): Grant {
  return {
    id: formatContainerId(CLUSTER, record),
    application: formatApplicationId(CLUSTER, record.app),
    ask: ask.record.name,
    index: record.index,
    node: record.node,
    size: ask.record.size,
  };
}
