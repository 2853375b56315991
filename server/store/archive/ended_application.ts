import type { Core } from "../../../engine/core/core.ts";
import type { Application } from "../../../engine/state/entities/entities.ts";
import type {
  ApplicationRecord,
  AskRecord,
  AttemptRecord,
  ContainerRecord,
  TallyRecord,
} from "../../../engine/records/records.ts";
import { progressOf, resourceSeconds } from "../../../engine/reports/application_facts.ts";

/** What a list shows of an application. */
export interface EndedSummary {
  /** From the archive it comes without the master's launch, the blacklist and past reasons. */
  readonly record: ApplicationRecord;
  /** The last attempt. */
  readonly attempt?: AttemptRecord;
  /** From 0 to 1. */
  readonly progress: number;
  /** MiB times seconds of its containers. */
  readonly memorySeconds: number;
  /** Vcores times seconds of its containers. */
  readonly vcoreSeconds: number;
  /** How many of its tasks succeeded. */
  readonly succeeded: number;
  /** How many failed for good. */
  readonly failed: number;
  /** How many of its containers were preempted. */
  readonly preempted: number;
}

/** All that is kept of an application. */
export interface EndedApplication extends EndedSummary {
  /** Oldest first. */
  readonly attempts: readonly AttemptRecord[];
  /** Of every attempt, the masters' included. */
  readonly asks: readonly AskRecord[];
  /** One for each ask, in the same order. */
  readonly tallies: readonly TallyRecord[];
  /** The newest of those that have ended, and any that live, by id. */
  readonly containers: readonly ContainerRecord[];
}

/** The records of an application that is still in memory, in the shape that the archive gives them. */
export function endedApplication(core: Core, app: Application): EndedApplication {
  const { record, allAsks } = app;
  const attempts = Array.from({ length: record.attempt }, (_, at) => core.state.attempts.get(`${record.id}.${at + 1}`));
  const { memorySeconds, vcoreSeconds } = resourceSeconds(core.state, app);
  const tasks = allAsks.filter((ask) => !ask.record.master);
  return {
    record,
    attempt: app.attempt?.record,
    progress: progressOf(app),
    memorySeconds,
    vcoreSeconds,
    succeeded: tasks.reduce((sum, ask) => sum + ask.tally.succeeded, 0),
    failed: tasks.reduce((sum, ask) => sum + ask.tally.failed, 0),
    preempted: allAsks.reduce((sum, ask) => sum + ask.tally.preempted, 0),
    attempts: attempts.flatMap((attempt) => attempt?.record ?? []),
    asks: allAsks.map((ask) => ask.record),
    tallies: allAsks.map((ask) => ask.tally),
    containers: [...app.ended, ...app.containers].map((container) => container.record).sort((a, b) => a.id - b.id),
  };
}

export function summaryOf(application: EndedApplication): EndedSummary {
  const { attempts: _attempts, asks: _asks, tallies: _tallies, containers: _containers, ...summary } = application;
  const { master } = summary.record;
  const lean = { master: master && { ...master, launch: undefined }, blacklist: [], pastReasons: undefined };
  return { ...summary, record: { ...summary.record, ...lean } };
}
