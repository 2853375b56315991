/** What an application uses, waits for and has lost to preemption, as Hadoop reports it. */
import type { Core } from "../core/core.ts";
import { waitReason } from "../explain/explain.ts";
import type { ApplicationRecord, AskRecord, AttemptRecord } from "../records/records.ts";
import { getOrCreate } from "../values/lists.ts";
import { addTimes, dominantShare, type ReadonlyVector, type Vector, zeros } from "../values/resources.ts";
import { progressOf, resourceSeconds } from "./application_facts.ts";
import { type ApplicationReport, reportOf } from "./application_report.ts";
import type { Application } from "../view/mod.ts";

export interface Preempted {
  readonly masters: number;
  readonly tasks: number;
  readonly memoryMb: number;
  readonly vcores: number;
  readonly memorySeconds: number;
  readonly vcoreSeconds: number;
}

export interface PartitionUse {
  readonly label: string;
  readonly used: Vector;
  readonly reserved: Vector;
  readonly pending: Vector;
  readonly masterUsed?: ReadonlyVector;
  readonly masterLimit?: ReadonlyVector;
  readonly userMasterLimit?: ReadonlyVector;
}

export interface Activity {
  readonly used: ReadonlyVector;
  readonly reserved: ReadonlyVector;
  readonly containers: number;
  /** Fractions of the queue's guarantee and of the partition. */
  readonly ofQueue: number;
  readonly ofCluster: number;
  readonly partitions: readonly PartitionUse[];
  readonly requests: readonly (readonly [ask: AskRecord, pending: number])[];
  /** Why it waits. */
  readonly reason: string | undefined;
}

export interface ApplicationUsage {
  readonly record: ApplicationRecord;
  readonly attempt: AttemptRecord | undefined;
  readonly progress: number;
  readonly memorySeconds: number;
  readonly vcoreSeconds: number;
  readonly masterNode: string | undefined;
  readonly preempted: Preempted | undefined;
  /** Until it ends. */
  readonly activity?: Activity;
}

export function preemptedOf({ asks, tallies, containers }: ApplicationReport): Preempted {
  const sum = { masters: 0, tasks: 0, memoryMb: 0, vcores: 0, memorySeconds: 0, vcoreSeconds: 0 };
  asks.forEach(({ master, size }, at) => {
    const { preempted } = tallies[at];
    sum[master ? "masters" : "tasks"] += preempted;
    sum.memoryMb += preempted * size.memoryMb;
    sum.vcores += preempted * size.vcores;
  });
  const sizes = new Map(asks.map(({ id, size }) => [id, size]));
  for (const { ask, end, grantedAt, endedAt = grantedAt } of containers) {
    if (end?.cause !== "preempted") continue;
    const seconds = Math.max(0, endedAt - grantedAt) / 1000;
    sum.memorySeconds += Math.round(sizes.get(ask)!.memoryMb * seconds);
    sum.vcoreSeconds += Math.round(sizes.get(ask)!.vcores * seconds);
  }
  return sum;
}

function activityOf(core: Core, app: Application): Activity {
  const { state } = core;
  const policy = core.dispatcher.scheduler.tree?.policy;
  const home = app.record.master?.label ?? app.allAsks[0]?.record.label ?? "";
  const { total } = state.partition(home);
  const queueUsage = state.partition(home).usageOf(app.queue);
  const uses = new Map<string, PartitionUse>();
  const unused = (label: string): PartitionUse => (
    { label, used: zeros(total.length), reserved: zeros(total.length), pending: zeros(total.length) }
  );
  const useIn = (label: string): PartitionUse => getOrCreate(uses, label, () => unused(label));
  uses.set(home, {
    ...unused(home),
    masterUsed: app.masterChargedTo && app.masterSize,
    masterLimit: policy?.masterLimit?.(queueUsage)?.slice(),
    userMasterLimit: policy?.userMasterLimit?.(queueUsage, app.queueUser?.weight ?? 1).slice(),
  });
  for (const { record, ask } of app.containers) addTimes(useIn(record.label).used, ask.size, 1);
  const waiting = app.allAsks.filter(({ pending }) => pending > 0);
  for (const { record, size, pending, holds } of waiting) {
    addTimes(useIn(record.label).pending, size, pending);
    for (const hold of holds) addTimes(useIn(hold.record.label).reserved, size, hold.record.count);
  }
  const ofCluster = dominantShare(useIn(home).used, total, state.counted);
  const guaranteed = queueUsage.entitlement.absoluteCapacity;
  return {
    used: app.used.slice(),
    reserved: app.held.slice(),
    containers: app.containers.length,
    ofQueue: guaranteed > 0 ? ofCluster / guaranteed : 0,
    ofCluster,
    partitions: [...uses.values()],
    requests: waiting.map(({ record, pending }) => [record, pending]),
    reason: waitReason(core, app)?.text,
  };
}

export function usageOf(core: Core, app: Application): ApplicationUsage {
  const attempt = app.attempt?.record;
  const master = attempt?.masterContainer;
  const wasPreempted = app.allAsks.some(({ tally }) => tally.preempted > 0);
  return {
    record: app.record,
    attempt,
    progress: progressOf(app),
    ...resourceSeconds(core.state, app),
    masterNode: master === undefined ? undefined : core.state.containers.get(master)?.record.node,
    preempted: wasPreempted ? preemptedOf(reportOf(core.state, app)) : undefined,
    activity: app.over ? undefined : activityOf(core, app),
  };
}
