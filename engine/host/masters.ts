import { requireApplication } from "../commands/lookup.ts";
import {
  acknowledge,
  finishMaster,
  hearMaster,
  launchContainer,
  registerMaster,
  releaseContainer,
  updateAsks,
} from "../commands/masters.ts";
import type { Core } from "../core/core.ts";
import type { FinalStatus } from "../records/records.ts";
import { type ContainerView, viewOf } from "../reports/container_view.ts";
import { headroom } from "../reports/queue_report.ts";
import type { AskInput, Launch } from "../values/inputs.ts";
import type { Size } from "../values/resources.ts";

/** Which process speaks. Any other than the one that registered for the current attempt is fenced. */
export interface MasterSession {
  readonly attempt: number;
  readonly session: string;
}

export interface MasterRegistration extends MasterSession {
  readonly host?: string;
  readonly trackingUrl?: string;
}

export interface MasterHeartbeat extends MasterSession {
  readonly progress?: number;
  readonly blacklist?: readonly string[];
}

export interface Registered {
  readonly maximumAllocation: Size;
  /** The tasks of earlier attempts that still run. */
  readonly kept: readonly ContainerView[];
}

/** What application masters do and hear, by the application's id. */
export class Masters {
  readonly #core: Core;

  constructor(core: Core) {
    this.#core = core;
  }

  register(id: number, registration: MasterRegistration): Registered {
    const { state } = this.#core;
    registerMaster(state, id, registration.attempt, registration);
    const { queue, containers } = requireApplication(state, id);
    const kept = containers.filter(({ record, ask }) =>
      record.attempt < registration.attempt && !ask.record.master && record.state !== "STOPPING"
    );
    return { maximumAllocation: state.toSize(queue.config.maximumAllocation), kept: kept.map(viewOf) };
  }

  heartbeat(id: number, heartbeat: MasterHeartbeat): void {
    hearMaster(this.#core.state, id, heartbeat.attempt, heartbeat.session, heartbeat);
  }

  /** The master has seen each container's news up to that revision. */
  acknowledge(id: number, heard: readonly { container: number; revision: number }[]): void {
    acknowledge(this.#core.state, id, heard);
  }

  updateAsks(id: number, asks: readonly AskInput[]): void {
    updateAsks(this.#core.state, id, asks);
  }

  launch(id: number, container: number, launch: Launch): void {
    launchContainer(this.#core.state, id, container, launch);
  }

  release(id: number, container: number): void {
    releaseContainer(this.#core.state, id, container);
  }

  finish(id: number, { attempt, session }: MasterSession, finalStatus: FinalStatus, diagnostics: string): void {
    finishMaster(this.#core.state, id, attempt, session, finalStatus, diagnostics);
  }

  /** Up to `most` containers whose news the master has not acknowledged, oldest first. */
  news(id: number, most: number): ContainerView[] {
    const news: ContainerView[] = [];
    for (const container of requireApplication(this.#core.state, id).news) {
      if (news.length >= most) break;
      news.push(viewOf(container));
    }
    return news;
  }

  /** How much more the application could get, if nobody else asked. */
  headroom(id: number): Size {
    return headroom(this.#core, requireApplication(this.#core.state, id));
  }
}
