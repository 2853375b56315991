import type { ByteStore } from "./bytes/byte_store.ts";
import type { Database } from "./kv/database.ts";
import type { StoreLimits } from "./limits.ts";
import type { Quota } from "./quota.ts";

/** What files and logs are stored with. They never pass through the batch loop. */
export interface ResultContext {
  readonly database: Database;
  readonly bytes: ByteStore;
  readonly quota: Quota;
  readonly limits: StoreLimits;
  readonly newId: () => string;
  readonly serviceMs: () => number;
}
