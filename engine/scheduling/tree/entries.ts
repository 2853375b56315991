/** The levels of an agenda, from the top: branches, lanes, claims and entries. Each is a heap of the next. */
import { Heap, Place } from "../../values/heap.ts";
import { type ReadonlyVector, type Vector, zeros } from "../../values/resources.ts";
import type { Agenda } from "./pending_asks.ts";
import type { Application, Ask } from "../../state/entities/entities.ts";
import type { QueueUsage, UserUsage } from "../../state/entities/queues.ts";

/** A queue. It is in its parent's heap while something below it is awake. */
export class Branch {
  readonly queueUsage: QueueUsage;
  readonly parent: Branch | undefined;
  readonly leaf: boolean;
  readonly place: Place<Branch> = new Place(this);
  readonly children = new Heap<Branch>();
  readonly lanes = new Heap<Lane>();
  /** Asleep at its maximum, until its use falls. */
  full = false;
  /** Lanes below it that its maximum leaves no room for, by what they need. */
  readonly tooBig = new Map<ReadonlyVector, Set<Lane>>();
  /** Lanes at a limit of the policy, and the policy's stamp when they met it. */
  readonly limited = new Set<Lane>();
  limitStamp = 0;
  /** Scratch for the walk: what is left to it, and how much of that an ask in line withholds. */
  readonly room: Vector;
  readonly withheld: Vector;
  withholding = false;

  constructor(queueUsage: QueueUsage, parent: Branch | undefined, order: number) {
    this.queueUsage = queueUsage;
    this.parent = parent;
    this.leaf = queueUsage.queue.config.leaf;
    this.place.fifth = order;
    this.room = zeros(queueUsage.used.length);
    this.withheld = zeros(queueUsage.used.length);
  }

  get awake(): boolean {
    return !this.full && (this.leaf ? this.lanes : this.children).places.length > 0;
  }
}

/** One user's asks of one size in one leaf. What blocks one blocks all, so they sleep and wake as one. */
export class Lane {
  readonly agenda: Agenda;
  readonly branch: Branch;
  readonly userUsage: UserUsage;
  readonly size: ReadonlyVector;
  readonly master: boolean;
  /** The members of each gang in it; 0 for asks that are no gang. */
  readonly gang: number;
  readonly place: Place<Lane> = new Place(this);
  readonly claims = new Heap<Claim>();
  /** Its first entry that is awake, kept here to spare the walk two heaps. */
  head: Entry | undefined = undefined;
  /** Entries in it, asleep or awake. */
  entries = 0;
  /** Whether it has passed the check for asks that can never be granted. */
  possible = false;
  /** Whether it sleeps for a reason that no grant to anyone else can lift. */
  stuck = false;
  /** The set that it sleeps in. */
  bed: Set<Lane> | undefined = undefined;

  constructor(agenda: Agenda, userUsage: UserUsage, size: ReadonlyVector, master: boolean, gang: number) {
    this.agenda = agenda;
    this.branch = agenda.branchOf(userUsage.queueUsage);
    this.userUsage = userUsage;
    this.size = size;
    this.master = master;
    this.gang = gang;
  }
}

/** One application's asks in one lane, so that a change of its rank moves them all at once. */
export class Claim {
  readonly app: Application;
  readonly lane: Lane;
  readonly place: Place<Claim> = new Place(this);
  readonly entries = new Heap<Entry>();
  head: Entry | undefined = undefined;
  size = 0;
  /** The application's next claim, in any agenda. */
  next: Claim | undefined = undefined;

  constructor(app: Application, lane: Lane) {
    this.app = app;
    this.lane = lane;
    this.place.third = app.record.id;
  }
}

/** One ask. It sleeps alone when it has found no node that it would take. */
export class Entry {
  readonly ask: Ask;
  readonly claim: Claim;
  readonly place: Place<Entry> = new Place(this);
  /** The ask's entry in another agenda, where it could borrow. */
  next: Entry | undefined = undefined;
  /** The ask's demand when it was last looked at. */
  demand = 0;
  /** While it sleeps: what wakes it, and when at the latest. */
  wakers: readonly unknown[] | undefined = undefined;
  alarm: Place<Entry> | undefined = undefined;

  constructor(ask: Ask, claim: Claim) {
    this.ask = ask;
    this.claim = claim;
    this.place.second = ask.record.id;
  }
}
