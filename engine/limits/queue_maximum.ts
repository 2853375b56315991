import type { ReadonlyVector } from "../values/resources.ts";
import type { QueueUsage, StateView } from "../view/mod.ts";
import { holdersIn } from "./holders.ts";
import type { Description, EngineLimit, LimitRequest, Refused, Waker } from "./limit.ts";
import type { Shortage } from "./shortage.ts";
import { bindingQueue, maximumTunable } from "./tunables.ts";
import { amountText, numbersOf, reservedText } from "./wording.ts";

export interface OverMaximum extends Refused, Shortage {
  readonly owner: QueueUsage;
}

/** The lowest queue, from `leaf` up, whose maximum leaves no room for `need`. */
export function overMaximum(
  state: StateView,
  leaf: QueueUsage,
  need: ReadonlyVector,
  holds: "with holds" | "without holds",
): OverMaximum | undefined {
  for (let owner: QueueUsage | undefined = leaf; owner; owner = owner.parent) {
    if (!owner.capped) continue;
    const { maximum } = owner.entitlement;
    for (let type = 0; type < state.counted; type++) {
      const used = holds === "with holds" ? owner.used[type] : owner.used[type] - owner.held[type];
      if (need[type] === 0 || used + need[type] <= maximum[type]) continue;
      return {
        owner,
        line: "queue",
        leftToOthers: used < maximum[type],
        type,
        limit: maximum[type],
        used,
        needed: need[type],
      };
    }
  }
  return undefined;
}

/** Borrowed nodes count against no maximum, as in Hadoop. */
export const queueMaximum: EngineLimit<OverMaximum> = {
  name: "queue-maximum",
  liftedByPreemption: true,
  check: ({ state, leaf, need, borrowing }: LimitRequest): OverMaximum | undefined =>
    borrowing ? undefined : overMaximum(state, leaf, need, "with holds"),
  allowsRun: (request: LimitRequest): boolean => queueMaximum.check(request) === undefined,
  wakesOn: (_: LimitRequest, { owner }: OverMaximum): Waker[] => [owner],
  describe({ state, ask }: LimitRequest, refused: OverMaximum): Description {
    const { owner, type, limit, needed } = refused;
    const binding = bindingQueue(owner);
    const { queue, partition: { label } } = binding;
    const held = binding.held[type];
    const used = binding.used[type] - held;
    const { property } = queue.config.partition(label).maximumCapacity;
    const where = label === "" ? "" : ` on the label "${label}"`;
    const most = amountText(state, type, limit);
    return {
      text: property.endsWith(".capacity")
        ? `The queue ${queue.path} has no capacity${where}.`
        : `The queue ${queue.path} may take ${most}${where}; ${used} is taken${
          reservedText(held)
        }, and it needs ${needed}.`,
      property,
      queue: queue.path,
      ...numbersOf(state, { type, limit, used, needed }),
      holders: holdersIn(state, { queue, label, type }),
      waitingHelps: needed <= limit,
      tunables: [maximumTunable(state, owner, ask.size)],
    };
  },
};
