import { MEMORY, type ReadonlyVector } from "../../values/resources.ts";
import { LIMITS } from "../model/limits.ts";
import { EVERYTHING, LABEL_PART, NOTHING, PARTITION, QUEUE } from "../properties/queue.ts";
import type { Settings } from "../properties/settings.ts";
import type { Amount, PartitionConfig, QueueConfig, Setting } from "../model/types.ts";

export interface PartitionDefaults {
  readonly capacity: Amount;
  readonly amPercent: number;
  readonly dominant: boolean;
}

/** Whether `a` is more than `b` in a cluster of any size: in memory or, if `dominant`, in one type and less in none. */
export function exceeds(a: ReadonlyVector, b: ReadonlyVector, dominant: boolean): boolean {
  if (!dominant) return a[MEMORY] > b[MEMORY];
  return a.some((amount, type) => amount > b[type]) && a.every((amount, type) => amount >= b[type]);
}

function readMaximum(settings: Settings, capacity: Amount, parentMaximum: Amount, dominant: boolean): Setting<Amount> {
  const row = PARTITION.maximumCapacity;
  const maximum = settings.setting(row);
  const { value, property } = maximum;
  if (capacity.mode !== "absolute") {
    if (value.mode !== "absolute") return maximum;
    settings.warn(
      row,
      "absolute resources have no effect here, because the capacity is not absolute; use a percentage",
    );
    return { value: EVERYTHING, property };
  }
  if (value.mode !== "absolute" || value.vector[MEMORY] === 0) {
    if (value.mode === "percent" && value.percent !== 100) {
      settings.warn(row, "a percentage has no effect here, because the capacity is absolute; use [memory=…,vcores=…]");
    }
    if (parentMaximum.mode === "absolute" && exceeds(capacity.vector, parentMaximum.vector, dominant)) {
      settings.refuse(PARTITION.capacity, "it is above the parent's maximum-capacity");
    }
    return { value: parentMaximum.mode === "absolute" ? parentMaximum : EVERYTHING, property };
  }
  if (exceeds(capacity.vector, value.vector, dominant)) settings.refuse(row, "it is below the queue's capacity");
  if (parentMaximum.mode === "absolute" && exceeds(value.vector, parentMaximum.vector, dominant)) {
    settings.refuse(row, "it is above the parent's maximum-capacity");
  }
  return maximum;
}

function readPartition(
  settings: Settings,
  parent: QueueConfig | undefined,
  label: string,
  defaults: PartitionDefaults,
): PartitionConfig {
  const maximumAmPercent = settings.setting(PARTITION.amPercent, defaults.amPercent);
  if (parent) {
    const capacity = settings.setting(PARTITION.capacity, defaults.capacity);
    const parentMaximum = parent.partition(label).maximumCapacity.value;
    const maximumCapacity = readMaximum(settings, capacity.value, parentMaximum, defaults.dominant);
    return { capacity, maximumCapacity, maximumAmPercent };
  }
  // Root has all of every partition, whatever the file says.
  const capacity = { value: EVERYTHING, property: settings.key(PARTITION.capacity) };
  const maximumCapacity = label === ""
    ? readMaximum(settings, EVERYTHING, EVERYTHING, defaults.dominant)
    : { value: EVERYTHING, property: settings.key(PARTITION.maximumCapacity) };
  return { capacity, maximumCapacity, maximumAmPercent };
}

/** Reads a queue's capacities on the unlabelled nodes and on each label that it has a setting for. */
export function readPartitions(
  settings: Settings,
  parent: QueueConfig | undefined,
  defaults: PartitionDefaults,
): Pick<QueueConfig, "partition" | "labels"> {
  const unlabelled = readPartition(settings, parent, "", defaults);
  const labels: string[] = [];
  let labelled: Map<string, PartitionConfig> | undefined;
  const read = (label: string, from: Settings): PartitionConfig =>
    readPartition(from, parent, label, { ...defaults, amPercent: unlabelled.maximumAmPercent.value });

  for (const name of settings.entries.keys()) {
    if (!name.startsWith(LABEL_PART)) continue;
    const label = name.slice(LABEL_PART.length, Math.max(0, name.indexOf(".", LABEL_PART.length)));
    if (label === "" || labelled?.has(label)) continue;
    if (labels.length === LIMITS.labels) {
      settings.refuse(QUEUE.labels, `the queue has settings for more than ${LIMITS.labels} labels`);
      break;
    }
    labels.push(label);
    labelled ??= new Map();
    labelled.set(label, read(label, settings.under(`${LABEL_PART}${label}.`)));
  }

  const partition = (label: string): PartitionConfig => {
    if (label === "") return unlabelled;
    const known = labelled?.get(label);
    if (known) return known;
    // A queue without settings for a label gets nothing there. Its maximum names the capacity's property too, since
    // that is the one to set.
    const prefix = `${settings.prefix}${LABEL_PART}${label}.`;
    const capacity = { value: parent ? NOTHING : EVERYTHING, property: prefix + PARTITION.capacity.name };
    const maximumAmPercent = { value: unlabelled.maximumAmPercent.value, property: prefix + PARTITION.amPercent.name };
    return { capacity, maximumCapacity: capacity, maximumAmPercent };
  };
  return { partition, labels };
}
