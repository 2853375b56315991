import type { ConfigSource } from "../config/model/types.ts";
import type { Core, CoreOptions } from "../core/core.ts";
import type { Entry } from "../records/changes.ts";
import type { Container } from "../state/entities/entities.ts";
import type { ContainerRecord, HoldRecord } from "../records/records.ts";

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
/** Rounds of heartbeats without a grant before a copy counts as settled. */
const QUIET_ROUNDS = 3;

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
  *open(options: CoreOptions = {}, source?: ConfigSource): Work<Core | undefined> {
    const copy = this.#template.blank({ embedded: true, unheard: true, endedKept: 0, keepsReasons: false, ...options });
    if (source && !copy.state.compile(source).config) return undefined;
    const adapt = (entry: Entry): Entry[] => {
      const [kind, key, record] = entry;
      if (kind === "config") return [[kind, key, { ...record, ...source }]];
      // A change of configuration lets go of these too.
      return kind === "hold" && (record as HoldRecord).purpose !== "preemption" ? [] : [entry];
    };
    for (let start = 0; start < this.entries.length; start += RECORDS_A_SLICE) {
      const slice = this.entries.slice(start, start + RECORDS_A_SLICE);
      copy.apply(source ? slice.flatMap(adapt) : slice);
      yield;
    }
    return copy;
  }
}

/** Schedules until nothing more can be granted. */
export function* settle(copy: Core, onGrant: (container: Container) => void): Work<void> {
  const heartbeats = copy.state.config.mode.kind === "heartbeat";
  for (let quiet = 0; quiet < (heartbeats ? QUIET_ROUNDS : 1);) {
    if (heartbeats) { for (const { record } of copy.state.nodes.values()) copy.heartbeat(record.id); }
    const { more, granted } = copy.step(GRANTS_A_SLICE);
    granted.forEach(onGrant);
    quiet = more || (heartbeats && granted.length > 0) ? 0 : quiet + 1;
    yield;
  }
}
