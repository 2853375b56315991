/** The levels of the pending asks, from the top: queues, groups, applications and asks. Each is a heap of the next. */
import { isGang } from "../../holds/gangs.ts";
import { Heap, HeapHandle } from "../../values/heap.ts";
import { type ReadonlyVector, type Vector, zeros } from "../../values/resources.ts";
import type { Application, Ask, QueueUsage, UserUsage } from "../../view/mod.ts";
import { isFairUse } from "./fair_use.ts";
import { compareApplications, compareQueues, type QueueRank, type RankedApplication } from "./policy.ts";

/** A queue. It is in its parent's heap while something below it can be tried. */
export class QueueEntry implements QueueRank {
  readonly queueUsage: QueueUsage;
  readonly parent: QueueEntry | undefined;
  readonly leaf: boolean;
  readonly fairUse: boolean;
  readonly sequence: number;
  readonly handle: HeapHandle<QueueEntry> = new HeapHandle(this);
  readonly children = new Heap<QueueEntry>(compareEntries);
  readonly groups = new Heap<AskGroup>(compareGroups);
  tier = 0;
  priority = 0;
  load = 0;
  tieBreak = 0;
  name = "";
  rankedAt = -1;
  /** The capacity version at which all its children were last ranked. */
  childrenRankedAt = -1;
  /** In a leaf: the applications whose rank follows the pool's total, and the total that they were all ranked against. */
  readonly followingCapacity = new Set<ApplicationEntry>();
  rankingTotal: ReadonlyVector | undefined = undefined;
  /** In a leaf ordered by `fair-use`: the time for which its groups' turns were worked out. */
  turnsAtMs = -1;
  /** The users whose use has changed since. */
  readonly changedUsers = new Set<UserUsage>();
  /** Left out: at its maximum, or for the rest of one walk. */
  excluded = false;
  /** Scratch for the walk: what is left to it, and how much of that an ask in line withholds. */
  readonly room: Vector;
  readonly withheld: Vector;
  withholding = false;

  constructor(queueUsage: QueueUsage, parent: QueueEntry | undefined) {
    this.queueUsage = queueUsage;
    this.parent = parent;
    this.leaf = queueUsage.queue.config.leaf;
    this.fairUse = isFairUse(queueUsage.queue);
    this.sequence = queueUsage.queue.sequence;
    this.room = zeros(queueUsage.used.length);
    this.withheld = zeros(queueUsage.used.length);
  }

  get ready(): boolean {
    return !this.excluded && (this.leaf ? this.groups.size : this.children.size) > 0;
  }
}

/** Where blocked groups or asks wait. */
export interface Wait<Member> {
  /** Takes a member out without putting it back in the order. */
  delete(member: Member): void;
}

/**
 * One user's asks of one size and timeout in one leaf. What blocks the first usually blocks all, so they can wait as
 * one. An ask with a booking is a group by itself.
 */
export class AskGroup {
  readonly queue: QueueEntry;
  readonly userUsage: UserUsage;
  readonly size: ReadonlyVector;
  readonly master: boolean;
  /** The members of each gang in it; 0 for asks that are no gang. */
  readonly gangSize: number;
  /** Its first member's; Infinity for none. */
  readonly timeoutMs: number;
  readonly booked: Ask | undefined;
  readonly handle: HeapHandle<AskGroup> = new HeapHandle(this);
  readonly applications = new Heap<ApplicationEntry>(compareApplications);
  /** Its first ask that is not blocked by itself. */
  head: AskEntry | undefined = undefined;
  /** The rank of its head's application, copied so that comparing groups reads nothing else. */
  id = 0;
  score = 0;
  tieBreak = 0;
  /** Its head's place under `fair-use`, among those of one priority; 0 under any other ordering. */
  turn = 0;
  /** Its asks, blocked or not. */
  askCount = 0;
  /** The capacity version at which it last passed the standing limits. */
  possibleAt = -1;
  wait: Wait<AskGroup> | undefined = undefined;
  /** Whether it waits for something that no grant to anyone else can bring. */
  stuck = false;
  /** Whether it waits for room, which another head might be allowed to take. */
  waitsForRoom = false;

  constructor(queue: QueueEntry, userUsage: UserUsage, ask: Ask) {
    this.queue = queue;
    this.userUsage = userUsage;
    this.size = ask.size;
    this.master = ask.record.master;
    this.gangSize = gangSizeOf(ask);
    this.timeoutMs = ask.record.timeoutMs ?? Infinity;
    this.booked = ask.booking?.ask;
  }

  /** Whether the ask is like its members but for the timeout, given that it is the same user's in the same leaf. */
  suits(ask: Ask): boolean {
    return this.size === ask.size && this.master === ask.record.master && this.gangSize === gangSizeOf(ask) &&
      this.booked === ask.booking?.ask;
  }
}

const gangSizeOf = (ask: Ask): number => isGang(ask) ? ask.demand : 0;

/** One application's asks in one group, so that a change of its rank moves them all at once. */
export class ApplicationEntry implements RankedApplication {
  readonly app: Application;
  readonly id: number;
  readonly group: AskGroup;
  readonly handle: HeapHandle<ApplicationEntry> = new HeapHandle(this);
  readonly asks = new Heap<AskEntry>(compareAsks);
  score = 0;
  tieBreak = 0;
  followsCapacity = false;
  /** Its asks, blocked or not. */
  askCount = 0;

  constructor(app: Application, group: AskGroup) {
    this.app = app;
    this.id = app.record.id;
    this.group = group;
  }
}

/** One ask. It waits alone when what blocks it need not block the rest of its group. */
export class AskEntry {
  readonly ask: Ask;
  readonly id: number;
  readonly application: ApplicationEntry;
  readonly handle: HeapHandle<AskEntry> = new HeapHandle(this);
  /** The ask's priority and demand when it was last looked at. */
  priority = 0;
  demand = 0;
  wait: Wait<AskEntry> | undefined = undefined;

  constructor(ask: Ask, application: ApplicationEntry) {
    this.ask = ask;
    this.id = ask.record.id;
    this.application = application;
  }
}

function compareEntries(a: QueueEntry, b: QueueEntry): number {
  return compareQueues(a, b) || a.sequence - b.sequence;
}

function compareGroups(a: AskGroup, b: AskGroup): number {
  if (a.turn !== b.turn && a.score === b.score) return a.turn < b.turn ? -1 : 1;
  return compareApplications(a, b) || compareAsks(a.head!, b.head!);
}

function compareAsks(a: AskEntry, b: AskEntry): number {
  return a.priority - b.priority || a.id - b.id;
}
