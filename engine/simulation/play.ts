import { configure } from "../commands/configure.ts";
import { containerEnded, stopContainer } from "../commands/containers.ts";
import { addLabel } from "../commands/labels.ts";
import { registerNode } from "../commands/nodes.ts";
import type { ConfigFile } from "../config/files/local.ts";
import { sourceOf, withProperties } from "../config/files/sources.ts";
import type { ConfigSource } from "../config/model/types.ts";
import type { Core } from "../core/core.ts";
import { InstantRunner } from "../core/instant_runner.ts";
import type { ContainerEnd } from "../records/records.ts";
import { durationText } from "../values/durations.ts";
import { Refusal } from "../values/errors.ts";
import type { Ask, Container } from "../view/mod.ts";
import { Calendar, type Moment } from "./calendar.ts";
import { sizeOf } from "./inputs.ts";
import type { Observation, Scenario, ScenarioApplication, ScenarioNodes, Simulation } from "./scenario.ts";
import { ScriptedApplication } from "./scripted_application.ts";
import { Tracer } from "./tracer.ts";

/** Whoever owns the engine that a scenario is played on. */
export interface PlayHost {
  /** With no records yet. */
  readonly core: Core;
  /** Called once the clock has moved, before anything happens in that second. */
  beginSecond?(): void;
  /** Where the core keeps change sets, it must take them. */
  afterStep?(): void;
  /** Called once nothing more can be granted in that second. */
  endSecond?(): void;
}

const MAX_LIVE_CONTAINERS = 2_000_000;
const GRANTS_A_STEP = 1000;
/** Well below the unheard ends at which an application is paused. */
const ENDS_A_BATCH = 256;
/** With nothing running and nothing to come, a wait that no timer has ended in this long is taken to be for ever. */
const PATIENCE_SECONDS = 3600;
const SUCCESS: ContainerEnd = { cause: "exited", exitCode: 0, diagnostics: "" };
const NO_CONTAINERS: readonly number[] = [];

/** One run of a scenario, second by second, leaving out those in which nothing can happen. */
export class Play {
  /** Those submitted so far, in that order. */
  readonly applications: ScriptedApplication[] = [];
  readonly #host: PlayHost;
  readonly #core: Core;
  readonly #runner: InstantRunner;
  readonly #scenario: Scenario;
  readonly #calendar = new Calendar();
  /** In the order of submission. */
  readonly #scripts: readonly ScenarioApplication[];
  /** By application id. */
  readonly #accepted: ScriptedApplication[] = [];
  readonly #touched: ScriptedApplication[] = [];
  readonly #tracer: Tracer | undefined;
  readonly #observations: Observation[] = [];
  /** With the variables that a later change may use, which the engine does not store. */
  #source: ConfigSource;
  #allocations = 0;
  #now = 0;

