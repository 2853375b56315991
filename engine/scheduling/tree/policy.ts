import type { Place } from "../../values/heap.ts";
import type { ReadonlyVector } from "../../values/resources.ts";
import type { Application, Ask } from "../../state/entities/entities.ts";
import type { QueueUsage, UserUsage } from "../../state/entities/queues.ts";
import type { Proposal } from "../plugin.ts";
import type { Reason } from "../../limits/reasons.ts";

/** What sets the built-in schedulers apart. They share one walk of the queue tree, and its orderings and sleepers. */
export interface Policy {
  /**
   * Whether an ask that does not fit in what is left to its queue stops those behind it, and withholds that rest from
   * the sibling queues behind, as in Hadoop's CapacityScheduler.
   */
  readonly blocksInLine: boolean;
  /** Sets the keys `first` to `fourth`; the order of the configuration breaks ties. Called when use or demand changes. */
  rankQueue(queueUsage: QueueUsage, place: Place<unknown>): void;
  /** Sets the keys `first` and `second`; submission breaks ties. Called when use, demand or priority changes. */
  rankApplication(app: Application, place: Place<unknown>): void;
  /**
   * A limit of this scheduler's own on the ask's next grant. It must be the same for all asks of the member that have
   * the same size and are alike in being a master or a gang, because those sleep together.
   */
  limit(ask: Ask, userUsage: UserUsage): Reason | undefined;
  /** A number that changes whenever `limit` may have eased for a member whose own use has not fallen. */
  limitStamp(leaf: QueueUsage, borrowing: boolean): number;
  /** What keeps an application that is within the running limits from starting. */
  admissionLimit(app: Application): Reason | undefined;
  /** Whether the ask, which fits on no node, may hold one more. */
  mayReserve(ask: Ask): boolean;
  /** The limits in numbers, for reports, where the scheduler has them. */
  userLimit?(userUsage: UserUsage): ReadonlyVector;
  masterLimit?(leaf: QueueUsage): ReadonlyVector | undefined;
  /** Where the limit counts only the masters that run, and not all that are admitted. */
  masterUsed?(leaf: QueueUsage): ReadonlyVector;
  userMasterLimit?(leaf: QueueUsage, weight: number): ReadonlyVector;
  /** Sees `state.dirt` before it is cleared. Returns true if ranks or limits have moved beyond what the dirt names. */
  takeIn?(): boolean;
  preempt?(): Iterable<Proposal>;
}
