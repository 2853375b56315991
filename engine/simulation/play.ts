import { configure } from "../commands/configure.ts";
import { containerEnded } from "../commands/containers.ts";
import { addLabel } from "../commands/labels.ts";
import { registerNode } from "../commands/nodes.ts";
import type { ConfigFile } from "../config/files/read.ts";
import { sourceOf, withProperties } from "../config/files/sources.ts";
import type { Core } from "../core/core.ts";
import { InstantRunner } from "../core/instant_runner.ts";
import type { ContainerEnd } from "../records/records.ts";
import { Refusal } from "../values/errors.ts";
import type { Container } from "../view/mod.ts";
import { Calendar, type Moment } from "./calendar.ts";
import type { Observation, ObservedApplication, Scenario, ScenarioNodes, Simulation } from "./scenario.ts";
import { ScriptedMaster, sizeOf } from "./scripted_master.ts";
import { Tracer } from "./tracer.ts";

/** Whoever owns the engine that a scenario is played on. */
export interface PlayHost {
  /** With no records yet. */
  readonly core: Core;
  /** Called once the clock has moved, before anything happens in that second. */
  beginSecond?(): void;
  /** Must take or discard the step's changes. */
  afterStep(): void;
  /** Called once nothing more can be granted in that second. */
  endSecond?(): void;
}

const MAX_LIVE_CONTAINERS = 2_000_000;
const GRANTS_A_STEP = 1000;
/** Well below the unheard ends at which an application is paused. */
const ENDS_A_BATCH = 256;
const SUCCESS: ContainerEnd = { cause: "exited", exitCode: 0, diagnostics: "" };
const NO_CONTAINERS: readonly number[] = [];

/** One run of a scenario, second by second, leaving out those in which nothing can happen. */
export class Play {
  readonly #host: PlayHost;
  readonly #core: Core;
  readonly #runner: InstantRunner;
  readonly #scenario: Scenario;
  readonly #calendar = new Calendar();
  readonly #masters: ScriptedMaster[] = [];
  /** By application id. */
  readonly #accepted: ScriptedMaster[] = [];
  readonly #tracer: Tracer | undefined;
  readonly #observations: Observation[] = [];
  #allocations = 0;
  #now = 0;

  constructor(scenario: Scenario, host: PlayHost, options: { files?: readonly ConfigFile[]; trace?: boolean } = {}) {
    const { files = [], trace } = options;
    this.#scenario = scenario;
    this.#host = host;
    this.#core = host.core;
    this.#runner = new InstantRunner(host.core, (container) => this.#noteEnd(container));
    const source = withProperties(sourceOf(files), scenario.config ?? {});
    this.#core.initialize(
      0,
      { ...source, fairAllocations: scenario.fairScheduler ?? source.fairAllocations },
      "scenario",
    );
    for (const [name, { exclusive }] of Object.entries(scenario.labels ?? {})) {
      addLabel(this.#core.state, name, exclusive ?? true);
    }
    for (const { at, config } of scenario.changes ?? []) this.#calendar.on(at ?? 0).changes.push(config ?? {});
    for (const nodes of scenario.nodes ?? []) this.#calendar.on(nodes.at ?? 0).nodes.push(nodes);
    for (const app of scenario.apps ?? []) this.#calendar.on(app.at ?? 0).submissions.push(app);
    for (const at of scenario.observe ?? []) this.#calendar.on(at).observed = true;
    this.#tracer = trace ? new Tracer(this.#core.state) : undefined;
  }

