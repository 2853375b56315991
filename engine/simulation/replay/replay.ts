import { SMALL_POOL } from "../../config/defaults.ts";
import { sourceOf, withProperties } from "../../config/files/sources.ts";
import type { ConfigSource } from "../../config/model/types.ts";
import { placeApplication } from "../../config/placement.ts";
import { CLUSTER } from "../../config/properties/cluster.ts";
import { replacing } from "../../config/properties/stored.ts";
import { Core } from "../../core/core.ts";
import { pluginsOf } from "../../plugins/types.ts";
import { Refusal } from "../../values/errors.ts";
import { type Fields, requireKnown } from "../../values/fields.ts";
import { sizeOf } from "../inputs.ts";
import { Play } from "../play.ts";
import type { ObservedApplication, Scenario, ScenarioNodes } from "../scenario.ts";
import { SIMULATION_OPTIONS, type SimulationOptions } from "../simulate.ts";
import { checkedScenario } from "../validation.ts";
import { figuresBy, figuresOf, type Outcome, outcomeOf } from "./figures.ts";
import { LOG_LIMITS, ReasonCounts, TOO_LARGE } from "./log_text.ts";
import { fitsPool, poolFor } from "./nodes.ts";
import type { JobLog, LoggedJob, Replay } from "./types.ts";

/** What a log is played on. `heddle.defaults` is `pool` unless the configuration sets it. */
export interface ReplayOptions extends SimulationOptions, Pick<Scenario, "config" | "fairScheduler" | "labels"> {
  /** In place of the log's own. A group without a size has that of the log's nodes. */
  readonly nodes?: readonly ScenarioNodes[];
  /** Divides the times between submissions, so 1.2 is a fifth more work a day. Defaults to 1. */
  readonly load?: number;
  /** Plays only this many, from the earliest. */
  readonly jobs?: number;
}

const REPLAY_OPTIONS: Fields<ReplayOptions> = {
  nodes: true,
  load: true,
  jobs: true,
  config: true,
  fairScheduler: true,
  labels: true,
  ...SIMULATION_OPTIONS,
};

const cannotReplay = (cause: string): Refusal => new Refusal("invalid-request", `Cannot replay the log: ${cause}`);

/**
 * Plays a log of jobs in virtual time until all have ended, and measures their waits.
 *
 * @example
 * ```ts
 * import { readSwf, replay } from "@heddle/heddle/engine";
 *
 * const log = readSwf(`; MaxProcs: 4
 * 1  0 -1 600 4 -1 -1 4 900 -1 1 7 1 -1 -1 -1 -1 -1
 * 2 60 -1 300 2 -1 -1 2 600 -1 1 8 1 -1 -1 -1 -1 -1`);
 * console.log(replay(log).all.maxWait); // 540
 * ```
 */
export function replay(log: JobLog, options: ReplayOptions = {}): Replay {
  requireKnown("the options", options, REPLAY_OPTIONS);
  const { nodes, estimated } = poolFor(log, options.nodes);
  const { config, fairScheduler, labels } = options;
  checkedScenario({ nodes, config, fairScheduler, labels });
  const dropped = new ReasonCounts(log.dropped);
  const jobs = jobsToPlay(log, nodes, options, dropped);
  const source = sourceFor(options);
  const lacking = lackingQueues(jobs, source, options);
  const scenario: Scenario = {
    config: source.properties,
    fairScheduler: source.fairAllocations,
    labels,
    groups: Object.fromEntries(jobs.flatMap(({ user, group }) => group === undefined ? [] : [[user, [group]]])),
    nodes,
    apps: jobs.map(({ name, user, queue, priority, at, master = null, asks }) => (
      { name, user, queue: lacking.has(queue) ? undefined : queue, priority, at, master, asks }
    )),
  };
  const core = new Core({ ...pluginsOf(options), expiries: false, changeSets: false });
  const play = new Play(scenario, { core }, { trace: options.trace });
  const { allocations, trace } = play.runOut();

  const { outcomes, unfinished, span, preempted } = outcomesOf(play, jobs);
  const offered = span * nodes.reduce((sum, group) => sum + (group.count ?? 1) * sizeOf(group).vcores, 0);
  const byQueue = (keyOf: (outcome: Outcome) => string): Replay["queues"] =>
    figuresBy(outcomes, offered, keyOf).map(([queue, figures]) => ({ queue, ...figures }));
  return {
    all: figuresOf(outcomes, offered),
    queues: byQueue(({ queue }) => queue),
    loggedQueues: lacking.size > 0 ? byQueue(({ job }) => job.queue ?? "") : [],
    users: figuresBy(outcomes, offered, ({ job }) => job.user).map(([user, figures]) => ({ user, ...figures })),
    nodes,
    nodesEstimated: estimated,
    dropped: dropped.toReasons(),
    unfinished: unfinished.toReasons(),
    span,
    allocations,
    preempted,
    ...(trace && { trace }),
  };
}

