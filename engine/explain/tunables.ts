/** For each cause, the setting that binds and the steps in which it can be raised. */
import type { Setting } from "../config/model/types.ts";
import { MEMORY, type ReadonlyVector, VCORES } from "../values/resources.ts";
import type { QueueUsage } from "../state/entities/queues.ts";
import type { State } from "../state/state.ts";
import type { Blocker } from "./blocker.ts";

const MAX_STEPS = 100_000;

const HEAD_OF_LINE = "heddle.scheduler.head-of-line-blocking";

export interface Tunable {
  readonly property: string;
  /** How many steps there are above the current value. */
  readonly steps: number;
  valueAt(step: number): string;
}

/** Counts from the current value rounded down to a whole step, so that the values read well. */
function numeric({ property, value }: Setting<number>, stepsInOne: number, most = Infinity): Tunable {
  const base = Math.floor(value * stepsInOne + 1e-4);
  const steps = Math.min(MAX_STEPS, most * stepsInOne - base);
  return { property, steps, valueAt: (step) => String((base + step) / stepsInOne) };
}

const flip = (property: string, value: string): Tunable => ({ property, steps: 1, valueAt: () => value });

/** A queue that has all of its parent's maximum is not what sets it. */
export function bindingShare(queueUsage: QueueUsage): QueueUsage {
  const { parent, entitlement: { maximum }, partition, queue } = queueUsage;
  const own = queue.config.partition(partition.label).maximumCapacity.value;
  const closed = own.mode === "percent" && own.percent === 0;
  const inherited = parent?.capped && !closed &&
    maximum.every((amount, type) => amount >= parent.entitlement.maximum[type]);
  return inherited ? bindingShare(parent) : queueUsage;
}

function maximumTunable(state: State, capped: QueueUsage, size: ReadonlyVector): Tunable {
  const { queue, partition, entitlement: { maximum } } = bindingShare(capped);
  const { property, value } = queue.config.partition(partition.label).maximumCapacity;
  if (value.mode === "percent" && !queue.config.fair) {
    // Where a label's capacity is missing, a maximum lets the queue in without upsetting its siblings' sum.
    return numeric({ property: property.replace(/\.capacity$/, ".maximum-capacity"), value: value.percent }, 1, 100);
  }
  const valueAt = (step: number): string => {
    const raised = maximum.map((amount, type) => amount + step * size[type]);
    const others = state.config.resourceTypes.slice(2).map(({ name }, index) => `,${name}=${raised[index + 2]}`).join(
      "",
    );
    if (!queue.config.fair) return `[memory=${raised[MEMORY]},vcores=${raised[VCORES]}${others}]`;
    return `memory-mb=${raised[MEMORY]},vcores=${raised[VCORES]}${others}`;
  };
  return { property, steps: MAX_STEPS, valueAt };
}

/** In order of preference. None means that no setting is at fault. */
export function tunablesFor(state: State, { cause, ask, leaf }: Blocker): Tunable[] {
  const { config } = leaf.queue;
  const factor = config.userLimitFactor.value === -1 ? [] : [numeric(config.userLimitFactor, 10)];
  const masterShare = numeric(config.partition(leaf.partition.label).maximumAmPercent, 100, 1);
  switch (cause.code) {
    case "running-limit":
      return [numeric(cause.limit, 1)];
    case "master-share":
      return [masterShare];
    case "user-master-share":
      return [masterShare, ...factor];
    case "queue-maximum":
      return [maximumTunable(state, cause.queueUsage, ask.size)];
    case "user-limit":
      if (!cause.byFactor) return [numeric(config.minimumUserLimitPercent, 1, 100)];
      return factor.length > 0 && leaf.entitlement.guaranteed[MEMORY] > 0
        ? factor
        : [maximumTunable(state, leaf, ask.size)];
    case "label-access": {
      const labels = [...config.accessibleLabels, cause.label].join(",");
      return [flip(`yarn.scheduler.capacity.${config.path}.accessible-node-labels`, labels)];
    }
    case "locality":
      return config.fair ? [] : [flip("yarn.scheduler.capacity.node-locality-delay", "-1")];
    case "behind":
      return state.config.headOfLineBlocking && !cause.first.record.gang ? [flip(HEAD_OF_LINE, "false")] : [];
    default:
      return [];
  }
}
