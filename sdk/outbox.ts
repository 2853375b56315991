import type { Launch } from "../engine/mod.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { AskUpdate, HeartbeatRequest, LaunchGroup } from "../protocol/masters.ts";

export type Batch = Required<Pick<HeartbeatRequest, "asks" | "acks" | "launches" | "releases">>;

function first<T>(values: Iterable<T>, count: number): T[] {
  const taken: T[] = [];
  for (const value of values) {
    if (taken.length >= count) break;
    taken.push(value);
  }
  return taken;
}

/** What a master has to say, kept until a reply confirms it. */
export class Outbox {
  readonly asks = new Map<string, AskUpdate>();
  /** The revision to acknowledge, by serial. */
  readonly acks = new Map<number, number>();
  /** Each launch as JSON, by serial: later changes to the caller's object do not count, and equal ones travel once. */
  readonly launches = new Map<number, string>();
  readonly releases = new Set<number>();

  /** Acknowledgements can wait for the next poll, unless there are more than it can carry. */
  get urgent(): boolean {
    return this.asks.size + this.launches.size + this.releases.size > 0 || this.acks.size > LIMITS.itemsPerCall;
  }

  /** The oldest of everything, with at most `limit` asks and launch groups together. */
  batch(limit: number): Batch {
    const asks = first(this.asks.values(), Math.min(limit, LIMITS.asksPerCall));
    return {
      asks,
      acks: first(this.acks, LIMITS.itemsPerCall),
      launches: this.#launchGroups(limit - asks.length),
      releases: first(this.releases, LIMITS.itemsPerCall),
    };
  }

  /** Drops what the batch said, and keeps what has been said since. */
  confirm({ asks, acks, launches, releases }: Batch): void {
    for (const ask of asks) if (this.asks.get(ask.id) === ask) this.asks.delete(ask.id);
    for (const [serial] of acks) this.acks.delete(serial);
    for (const { serials } of launches) for (const serial of serials) this.launches.delete(serial);
    for (const serial of releases) this.releases.delete(serial);
  }

  #launchGroups(limit: number): LaunchGroup[] {
    const groups = new Map<string, { serials: number[]; launch: Launch }>();
    let [sent, stored] = [0, 0];
    for (const [serial, json] of first(this.launches, LIMITS.itemsPerCall)) {
      // The server counts a launch once for each container that it is for.
      if ((stored += json.length) > LIMITS.launchBytesPerCall && groups.size > 0) break;
      if (!groups.has(json)) {
        if (groups.size >= limit || sent > LIMITS.bodyBytes) break;
        sent += json.length;
        groups.set(json, { serials: [], launch: JSON.parse(json) });
      }
      groups.get(json)!.serials.push(serial);
    }
    return [...groups.values()];
  }
}