  constructor(scenario: Scenario, host: PlayHost, options: { files?: readonly ConfigFile[]; trace?: boolean } = {}) {
    const { files = [], trace } = options;
    this.#scenario = scenario;
    this.#host = host;
    this.#core = host.core;
    this.#runner = new InstantRunner(host.core, (container) => this.#noteEnd(container));
    const source = withProperties(sourceOf(files), scenario.config ?? {});
    this.#source = { ...source, fairAllocations: scenario.fairScheduler ?? source.fairAllocations };
    this.#core.initialize(0, this.#source, "scenario");
    for (const [name, { exclusive }] of Object.entries(scenario.labels ?? {})) {
      addLabel(this.#core.state, name, exclusive ?? true);
    }
    for (const { at, config } of scenario.changes ?? []) this.#calendar.on(at ?? 0).changes.push(config ?? {});
    for (const nodes of scenario.nodes ?? []) this.#calendar.on(nodes.at ?? 0).nodes.push(nodes);
    for (const at of scenario.observe ?? []) this.#calendar.on(at).observed = true;
    this.#scripts = (scenario.apps ?? []).toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0));
    this.#tracer = trace ? new Tracer(this.#core.state) : undefined;
  }

  /** Plays up to the last second that is observed. */
  run(): Simulation {
    const last = (this.#scenario.observe ?? []).reduce((latest, at) => Math.max(latest, at), 0);
    for (let at = 0; at <= last; at = this.#nextAt()) this.#playSecond(at);
    return this.#outcome(last);
  }

  /** Plays until every application has ended or can be seen never to start. All tasks must have `seconds`. */
  runOut(): Simulation {
    const { state } = this.#core;
    let busyAt = 0;
    for (let at = 0; at < Infinity; at = this.#nextAt()) {
      const busy = state.containers.size > 0 || this.#nextSubmissionAt() < Infinity;
      if (!busy && at > 0 && (state.unfinished.size === 0 || at > busyAt + PATIENCE_SECONDS)) break;
      if (busy) busyAt = at;
      this.#playSecond(at);
    }
    return this.#outcome(busyAt);
  }

  #outcome(until: number): Simulation {
    const outcome = { observations: this.#observations, allocations: this.#allocations };
    const trace = this.#tracer?.finish(until, this.applications.flatMap((scripted) => scripted.times() ?? []));
    return trace ? { ...outcome, trace } : outcome;
  }

  #nextSubmissionAt(): number {
    const next = this.applications.length;
    return next < this.#scripts.length ? this.#scripts[next].at ?? 0 : Infinity;
  }

  #nextAt(): number {
    const deadlineAt = Math.max(this.#now + 1, Math.ceil(this.#core.nextDeadlineMs() / 1000));
    return Math.min(this.#calendar.nextAt, this.#nextSubmissionAt(), deadlineAt);
  }

  #playSecond(at: number): void {
    const core = this.#core;
    const { state } = core;
    const moment = this.#calendar.on(at);
    this.#now = at;
    core.setTime(at * 1000, at * 1000);
    this.#host.beginSecond?.();
    for (const change of moment.changes) {
      this.#source = withProperties(this.#source, change);
      configure(state, this.#source, { author: "scenario" });
    }
    for (const nodes of moment.nodes) this.#join(nodes);
    this.#endWork(moment);
    while (this.#nextSubmissionAt() === at) this.#submit(this.#scripts[this.applications.length]);
    for (const scripted of inOrder(moment.speaking)) {
      scripted.speak();
      this.#touch(scripted);
      this.#runner.carryOutStops();
      if (scripted.done) this.#calendar.on(at + 1).closing.push(scripted);
    }
    this.#settle();
    this.#reviewTouched();
    this.#host.endSecond?.();
    this.#tracer?.sample(at);
    if (moment.observed) this.#observe();
    this.#calendar.pass();
  }

  #join(nodes: ScenarioNodes): void {
    const { state } = this.#core;
    const { memoryMb, vcores, resources, label } = sizeOf(nodes);
    const { rack, attributes } = nodes;
    for (let left = nodes.count ?? 1; left > 0; left--) {
      const id = `node-${state.nodes.size + 1}`;
      registerNode(state, {
        id,
        memoryMb,
        vcores,
        resources,
        label,
        rack,
        attributes,
        session: "",
        known: NO_CONTAINERS,
      });
    }
  }

  #endWork({ at, endingContainers, closing }: Moment): void {
    const { state, dispatcher } = this.#core;
    dispatcher.admit();
    for (const id of endingContainers) {
      const container = state.containers.get(id);
      if (container === undefined) continue;
      const scripted = this.#accepted[container.record.app];
      if (scripted.script.killAt === at) continue;
      this.#endTask(scripted, container);
      if (state.ended.size >= ENDS_A_BATCH) this.#runner.carryOutStops();
      if (scripted.done) closing.push(scripted);
    }
    this.#runner.carryOutStops();
    // Hadoop admits after each event, so who gets the masters' share depends on their order.
    for (const scripted of inOrder(closing)) {
      const { app } = scripted;
      if (!app) continue;
      if (scripted.script.killAt === at) scripted.kill();
      else scripted.finish();
      this.#touch(scripted);
      this.#runner.exitMaster(app);
      dispatcher.admit();
    }
  }

  /** The engine would stop a task at its timeout too, but only after this second's submissions. */
  #endTask(scripted: ScriptedApplication, container: Container): void {
    const { state } = this.#core;
    const { record, ask } = container;
    const { timeoutMs = Infinity } = ask.record;
    const inTime = timeoutMs === Infinity || runSeconds(scripted, ask) * 1000 <= timeoutMs;
    scripted.noteRun(container, inTime ? "finished" : "timed-out");
    if (inTime) containerEnded(state, record.node, record.id, SUCCESS);
    else stopContainer(state, record.id, "timed-out", `It ran for its limit of ${durationText(timeoutMs)}`);
  }

  #submit(script: ScenarioApplication): void {
    const { groups } = this.#scenario;
    const user = script.user ?? "user";
    const known = groups && Object.hasOwn(groups, user) ? groups[user] : undefined;
    const scripted = new ScriptedApplication(this.#core.state, script, this.applications.length, known);
    this.applications.push(scripted);
    if (scripted.id === 0) return;
    this.#accepted[scripted.id] = scripted;
    const { killAt } = script;
    if (typeof killAt === "number" && killAt > this.#now) this.#calendar.on(killAt).closing.push(scripted);
    this.#touch(scripted);
    this.#core.dispatcher.admit();
  }

  #settle(): void {
    for (const granted of this.#runner.settle(GRANTS_A_STEP)) {
      this.#noteGrants(granted);
      this.#host.afterStep?.();
      if (this.#core.state.containers.size <= MAX_LIVE_CONTAINERS) continue;
      const cause = `it runs over ${MAX_LIVE_CONTAINERS} containers at once`;
      throw new Refusal("limit-exceeded", `Cannot play the scenario: ${cause}`);
    }
  }

  #noteGrants(granted: readonly Container[]): void {
    this.#allocations += granted.length;
    let ending: number[] | undefined;
    for (let index = 0; index < granted.length; index++) {
      const { ask, record } = granted[index];
      if (index === 0 || ask !== granted[index - 1].ask) ending = this.#noteGrantTo(ask);
      ending?.push(record.id);
    }
  }

  /** Returns the list of the second in which the ask's new containers end, if they do. */
  #noteGrantTo(ask: Ask): number[] | undefined {
    const scripted = this.#accepted[ask.record.app];
    this.#touch(scripted);
    if (ask.record.master) return void this.#calendar.on(this.#now + 1).speaking.add(scripted);
    const seconds = Math.min(runSeconds(scripted, ask), Math.ceil((ask.record.timeoutMs ?? Infinity) / 1000));
    return seconds < Infinity ? this.#calendar.on(this.#now + seconds).endingContainers : undefined;
  }

