/** Plays a workload on the engine as the server drives it, with agents and masters that answer at once. */
import { type ChangeSet, HostedEngine, isChangeOf, KINDS } from "../../engine/host.ts";
import { askInputOf, sizeOf } from "../../engine/simulation/inputs.ts";
import type { ScenarioApplication, ScenarioAsk } from "../../engine/simulation/scenario.ts";
import { getOrCreate } from "../../engine/values/lists.ts";
import { LAUNCH } from "../load/master.ts";
import type { Workload } from "../workloads.ts";

/** As in the server. */
const GRANTS_A_BATCH = 2000;
const NEWS_A_REPLY = 5000;
const ORDER_LIMITS = { containers: 5000, launchGroups: 100 };

const NOTHING_IN_HAND = { launching: new Set<number>(), stopping: new Set<number>() };
const NODE = { incarnation: 1 };
const MASTER = { attempt: 1, session: "bench" };
const SUCCESS = { cause: "exited", exitCode: 0, diagnostics: "" } as const;

interface Job {
  readonly id: number;
  readonly ask: ScenarioAsk;
  masterContainer: { readonly node: string; readonly id: number } | undefined;
  ended: number;
}

/** What happens in one second. */
class Agenda {
  /** By node. */
  readonly endingContainers = new Map<string, number[]>();
  readonly registering: Job[] = [];
}

class HostedPlay {
  allocations = 0;
  readonly #engine = new HostedEngine();
  /** By application id. */
  readonly #jobs: Job[] = [];
  readonly #agendas = new Map<number, Agenda>();
  /** Whose long polls the last change set has woken. */
  readonly #wokenNodes = new Set<string>();
  readonly #wokenMasters = new Set<number>();
  #now = 0;

  constructor({ config, nodes, apps }: Workload) {
    const engine = this.#engine;
    engine.initialize(0, { properties: config as Record<string, string> }, "bench");
    engine.ledger.open();
    for (const group of nodes) {
      for (let left = group.count ?? 1; left > 0; left--) {
        const node = { id: `node-${engine.nodes.size + 1}`, session: "", known: [], ...sizeOf(group) };
        engine.atomically(() => engine.nodes.register(node));
      }
    }
    for (const app of apps) this.#submit(app);
  }

  playSecond(at: number): void {
    const engine = this.#engine;
    const { endingContainers, registering } = this.#agendaAt(at);
    this.#now = at;
    engine.setTime(at * 1000, at * 1000);
    for (const [node, ids] of endingContainers) {
      engine.atomically(() => ids.forEach((id) => engine.containers.reportEnded(node, id, SUCCESS)));
    }
    for (const job of registering) engine.atomically(() => this.#register(job));
    this.#agendas.delete(at);
    for (let busy = true; busy;) busy = this.#playBatch();
    engine.containers.forget(engine.containers.toForget(Infinity).map(({ id }) => id));
  }

  #agendaAt(at: number): Agenda {
    return getOrCreate(this.#agendas, at, () => new Agenda());
  }

  #submit({ name, user = "user", queue, asks }: ScenarioApplication): void {
    const submission = { name, user, queue, master: { ...sizeOf({}), launch: LAUNCH } };
    const id = this.#engine.atomically(() => this.#engine.applications.submit(submission));
    this.#jobs[id] = { id, ask: asks![0], masterContainer: undefined, ended: 0 };
  }

  #register({ id, ask }: Job): void {
    this.#engine.masters.register(id, MASTER);
    this.#engine.masters.updateAsks(id, [{ ...askInputOf(ask, "tasks", ask.count!), launch: LAUNCH }]);
  }

  /** One step and its change set, then the answers of those that it concerns. Says whether anything happened. */
  #playBatch(): boolean {
    const engine = this.#engine;
    const more = engine.atomically(() => engine.step(GRANTS_A_BATCH));
    const changes = engine.takeChanges();
    this.#wake(changes);
    for (const id of this.#wokenMasters) engine.atomically(() => this.#answerAsMaster(this.#jobs[id]));
    for (const node of this.#wokenNodes) engine.atomically(() => this.#answerAsAgent(node));
    this.#wokenMasters.clear();
    this.#wokenNodes.clear();
    return more || changes.length > 0;
  }

  #wake(changes: ChangeSet): void {
    for (const change of changes) {
      if (!isChangeOf(change, KINDS.container) || change.after === undefined) continue;
      const { before, after } = change;
      if (before === undefined) this.allocations++;
      if (before === undefined || after.state === "STOPPING") this.#wokenNodes.add(after.node);
      if (before?.revision !== after.revision) this.#wokenMasters.add(after.app);
    }
  }

  #answerAsAgent(node: string): void {
    const { nodes, containers } = this.#engine;
    const { launch, stop } = nodes.orders(node, NOTHING_IN_HAND, ORDER_LIMITS);
    nodes.heartbeat(node, NODE);
    for (const { id } of stop) containers.reportEnded(node, id, SUCCESS);
    for (const { app, ask, containers: launched } of launch) {
      const job = this.#jobs[app.id];
      for (const { id } of launched) {
        containers.reportStarted(node, id);
        if (ask.master) this.#noteMaster(job, node, id);
        else if (job.ask.seconds !== undefined) this.#endAfter(job.ask.seconds, node, id);
      }
    }
  }

  #noteMaster(job: Job, node: string, id: number): void {
    job.masterContainer = { node, id };
    this.#agendaAt(this.#now + 1).registering.push(job);
  }

  #endAfter(seconds: number, node: string, id: number): void {
    getOrCreate(this.#agendaAt(this.#now + seconds).endingContainers, node, () => []).push(id);
  }

  #answerAsMaster(job: Job): void {
    const { masters, containers } = this.#engine;
    const news = masters.news(job.id, NEWS_A_REPLY);
    if (news.length === 0) return;
    masters.heartbeat(job.id, MASTER);
    masters.acknowledge(job.id, news.map(({ record }) => ({ container: record.id, revision: record.revision })));
    for (const { record } of news) if (record.end) job.ended++;
    if (job.ended < job.ask.count!) return;
    masters.finish(job.id, MASTER, "SUCCEEDED", "");
    containers.reportEnded(job.masterContainer!.node, job.masterContainer!.id, SUCCESS);
  }
}

export function playHosted(workload: Workload): { allocations: number } {
  const play = new HostedPlay(workload);
  for (let at = 0; at <= Math.max(...workload.observe); at++) play.playSecond(at);
  return { allocations: play.allocations };
}
