import { startContainer } from "../commands/containers.ts";
import { reviewPause } from "../lifecycle/acknowledgements.ts";
import { abort, isCurrentMaster, stop } from "../lifecycle/containers.ts";
import type { Application, Container } from "../view/mod.ts";
import type { Core, StepOutcome } from "./core.ts";

/** Rounds of heartbeats without a grant before the pool counts as settled; an ask that waits for locality needs them. */
const QUIET_ROUNDS = 3;

/**
 * Plays the agents, and the masters' part of hearing ends, for a driver that has none: embedding, simulation, and the
 * copies behind `explain` and `plan`. A container starts as soon as it is granted and is gone as soon as it is stopped.
 */
export class InstantRunner {
  readonly #core: Core;
  readonly #onEnd: (container: Container) => void;

  /** `onEnd` hears of each container that ends, just before it is forgotten. */
  constructor(core: Core, onEnd: (container: Container) => void = () => {}) {
    this.#core = core;
    this.#onEnd = onEnd;
  }

  /** The core's step, with its grants started and its stops carried out. */
  step(budget?: number): StepOutcome {
    const { state } = this.#core;
    const { more, granted } = this.#core.step(budget);
    for (let index = 0; index < granted.length; index++) startContainer(state, granted[index]);
    const freesSpace = state.stopping.size > 0;
    this.carryOutStops();
    return { more: more || freesSpace, granted };
  }

  /** Steps until nothing more can be granted, and yields each step's grants. Every node sends its heartbeats. */
  *settle(budget: number): Iterable<readonly Container[]> {
    const byHeartbeat = this.#core.state.config.mode.kind === "heartbeat";
    for (let quiet = 0; quiet < (byHeartbeat ? QUIET_ROUNDS : 1);) {
      this.sendHeartbeats();
      const { more, granted } = this.step(budget);
      quiet = more || (byHeartbeat && granted.length > 0) ? 0 : quiet + 1;
      yield granted;
    }
  }

  /** Gives each node a turn at the next step, where scheduling is driven by heartbeats. */
  sendHeartbeats(): void {
    const { config, nodes } = this.#core.state;
    if (config.mode.kind !== "heartbeat") return;
    for (const { record } of nodes.values()) this.#core.heartbeat(record.id);
  }

  /** Call it after commands, so that what they have stopped is gone. */
  carryOutStops(): void {
    const { state } = this.#core;
    while (state.stopping.size + state.ended.size > 0) {
      for (const container of state.stopping) abort(state, container, "killed", "");
      while (state.ended.size > 0) this.#forget(state.ended.first!);
    }
  }

  /** The master has reported its outcome, so its own process exits. */
  exitMaster(app: Application): void {
    const master = app.record.state === "FINISHING" ? app.containers.find(isCurrentMaster) : undefined;
    if (master) stop(this.#core.state, master, "killed", "Its application has ended");
    this.carryOutStops();
  }

  /** The driver speaks for the masters, so they have heard of the end once it has. */
  #forget(container: Container): void {
    const { state } = this.#core;
    this.#onEnd(container);
    state.containers.delete(container.record.id);
    if (container.app.record.paused) reviewPause(state, container.app);
  }
}
