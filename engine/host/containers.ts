import {
  containerEnded,
  containerPreparing,
  containerStarted,
  reportTask,
  stopContainer,
} from "../commands/containers.ts";
import type { Core } from "../core/core.ts";
import { endedToForget, forgetEnded, hasSurplus } from "../lifecycle/forgetting.ts";
import type { ContainerEnd, ContainerRecord } from "../records/records.ts";
import { type ContainerView, viewOf } from "../reports/container_view.ts";

/** The containers in memory. Reports may be repeated or late, so one about a container that has ended is no error. */
export class Containers {
  readonly #core: Core;

  constructor(core: Core) {
    this.#core = core;
  }

  /** Its node is still fetching its files. */
  reportPreparing(node: string, id: number): void {
    containerPreparing(this.#core.state, node, id);
  }

  reportStarted(node: string, id: number): void {
    containerStarted(this.#core.state, node, id);
  }

  reportEnded(node: string, id: number, end: ContainerEnd): void {
    containerEnded(this.#core.state, node, id, end);
  }

  /** The task's own word to its master. */
  reportProgress(id: number, report: NonNullable<ContainerRecord["report"]>): void {
    reportTask(this.#core.state, id, report);
  }

  kill(id: number, diagnostics: string): void {
    stopContainer(this.#core.state, id, "killed", diagnostics);
  }

  /** Drops ended containers that the host has stored. It passes over those that a master has yet to hear of. */
  forget(ids: Iterable<number>): void {
    forgetEnded(this.#core.state, ids);
  }

  get(id: number): ContainerView | undefined {
    const container = this.#core.state.containers.get(id);
    return container && viewOf(container);
  }

  /** Whether `toForget` has any. */
  get anyToForget(): boolean {
    return hasSurplus(this.#core.state);
  }

  /** Up to `most` of the oldest ended ones that memory has no room for. */
  toForget(most: number): ContainerRecord[] {
    return endedToForget(this.#core.state, most).map(({ record }) => record);
  }
}