  run(): Simulation {
    const calendar = this.#calendar;
    const core = this.#core;
    const last = (this.#scenario.observe ?? []).reduce((latest, at) => Math.max(latest, at), 0);
    while (this.#now <= last) {
      this.#playSecond(calendar.on(this.#now));
      calendar.pass();
      this.#now = Math.min(calendar.nextAt, Math.max(this.#now + 1, Math.ceil(core.nextDeadlineMs() / 1000)));
    }
    const observations = this.#observations;
    const allocations = this.#allocations;
    const tracer = this.#tracer;
    return tracer ? { observations, allocations, trace: tracer.finish(last) } : { observations, allocations };
  }

  #playSecond(moment: Moment): void {
    const core = this.#core;
    const { state } = core;
    core.setTime(moment.at * 1000, moment.at * 1000);
    this.#host.beginSecond?.();
    for (const change of moment.changes) {
      configure(state, withProperties(state.configRecord, change), { author: "scenario" });
    }
    for (const nodes of moment.nodes) this.#join(nodes);
    this.#endWork(moment);
    for (const script of moment.submissions) {
      const { groups } = this.#scenario;
      const user = script.user ?? "user";
      const known = groups && Object.hasOwn(groups, user) ? groups[user] : undefined;
      this.#enrol(new ScriptedMaster(state, script, this.#masters.length, known));
    }
    for (const master of inOrder(moment.speaking)) {
      master.speak();
      this.#runner.carryOutStops();
      if (master.done) this.#calendar.on(moment.at + 1).closing.push(master);
    }
    this.#settle();
    this.#host.endSecond?.();
    this.#tracer?.sample(moment.at);
    if (moment.observed) this.#observe();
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
      const master = this.#accepted[container.record.app];
      if (master.script.killAt === at) continue;
      master.noteFinished(Number(container.ask.record.name));
      containerEnded(state, container.record.node, id, SUCCESS);
      if (state.ended.size >= ENDS_A_BATCH) this.#runner.carryOutStops();
      if (master.done) closing.push(master);
    }
    this.#runner.carryOutStops();
    // Hadoop admits after each event, so who gets the masters' share depends on their order.
    for (const master of inOrder(closing)) {
      if (master.script.killAt === at) master.kill();
      else master.finish();
      this.#runner.exitMaster(master.app!);
      dispatcher.admit();
    }
  }

  #enrol(master: ScriptedMaster): void {
    this.#masters.push(master);
    if (master.id === 0) return;
    this.#accepted[master.id] = master;
    const { killAt } = master.script;
    if (typeof killAt === "number" && killAt > this.#now) this.#calendar.on(killAt).closing.push(master);
    this.#tracer?.follow(master, this.#now);
    this.#core.dispatcher.admit();
  }

  #settle(): void {
    for (const granted of this.#runner.settle(GRANTS_A_STEP)) {
      for (const container of granted) this.#noteGrant(container);
      this.#host.afterStep();
      if (this.#core.state.containers.size <= MAX_LIVE_CONTAINERS) continue;
      const cause = `it runs over ${MAX_LIVE_CONTAINERS} containers at once`;
      throw new Refusal("limit-exceeded", `Cannot play the scenario: ${cause}`);
    }
  }

  #noteGrant({ record, ask }: Container): void {
    this.#allocations++;
    const master = this.#accepted[record.app];
    if (ask.record.master) return void this.#calendar.on(this.#now + 1).speaking.add(master);
    const { seconds } = master.asks[Number(ask.record.name)];
    if (typeof seconds === "number") {
      this.#calendar.on(this.#now + Math.max(1, seconds)).endingContainers.push(record.id);
    }
  }

  /** A container counts as lost if it was preempted, or went with a master that was. */
  #noteEnd({ record, ask, app }: Container): void {
    if (record.end!.cause !== "preempted" && record.attempt === app.record.attempt) return;
    const master = this.#accepted[record.app];
    master.noteLost(ask.record.master ? undefined : Number(ask.record.name));
    if (!ask.record.master && record.attempt === app.record.attempt) {
      this.#calendar.on(this.#now + 1).speaking.add(master);
    }
  }

  #observe(): void {
    const apps = this.#masters.map((master): [string, ObservedApplication] => [master.script.name, master.observe()]);
    this.#observations.push({ at: this.#now, apps: Object.fromEntries(apps) });
  }
}

const inOrder = (masters: Iterable<ScriptedMaster>): ScriptedMaster[] => [...masters].sort((a, b) => a.order - b.order);
