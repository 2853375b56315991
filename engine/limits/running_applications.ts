import type { Setting } from "../config/model/types.ts";
import type { Application, Queue, StateView } from "../view/mod.ts";
import { holdersIn } from "./holders.ts";
import type { AdmissionLimit, Description } from "./limit.ts";
import { numeric } from "./tunables.ts";
import { counted } from "./wording.ts";

interface TooMany {
  /** Without it, the limit is the user's across the pool. */
  readonly queue?: Queue;
  readonly limit: Setting<number>;
  readonly used: number;
}

/** How many applications a queue, or a user, may run at once. It holds under every scheduler. */
export const runningLimit: AdmissionLimit<TooMany> = {
  name: "running-limit",
  check(state: StateView, app: Application): TooMany | undefined {
    for (let queue: Queue | undefined = app.queue; queue; queue = queue.parent) {
      const limit = queue.config.maxParallelApps;
      if (queue.runnable >= limit.value) return { queue, limit, used: queue.runnable };
    }
    const limit = state.config.userMaxParallelApps(app.record.user);
    const used = app.queueUser!.user.runnable;
    return used >= limit.value ? { limit, used } : undefined;
  },
  describe(state: StateView, { record: { user } }: Application, { queue, limit, used }: TooMany): Description {
    const who = queue ? `The queue ${queue.path}` : `The user ${user}`;
    return {
      text: `${who} runs ${counted(used, "application")}, and may run ${limit.value} at once.`,
      ...(queue && { queue: queue.path }),
      resource: "applications",
      limit: limit.value,
      used,
      needed: 1,
      holders: holdersIn(state, queue ? { queue } : { queue: state.queues.root, user }),
      waitingHelps: limit.value > 0,
      tunables: [numeric(limit, 1)],
    };
  },
};
