/** What passes between the engine and a planner, be it a built-in one or a plug-in. */
import type { Size } from "../values/resources.ts";
import type { Changes, StateView } from "./state.ts";

/** An ask that has containers still to grant, in an application that may run. */
export interface WaitingAsk {
  /** What proposals call it. */
  readonly id: number;
  /** The application's number; they rise in order of submission. */
  readonly application: number;
  /** The application's user. */
  readonly user: string;
  /** The full path of the application's queue. */
  readonly queue: string;
  /** The application's priority; higher is more urgent. */
  readonly applicationPriority: number;
  /** The ask's priority within its application; lower is more urgent. */
  readonly priority: number;
  /** Of one container. */
  readonly size: Size;
  /** Containers still to grant. */
  readonly pending: number;
  /** Whether it is for the application's master. */
  readonly master: boolean;
  /** Whether all pending containers must be proposed at once. */
  readonly gang: boolean;
  /** The partition that it asks for. */
  readonly label: string;
}

/** A node that takes containers. */
export interface NodeView {
  /** Its name. */
  readonly id: string;
  /** Its rack. */
  readonly rack: string;
  /** Its partition. */
  readonly label: string;
  /** Its attributes. */
  readonly attributes: Readonly<Record<string, string>>;
  /** What it offers. */
  readonly capacity: Size;
  /** What its containers take. */
  readonly used: Size;
}

/** A container that holds space. */
export interface RunningContainer {
  /** What proposals call it. */
  readonly id: number;
  /** Its application's number. */
  readonly application: number;
  /** Its application's user. */
  readonly user: string;
  /** The full path of its application's queue. */
  readonly queue: string;
  /** Its node's name. */
  readonly node: string;
  /** What it takes. */
  readonly size: Size;
  /** Whether it is its application's master. */
  readonly master: boolean;
}

/** What a planner may read. It always shows the pool as it is now, with each accepted proposal in it. */
export interface Pool {
  /** The engine's time. */
  readonly nowMs: number;
  /** The view that the built-in schedulers read. Reading it copies nothing. */
  readonly state: StateView;
  /** A list of the asks that wait, made anew for each call. */
  waiting(): WaitingAsk[];
  /** A list of the nodes that take containers, made anew for each call. */
  nodes(): NodeView[];
  /** A list of the containers that hold space, made anew for each call. */
  containers(): RunningContainer[];
  /**
   * Where the ask's next container could go within its queue's maximum and every plug-in limit, by the configured node order: one node, or one
   * for each member of a gang. Undefined if there is no such place now.
   */
  place(ask: number): string[] | undefined;
}

/**
 * A planner's wish, which the committer checks and then carries out or drops. `allocate` grants one container on each
 * of `nodes`, all or none. `reserve` holds space for one on each, which is granted once it is free. `preempt` warns
 * `containers`, stops them after `waitMs`, and holds their space as `reserve` does.
 */
export type Proposal =
  | { readonly type: "allocate" | "reserve"; readonly ask: number; readonly nodes: readonly string[] }
  | {
    readonly type: "preempt";
    readonly ask: number;
    readonly nodes: readonly string[];
    readonly containers: readonly number[];
    readonly waitMs: number;
  };

/** Decides who gets what. It changes nothing itself, so it cannot overbook a node. */
export interface Planner {
  /**
   * The next proposal, or undefined when there is nothing more to do. With `node`, it is that node's turn in
   * heartbeat-driven or asynchronous scheduling.
   */
  next(node?: string): Proposal | undefined;
  /**
   * Hears what has changed, at the start of each step and after each commit. The lists are good only during the call.
   * What was there before `start` is not listed.
   */
  update?(changes: Changes): void;
  /** Hears that the committer dropped its last proposal. */
  dropped?(proposal: Proposal): void;
  /** Whether an application that is within the running limits may start to ask. By default it may. */
  admits?(application: number): boolean;
  /** Called at the preemption interval while preemption is on. Each proposal is committed before the next is read. */
  preempt?(): Iterable<Proposal>;
  /** When it wants to be asked again although nothing has changed. */
  wakeAtMs?(): number;
}

/** A way of scheduling, chosen by setting `yarn.resourcemanager.scheduler.class` to its name. */
export interface Scheduler {
  /** What the configuration calls it. */
  readonly name: string;
  /** Called at start and after each change of configuration. A planner's own state may be lost at any time. */
  start(pool: Pool): Planner;
}
