import type { AdmissionLimit, EngineLimit } from "../../limits/limit.ts";
import type { ReadonlyVector } from "../../values/resources.ts";
import type { Application, Ask, Queue, QueueUsage, UserUsage } from "../../view/mod.ts";
import type { FairUse } from "./fair_use.ts";

/** Where a queue stands among its siblings. The keys count in this order, and the order of declaration after them. */
export interface QueueRank {
  /** Lower first. */
  tier: number;
  /** Higher first. */
  priority: number;
  /** Lower first: its use, against whatever it is due. */
  load: number;
  /** Lower first. */
  tieBreak: number;
  /** In alphabetical order, for a scheduler that sets it. */
  name: string;
  /** The capacity version at which the keys were last set, or -1. Until that moves, only use can change them. */
  rankedAt: number;
}

/** It returns whole numbers, since a fraction would be put on the heap at each of the many calls. */
export function compareQueues(a: QueueRank, b: QueueRank): number {
  if (a.tier !== b.tier) return a.tier - b.tier;
  if (a.priority !== b.priority) return b.priority - a.priority;
  if (a.load !== b.load) return a.load < b.load ? -1 : 1;
  if (a.tieBreak !== b.tieBreak) return a.tieBreak < b.tieBreak ? -1 : 1;
  if (a.name !== b.name) return a.name < b.name ? -1 : 1;
  return 0;
}

/** Where an application stands in its leaf. Lower comes first, and the order of submission decides the rest. */
export interface ApplicationRank {
  score: number;
  tieBreak: number;
  /** Whether the keys are shares of the policy's `rankingTotal`, and so change with it. */
  followsCapacity: boolean;
}

export interface RankedApplication extends ApplicationRank {
  readonly id: number;
}

type ApplicationKeys = Omit<RankedApplication, "followsCapacity">;

export function compareApplications(a: ApplicationKeys, b: ApplicationKeys): number {
  if (a.score !== b.score) return a.score < b.score ? -1 : 1;
  if (a.tieBreak !== b.tieBreak) return a.tieBreak < b.tieBreak ? -1 : 1;
  return a.id - b.id;
}

/** What sets the built-in schedulers apart. They share one walk of the queue tree. */
export interface Policy {
  /**
   * Whether an ask that does not fit in what is left to its queue stops those behind it, and withholds that rest from
   * the sibling queues behind, as in Hadoop's CapacityScheduler.
   */
  readonly blocksInLine: boolean;
  /** This scheduler's own limits on a grant. */
  readonly limits: readonly EngineLimit[];
  /** What keeps an application that is within the running limits from starting. */
  readonly admissionLimits: readonly AdmissionLimit[];
  /** Of applications submitted at one instant that wait for a queue's running limit, the lowest leaf's starts first. */
  admissionRank?(leaf: Queue): number | undefined;
  /** Sets the keys that it uses. Called when use, demand or capacity has changed. */
  rankQueue(queueUsage: QueueUsage, rank: QueueRank): void;
  /** Sets the keys that it uses. Called when use, demand or priority has changed. */
  rankApplication(app: Application, rank: ApplicationRank): void;
  /** Where the scheduler has that ordering. */
  readonly fairUse?: FairUse;
  /** What a queue may count on, whatever others want. */
  guaranteeOf(queueUsage: QueueUsage): ReadonlyVector;
  /** What applications' shares are measured against. It is the same array for as long as their order stays right. */
  rankingTotal?(): ReadonlyVector;
  /** Whether the ask, which fits on no node, may hold one more. */
  mayReserve(ask: Ask): boolean;
  /** The limits in numbers, for reports, where the scheduler has them. */
  userLimit?(userUsage: UserUsage): ReadonlyVector;
  masterLimit?(leaf: QueueUsage): ReadonlyVector | undefined;
  /** Where the limit counts only the masters that run, and not all that are admitted. */
  masterUsed?(leaf: QueueUsage): ReadonlyVector;
  userMasterLimit?(leaf: QueueUsage, weight: number): ReadonlyVector;
}

export function rankOf(policy: Policy, app: Application): RankedApplication {
  const rank = { id: app.record.id, score: 0, tieBreak: 0, followsCapacity: false };
  policy.rankApplication(app, rank);
  return rank;
}

export function queueRankOf(policy: Policy, queueUsage: QueueUsage): QueueRank {
  const rank = { tier: 0, priority: 0, load: 0, tieBreak: 0, name: "", rankedAt: -1 };
  policy.rankQueue(queueUsage, rank);
  return rank;
}
