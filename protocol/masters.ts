/**
 * What an application master sends and reads. It calls with its container's token; an unmanaged one calls with its
 * user's token or an attempt token. A container goes by its `serial`, the number at the end of its id.
 */
import type { ContainerEnd, ContainerState } from "../engine/host.ts";
import type { AskInput, Launch, Size } from "../engine/mod.ts";
import type { TaskReport } from "./applications.ts";
import type { ErrorInfo } from "./errors.ts";

/** A master announces itself. */
export interface RegisterMasterRequest {
  /** A random text, chosen once per process. A master with another session is `fenced`. */
  readonly session: string;
  /** Where the master runs. */
  readonly host?: string;
  /** A page about the application: an http or https URL. */
  readonly trackingUrl?: string;
}

/** What a master needs to know at its start. */
export interface RegisterMasterResponse {
  /** The attempt's number, from 1. */
  readonly attempt: number;
  /** The queue's full path. */
  readonly queue: string;
  /** The largest container that it may ask for. */
  readonly maximumAllocation: Size;
  /** How long it may stay silent. */
  readonly expiryMs: number;
  /** Live containers that earlier attempts left, where the application keeps them. */
  readonly kept: readonly ContainerNews[];
}

/** Names the master that is calling. */
export interface MasterSession {
  /** From the registration's reply. */
  readonly attempt: number;
  /** As it registered. */
  readonly session: string;
}

/** An ask that is safe to send twice: it has an id, a revision and a cumulative count. */
export interface AskUpdate extends AskInput {
  /** Names the ask within the attempt. */
  readonly id: string;
  /** From 1. The update counts only if this is above the stored revision. */
  readonly revision: number;
}

/** One process to start in each of some granted containers. */
export interface LaunchGroup {
  /** The containers. */
  readonly serials: readonly number[];
  /** The process. */
  readonly launch: Launch;
}

/**
 * All that a master has to say; any reply confirms all of it, and it is safe to repeat. To speak while a heartbeat is
 * waiting, send another: the earlier one then returns.
 */
export interface HeartbeatRequest extends MasterSession {
  /** New and changed asks. */
  readonly asks?: readonly AskUpdate[];
  /** News that has been handled, which is otherwise delivered again. */
  readonly acks?: readonly (readonly [serial: number, revision: number])[];
  /** Processes to start. */
  readonly launches?: readonly LaunchGroup[];
  /** Containers to give back. A process that runs in one is stopped. */
  readonly releases?: readonly number[];
  /** From 0 to 1. */
  readonly progress?: number;
  /** All the nodes to avoid; it replaces the list before. */
  readonly blacklist?: readonly string[];
  /** The longest wait for news. */
  readonly waitMs?: number;
}

/** A container as it is now. The first news of one is its grant, even if it has ended already. */
export interface ContainerNews {
  /** The container's number in the pool. */
  readonly serial: number;
  /** Rises with each piece of news: ignore one that is not above the last. */
  readonly revision: number;
  /** The container's id. */
  readonly id: string;
  /** The id of the ask that it answers. */
  readonly ask: string;
  /** Present when that ask was made by an earlier attempt: the attempt's number. */
  readonly fromAttempt?: number;
  /** Its place in the ask, from 0. */
  readonly index: number;
  /** Its node. */
  readonly node: string;
  /** The node's host name, where that differs from its name. */
  readonly host?: string;
  /** What it holds. */
  readonly size: Size;
  /** Where it is in its life. */
  readonly state: ContainerState;
  /** True once it has a process to run, from its ask or from a master. */
  readonly launched?: true;
  /** Its task's latest report. */
  readonly report?: TaskReport;
  /** A warning: it will be preempted after this long. */
  readonly preemptInMs?: number;
  /** How it ended. */
  readonly end?: ContainerEnd;
}

/** A part of a heartbeat that was refused, while the rest was carried out. */
export interface RefusedPart extends ErrorInfo {
  /** The ask that was refused. */
  readonly ask?: string;
  /** The container that could not be launched or released. */
  readonly serial?: number;
}

/** What has happened to a master's containers. */
export interface HeartbeatResponse {
  /** Everything not yet acknowledged, or the first 5,000 of it. */
  readonly news: readonly ContainerNews[];
  /** How much more its limits would let it have. */
  readonly headroom: Size;
  /** With any of these, the reply does not wait. */
  readonly refused?: readonly RefusedPart[];
}

/** A master ends its application. */
export interface FinishRequest extends MasterSession {
  /** How it turned out. */
  readonly finalStatus: "SUCCEEDED" | "FAILED" | "KILLED";
  /** Why. */
  readonly diagnostics?: string;
}