/** In the order of submission, with the first at second 0. */
function jobsToPlay(
  log: JobLog,
  nodes: readonly ScenarioNodes[],
  { load = 1, jobs: most = Infinity }: ReplayOptions,
  dropped: ReasonCounts,
): LoggedJob[] {
  if (!(load >= 0.01 && load <= 100)) throw cannotReplay(`the load is ${load}, not a number from 0.01 to 100`);
  if (!(most >= 1)) throw cannotReplay(`the number of jobs is ${most}, not one from 1`);
  if (log.jobs.length > LOG_LIMITS.jobs) throw cannotReplay(`it has more than ${LOG_LIMITS.jobs} jobs`);
  const fitting: LoggedJob[] = [];
  for (const job of log.jobs) {
    requireTimes(job);
    if (fitsPool(job, nodes)) fitting.push(job);
    else dropped.add(TOO_LARGE);
  }
  if (fitting.length === 0) {
    const reasons = Object.entries(dropped.toReasons()).map(([reason, count]) => `; ${reason}: ${count}`);
    throw cannotReplay(`it has no job to play${reasons.join("")}`);
  }
  const jobs = fitting.sort((a, b) => a.at - b.at).slice(0, most);
  return jobs.map((job) => ({ ...job, at: Math.floor((job.at - jobs[0].at) / load) }));
}

/** A program may make its own log, and a task without an end would keep the replay from ending. */
function requireTimes({ name, at, asks }: LoggedJob): void {
  const isTime = (seconds: number): boolean => Number.isInteger(seconds) && Math.abs(seconds) <= LOG_LIMITS.seconds;
  if (isTime(at) && asks.length > 0 && asks.every(({ seconds }) => isTime(seconds) && seconds >= 0)) return;
  throw cannotReplay(`the job "${name}" needs a whole number for \`at\`, and asks that each have one for \`seconds\``);
}

/** The jobs in a log were let in, and it does not name all the groups that let them. So no ACL applies. */
function sourceFor({ files = [], config, fairScheduler }: ReplayOptions): ConfigSource {
  const source = withProperties(sourceOf(files), {
    ...config,
    [CLUSTER.aclEnable.name]: null,
    [CLUSTER.aclEnabled.name]: null,
  });
  return replacing(SMALL_POOL, { ...source, fairAllocations: fairScheduler ?? source.fairAllocations });
}

/** The log's queues that the configuration neither has nor would create. */
function lackingQueues(
  jobs: readonly LoggedJob[],
  source: ConfigSource,
  options: ReplayOptions,
): Set<string | undefined> {
  const core = new Core(pluginsOf(options));
  core.initialize(0, source, "replay");
  const lacking = new Set<string | undefined>();
  for (const [queue, { name, user, group = user }] of new Map(jobs.map((job) => [job.queue, job]))) {
    try {
      if (queue !== undefined) {
        placeApplication(core.state.config, { queue, name, user, groups: [group] }, core.state.queues);
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.code === "unknown-queue") lacking.add(queue);
    }
  }
  return lacking;
}

function outcomesOf(
  play: Play,
  jobs: readonly LoggedJob[],
): { outcomes: Outcome[]; unfinished: ReasonCounts; span: number; preempted: number } {
  const result = { outcomes: [] as Outcome[], unfinished: new ReasonCounts(), span: 0, preempted: 0 };
  for (const scripted of play.applications) {
    const job = jobs[scripted.order];
    const observed = scripted.observe();
    const { endedAt = 0, queue = "" } = scripted.times() ?? {};
    const failure = failureOf(observed);
    if (failure) result.unfinished.add(failure);
    else result.outcomes.push(outcomeOf(job, queue, endedAt - job.at));
    if ("preempted" in observed) result.preempted += observed.preempted;
    result.span = Math.max(result.span, endedAt);
  }
  return result;
}

function failureOf(observed: ObservedApplication): string | undefined {
  if (!("queue" in observed)) return observed.diagnostics;
  if (observed.timedOut) return `stopped by the default timeout of ${observed.queue}`;
  if (observed.state === "KILLED") return `stopped by the lifetime of ${observed.queue}`;
  return observed.state === "FINISHED" ? undefined : `never got its containers in ${observed.queue}`;
}
