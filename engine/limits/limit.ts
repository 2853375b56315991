import { type ReadonlyVector, scaled, type Size } from "../values/resources.ts";
import type { Application, Ask, Changes, QueueUsage, StateView, User, UserUsage } from "../view/mod.ts";

/** The grant that a limit is asked about. */
export interface LimitRequest {
  /** The whole state. */
  readonly state: StateView;
  /** Who asks. */
  readonly ask: Ask;
  /** For how many containers. */
  readonly count: number;
  /** What they take together. */
  readonly need: ReadonlyVector;
  /** The ask's user in the whole pool. */
  readonly user: User;
  /** Where the grant would be charged. */
  readonly userUsage: UserUsage;
  /** The leaf queue in the partition that the grant would be in. */
  readonly leaf: QueueUsage;
  /** Whether that is a shared label's partition, which the ask does not name. */
  readonly borrowing: boolean;
}

/** Why a limit refuses. A limit adds the numbers that it needs to describe itself. */
export interface Refused {
  /**
   * Whose limit it is, such as a user or a queue. It says that every ask of this owner that needs the same is refused
   * too, so that they wait together and one check answers for all. Without it, each ask is checked by itself.
   */
  readonly owner?: object;
  /** Whether the owner's asks are refused whatever they need. */
  readonly anySize?: boolean;
  /** Who else takes from the limit. */
  readonly line?: "user" | "queue";
  /** Whether smaller asks could take what is left under it, and so starve this one unless that is booked for it. */
  readonly leftToOthers?: boolean;
  /** Whether grants to others can raise the limit. */
  readonly risesWithGrants?: boolean;
}

/**
 * What makes a refused ask worth checking again. A `User`, `UserUsage` or `QueueUsage` wakes it when that one's use
 * falls, and a number at that time on the engine's clock.
 */
export type Waker = object | number;

/** Someone who holds what an application waits for. */
export interface Holder {
  /** The application's id. */
  readonly application: string;
  /** Its name. */
  readonly name: string;
  /** Its user. */
  readonly user: string;
  /** Its queue. */
  readonly queue: string;
  /** How much it holds. */
  readonly size: Size;
}

/** A property that `explain` may raise, step by step, in its search for a remedy. */
export interface Tunable {
  /** Its full name. */
  readonly property: string;
  /** How many steps there are above the current value. */
  readonly steps: number;
  /** Whether it works through preemption, and so only after a while. */
  readonly preempts?: boolean;
  /** Its value after that many steps. */
  valueAt(step: number): string;
}

/** What `explain` says of a refusal. */
export interface Description {
  /** The reason in a sentence, with its numbers. */
  readonly text: string;
  /** The full name of the property that sets the limit. By default, the first tunable's. */
  readonly property?: string;
  /** The queue whose limit it is. */
  readonly queue?: string;
  /** What is short: a resource type, `applications`, `nodes` or `containers`. */
  readonly resource?: string;
  /** The limit, in that resource. */
  readonly limit?: number;
  /** How much of it is in use. */
  readonly used?: number;
  /** How much the application needs. */
  readonly needed?: number;
  /** The largest holders first. */
  readonly holders?: readonly Holder[];
  /** False when it will never start unless something is changed. */
  readonly waitingHelps?: boolean;
  /** The settings that would lift it, the best first. */
  readonly tunables?: readonly Tunable[];
  /** A task timeout with which it would start now. */
  readonly timeoutMs?: number;
  /** Whether more nodes could lift it. */
  readonly nodesHelp?: boolean;
}

/** A rule that can refuse a grant. The planner obeys it and `explain` prints it, so the two cannot drift apart. */
export interface Limit<R extends Refused = Refused> {
  /** The `code` of its reason in `explain`. */
  readonly name: string;
  /** Undefined if the grant may go ahead. Held space counts as used, and is not checked again when it is granted. */
  check(request: LimitRequest): R | undefined;
  /** When to check again. A change of the nodes or of the configuration always does that. */
  wakesOn(request: LimitRequest, refused: R): readonly Waker[];
  /** The refusal in words. */
  describe(request: LimitRequest, refused: R): Description;
}

/** A limit, with what only the engine's own may declare. */
export interface EngineLimit<R extends Refused = Refused> extends Limit<R> {
  /** It depends on the nodes and queues alone, so it would refuse even in an empty pool. */
  readonly standing?: boolean;
  /** Preemption can bring an ask under it, by taking victims that count against it too. */
  readonly liftedByPreemption?: boolean;
  /**
   * Whether it is sure to pass the request's containers one by one, and to wake nobody meanwhile. Without it, each grant
   * is a proposal of its own.
   */
  allowsRun?(request: LimitRequest): boolean;
  /** Hears of every change, and may wake what waits for any object that `wakesOn` has returned. */
  update?(changes: Changes, wake: (waker: object) => void): void;
}

/** A rule that can keep an application from starting to ask. `Admission` knows what wakes each stage. */
export interface AdmissionLimit<R extends object = object> {
  readonly name: string;
  /** Whether it refuses every user's master of that size in the leaf alike. */
  readonly wholeLeaf?: boolean;
  check(state: StateView, app: Application): R | undefined;
  describe(state: StateView, app: Application, refused: R): Description;
}

/** The ask's next grant, or `count` containers of it, where `userUsage` would be charged. */
export function requestFor(state: StateView, ask: Ask, userUsage: UserUsage, count = ask.grantCount): LimitRequest {
  const leaf = userUsage.queueUsage;
  const need = count === 1 ? ask.size : scaled(ask.size, count);
  const borrowing = leaf.partition.label !== ask.record.label;
  return { state, ask, count, need, user: userUsage.queueUser.user, userUsage, leaf, borrowing };
}
