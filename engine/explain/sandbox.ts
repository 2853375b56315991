import type { ConfigSource } from "../config/model/types.ts";
import type { Core } from "../core/core.ts";
import { InstantRunner } from "../core/instant_runner.ts";
import type { Entry } from "../records/changes.ts";
import type { ContainerRecord, HoldRecord } from "../records/records.ts";
import type { State } from "../state/state.ts";
import type { Container } from "../view/mod.ts";

/** Work that pauses now and then, so that a server can do other things meanwhile. It has its copy by the first pause. */
export type Work<T> = Generator<void, T>;

export function finish<T>(work: Work<T>): T {
  for (;;) {
    const { done, value } = work.next();
    if (done) return value;
  }
}

const RECORDS_A_SLICE = 2000;
const GRANTS_A_SLICE = 2000;
/** How far ahead preemption is followed. No container ends meanwhile and no new work arrives. */
const HORIZON_MS = 10 * 60_000;

/** The pool at one moment, from which copies are made to try things on. In a copy nobody expires and stops take no time. */
export class Sandbox {
  /** Its records, which count towards the cost of each copy. */
  readonly entries: readonly Entry[];
  readonly #template: Core;

  constructor(core: Core) {
    const scheduling = new Set(["cluster", "config", ...core.state.indexed.map(({ kind }) => kind)]);
    const entries: Entry[] = [];
    for (const entry of core.entries()) {
      if (scheduling.has(entry[0]) && !(entry[0] === "container" && (entry[2] as ContainerRecord).end)) {
        entries.push(entry);
      }
    }
    this.entries = entries;
    this.#template = core.blank();
  }

  /** `source` stands in for the configuration, and must have the same queues. */
  *open(source?: ConfigSource): Work<Core | undefined> {
    const copy = this.#template.blank({ expiries: false, changeSets: false });
    if (source && !copy.state.compile(source).config) return undefined;
    const adapt = (entry: Entry): Entry[] => {
      const [kind, key, record] = entry;
      if (kind === "config") return [[kind, key, { ...record, ...source }]];
      // A change of configuration lets go of these too.
      return kind === "booking" || (kind === "hold" && (record as HoldRecord).purpose !== "preemption") ? [] : [entry];
    };
    for (let start = 0; start < this.entries.length; start += RECORDS_A_SLICE) {
      const slice = this.entries.slice(start, start + RECORDS_A_SLICE);
      copy.apply(source ? slice.flatMap(adapt) : slice);
      yield;
    }
    new InstantRunner(copy).carryOutStops();
    return copy;
  }
}

export interface Observer {
  onGrant(container: Container): void;
  onEnd?(container: Container): void;
}

/** Schedules until nothing more can be granted. */
export function* settle(copy: Core, { onGrant, onEnd }: Observer): Work<void> {
  for (const granted of new InstantRunner(copy, onEnd).settle(GRANTS_A_SLICE)) {
    granted.forEach(onGrant);
    yield;
  }
}

/** Moves on to the next round of preemption or the next kill, and settles there. */
export function* playNextRound(copy: Core, observer: Observer): Work<void> {
  const { nowMs, wallMs, config: { preemption: { intervalMs } } } = copy.state;
  const roundMs = nowMs + intervalMs - nowMs % intervalMs;
  // While victims are warned, the rounds before their kill decide nothing for them.
  const waitMs = Math.max(roundMs, copy.state.warned.size > 0 ? copy.state.timers.nextMs : 0) - nowMs;
  copy.setTime(nowMs + waitMs, wallMs + waitMs);
  yield* settle(copy, observer);
}

/** Settles now and, where preemption is on, at each of its rounds until it has been quiet for its longest wait. */
export function* playOutPreemption(copy: Core, observer: Observer): Work<void> {
  const { state } = copy;
  const endMs = state.nowMs + HORIZON_MS;
  const patienceMs = longestPreemptionWaitMs(state);
  yield* settle(copy, observer);
  for (let changedMs = state.nowMs; state.config.preemption.enabled && state.hasDemand;) {
    const nextMs = Math.max(copy.nextDeadlineMs(), state.nowMs + 1);
    if (nextMs > Math.min(endMs, changedMs + patienceMs)) return;
    const { version } = state;
    copy.setTime(nextMs, state.wallMs + nextMs - state.nowMs);
    yield* settle(copy, observer);
    if (version !== state.version) changedMs = nextMs;
  }
}

export function longestPreemptionWaitMs({ config: { preemption }, queues }: State): number {
  let timeoutMs = 0;
  for (const { config: { fair } } of queues.values()) {
    for (const ms of fair ? [fair.minSharePreemptionTimeoutMs, fair.fairSharePreemptionTimeoutMs] : []) {
      if (ms < Infinity) timeoutMs = Math.max(timeoutMs, ms);
    }
  }
  return timeoutMs + preemption.waitBeforeKillMs + 2 * preemption.intervalMs;
}