  /** A container counts as lost if it was preempted, or went with a master that was. */
  #noteEnd(container: Container): void {
    const { record, ask, app } = container;
    const scripted = this.#accepted[record.app];
    this.#touch(scripted);
    if (record.end!.cause !== "preempted" && record.attempt === app.record.attempt) return;
    scripted.noteLost(container);
    if (scripted.hasMaster && !ask.record.master && record.attempt === app.record.attempt) {
      this.#calendar.on(this.#now + 1).speaking.add(scripted);
    }
  }

  #touch(scripted: ScriptedApplication): void {
    if (!scripted.touched) this.#touched.push(scripted);
    scripted.touched = true;
  }

  #reviewTouched(): void {
    for (const scripted of this.#touched) {
      scripted.touched = false;
      scripted.review(this.#now);
    }
    this.#touched.length = 0;
    this.#host.afterStep?.();
  }

  #observe(): void {
    const apps = Object.fromEntries(this.applications.map((scripted) => [scripted.script.name, scripted.observe()]));
    this.#observations.push({ at: this.#now, apps });
  }
}

const runSeconds = (scripted: ScriptedApplication, ask: Ask): number =>
  Math.max(1, scripted.scriptOf(ask).seconds ?? Infinity);

const inOrder = (some: Iterable<ScriptedApplication>): ScriptedApplication[] =>
  [...some].sort((a, b) => a.order - b.order);
