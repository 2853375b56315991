import type { ConfigSource } from "../../engine/config.ts";
import type { HostedEngine } from "../../engine/host.ts";
import type { Plugins } from "../../engine/mod.ts";
import type { Clock } from "../../sdk/clock.ts";
import type { ObjectStorage } from "./bytes/object_bytes.ts";
import type { Logger } from "./errors.ts";
import type { Kv } from "./kv/kv.ts";
import type { StoreLimits } from "./limits.ts";
import type { Topic } from "./batches/parked_polls.ts";

/** How to open a store. */
export interface StoreOptions {
  /** The database. It stays the caller's to close, after the store. */
  readonly kv: Kv;
  /** A folder or a bucket for the bytes of files and logs. Without one they are in the database. */
  readonly storage?: ObjectStorage;
  /** Defaults to the machine's. */
  readonly clock?: Clock;
  /** Letters and digits that no other opening of this database has used. Defaults to random ones. */
  readonly instanceId?: string;
  /** The configuration of an empty store. Defaults to one for a small pool. */
  readonly seed?: ConfigSource;
  /** What the program adds to the engine. */
  readonly plugins?: Plugins;
  /** Overrides for how much is kept. */
  readonly limits?: Partial<StoreLimits>;
  /** Hears of failures and of damage that was worked around. */
  readonly log?: Logger;
}

/** A request that may change something and then waits for news. */
export interface Poll<W, T> {
  /** Runs as `Store.write` runs it, before the scheduling pass. */
  readonly write?: (engine: HostedEngine) => W;
  /** Which commits may bring the news. */
  readonly topics: readonly Topic[] | ((written: W) => readonly Topic[]);
  /** Returns the news, or undefined to go on waiting. It sees committed state only, and must not change it. */
  readonly view: (engine: HostedEngine, written: W) => T | undefined;
  /** The longest wait. */
  readonly timeoutMs: number;
  /** Shortens the wait, once it is known that there is no news. */
  readonly mostMs?: (engine: HostedEngine) => number;
  /**
   * How much of the wait it may spend before its batch, so that it shares another's. Any commit starts that batch, so
   * news is as prompt as ever, provided that the caller has seen with `peek` that there is none yet.
   */
  readonly gatherMs?: number;
  /** A later poll with the same key ends this one, once its own `write` and `view` have passed. */
  readonly key?: string;
  /** Its signal ends the wait. Only a poll that waits reads it, since a request's signal is costly to make. */
  readonly endedBy?: { readonly signal: AbortSignal };
}

/** How an instance's store is doing. The counts are since it was opened. */
export interface StoreStatus {
  /** False while the database, its writes or scheduling fail, and once shutdown has begun. */
  readonly ready: boolean;
  /** Why it is not ready. */
  readonly problem?: string;
  /** The last commit that it has applied. */
  readonly sequence: number;
  /** Polls that wait now. */
  readonly parked: number;
  /** Its own commits. */
  readonly commits: number;
  /** Commits that it lost to another instance, and made again. */
  readonly conflicts: number;
  /** Snapshots that it wrote. */
  readonly snapshots: number;
  /** Calls that read the database. */
  readonly kvReads: number;
  /** Calls that wrote to it. */
  readonly kvWrites: number;
}
