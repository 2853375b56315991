/** The limits that would refuse an ask even in an empty pool. Such an ask must hold nobody up. */
import { type ReadonlyVector, timesFitting, zeros } from "../values/resources.ts";
import type { Ask, Partition, Queue, QueueUsage, StateView } from "../view/mod.ts";
import { type Description, type EngineLimit, type LimitRequest, type Refused, requestFor } from "./limit.ts";
import { type OverMaximum, queueMaximum } from "./queue_maximum.ts";
import { shortage } from "./shortage.ts";
import { flip } from "./tunables.ts";
import { amountText, labelText, NODES_NAMED, numbersOf, sizeText } from "./wording.ts";

const STANDING = { standing: true, wakesOn: (): [] => [] };

export function mayUseLabel(queue: Queue, label: string): boolean {
  const { accessibleLabels } = queue.config;
  return label === "" || accessibleLabels === "*" || accessibleLabels.has(label);
}

const labelAccess: EngineLimit = {
  name: "label-access",
  ...STANDING,
  check: ({ leaf, borrowing }: LimitRequest): Refused | undefined =>
    borrowing || mayUseLabel(leaf.queue, leaf.partition.label) ? undefined : { owner: leaf, anySize: true },
  describe({ leaf: { queue: { path, config }, partition: { label } } }: LimitRequest): Description {
    const labels = [...config.accessibleLabels, label].join(",");
    return {
      text: `The queue ${path} may not use the label "${label}".`,
      queue: path,
      waitingHelps: false,
      tunables: [flip(`yarn.scheduler.capacity.${path}.accessible-node-labels`, labels)],
    };
  },
};

const usableNodes: EngineLimit = {
  name: "no-usable-node",
  ...STANDING,
  check: ({ leaf: { partition } }: LimitRequest): Refused | undefined =>
    partition.tree.size > 0 ? undefined : { owner: partition, anySize: true },
  describe({ state, leaf: { queue, partition: { label } } }: LimitRequest): Description {
    const nodes = [...state.nodes.values()].map(({ record }) => record).filter((record) => record.label === label);
    const named = nodes.slice(0, NODES_NAMED).map(({ id, state, healthReport }) =>
      `${id} is ${state}${healthReport && ` (${healthReport})`}`
    );
    const why = nodes.length === 0 ? "none has joined" : named.join("; ");
    const text = `0 of ${nodes.length} nodes usable${labelText(label)}: ${why}.`;
    const facts = { resource: "nodes", limit: nodes.length, used: 0, needed: 1, nodesHelp: true };
    const closed = closedQueue(queue, label);
    if (!closed) return { text: `${text} It starts by itself once one is.`, ...facts };
    const { property } = closed.config.partition(label).maximumCapacity;
    const more = `The queue ${closed.path} has no capacity on such nodes either.`;
    return { text: `${text} ${more}`, ...facts, queue: closed.path, property, waitingHelps: false };
  },
};

/** The highest queue, from root to `queue`, that may take nothing of the label's nodes however many there are. */
function closedQueue(queue: Queue | undefined, label: string): Queue | undefined {
  if (!queue) return undefined;
  const most = queue.config.partition(label).maximumCapacity.value;
  return closedQueue(queue.parent, label) ?? (most.mode === "percent" && most.percent === 0 ? queue : undefined);
}

/** How many containers of `size` the usable nodes would take if they were empty. */
function slotsFor({ nodeSizes }: Partition, size: ReadonlyVector, counted: number): number {
  let slots = 0;
  for (const [capacity, nodes] of nodeSizes) slots += nodes * timesFitting(size, capacity, counted);
  return slots;
}

interface TooFewSlots extends Refused {
  readonly slots: number;
}

const nodeSize: EngineLimit<TooFewSlots> = {
  name: "too-large",
  ...STANDING,
  check({ state, ask, count, leaf: { partition } }: LimitRequest): TooFewSlots | undefined {
    const slots = slotsFor(partition, ask.size, state.counted);
    return slots < count ? { owner: partition, slots } : undefined;
  },
  describe({ state, ask, count, leaf: { partition } }: LimitRequest, { slots }: TooFewSlots): Description {
    const size = sizeText(state, ask.size);
    const label = labelText(partition.label);
    const outlook = { waitingHelps: false, nodesHelp: true };
    if (slots > 0) {
      const text = `Its gang needs ${count} containers of ${size} at once, ` +
        `and the usable nodes${label} hold ${slots} when empty.`;
      return { text, resource: "containers", limit: slots, needed: count, ...outlook };
    }
    const capacities = [...partition.nodeSizes.keys()];
    const largest = ask.size.map((_, type) => capacities.reduce((most, capacity) => Math.max(most, capacity[type]), 0));
    const short = shortage(zeros(state.counted), ask.size, largest, state.counted);
    const text = `No usable node${label} is large enough for a container of ${size}`;
    if (!short) return { text: `${text}.`, ...outlook };
    const most = amountText(state, short.type, short.limit);
    return { text: `${text}: the largest has ${most}.`, ...numbersOf(state, short), ...outlook };
  },
};

/** A maximum that is smaller than the grant itself. */
const smallMaximum: EngineLimit<OverMaximum> = {
  name: queueMaximum.name,
  ...STANDING,
  check({ state, need, leaf, borrowing }: LimitRequest): OverMaximum | undefined {
    for (let usage: QueueUsage | undefined = leaf; usage && !borrowing; usage = usage.parent) {
      if (!usage.capped) continue;
      const short = shortage(zeros(state.counted), need, usage.entitlement.maximum, state.counted);
      if (short) return { owner: usage, ...short, used: usage.used[short.type] };
    }
    return undefined;
  },
  describe: queueMaximum.describe,
};

export const STANDING_LIMITS: readonly EngineLimit[] = [labelAccess, usableNodes, nodeSize, smallMaximum];

/** For an ask that has demand, in the partition that it names. */
export function isImpossible(state: StateView, ask: Ask): boolean {
  const request = requestFor(state, ask, ask.userUsage!);
  return STANDING_LIMITS.some((limit) => limit.check(request) !== undefined);
}
