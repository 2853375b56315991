/** Why something cannot be granted. Planners skip on these and explanations print them, so the two cannot drift apart. */
import type { Setting } from "../config/model/types.ts";
import type { ReadonlyVector } from "../values/resources.ts";
import type { Queue, QueueUsage, UserUsage } from "../state/entities/queues.ts";

interface Shortage {
  /** The resource type that is short. */
  readonly type: number;
  readonly limit: number;
  readonly used: number;
  readonly needed: number;
}

export type Reason =
  /** Without `queue`, the limit is the user's across the pool. */
  | { readonly code: "running-limit"; readonly queue?: Queue; readonly limit: Setting<number>; readonly used: number }
  | ({ readonly code: "master-share"; readonly queueUsage: QueueUsage } & Shortage)
  | ({ readonly code: "user-master-share"; readonly userUsage: UserUsage } & Shortage)
  | { readonly code: "no-usable-node"; readonly label: string }
  | { readonly code: "label-access"; readonly queue: Queue; readonly label: string }
  /** Even an empty partition has too few nodes that are large enough. */
  | { readonly code: "too-large"; readonly label: string; readonly slots: number; readonly needed: number }
  | ({ readonly code: "queue-maximum"; readonly queueUsage: QueueUsage } & Shortage)
  | ({
    readonly code: "user-limit";
    readonly userUsage: UserUsage;
    /** Whether `user-limit-factor` sets the limit, rather than the sharing among users. */
    readonly byFactor: boolean;
    /** Whether it would be over the limit even if the user ran nothing else. */
    readonly hopeless: boolean;
  } & Shortage);

/** The first counted type in which `used` plus `need` is more than `limit`. */
export function shortage(
  used: ReadonlyVector,
  need: ReadonlyVector,
  limit: ReadonlyVector,
  counted: number,
): Shortage | undefined {
  for (let type = 0; type < counted; type++) {
    if (need[type] > 0 && used[type] + need[type] > limit[type]) {
      return { type, limit: limit[type], used: used[type], needed: need[type] };
    }
  }
  return undefined;
}
