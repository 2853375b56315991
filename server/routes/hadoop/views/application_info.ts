import {
  type ApplicationRecord,
  type ApplicationUsage,
  type AskRecord,
  formatApplicationId,
  hadoopState,
  type HostedEngine,
  MEMORY,
  type PartitionUse,
  VCORES,
} from "../../../../engine/host.ts";
import { API_PREFIX } from "../../../../protocol/routes.ts";
import { members, nonEmpty, percent, Raw } from "../json.ts";
import { addressOf } from "../nodes.ts";
import { type Resources, resourcesOf } from "./resources.ts";

/** What `deSelects` can take out. */
export const OPTIONAL_FIELDS = [
  "resourceRequests",
  "timeouts",
  "appNodeLabelExpression",
  "amNodeLabelExpression",
  "resourceInfo",
] as const;

/** When and where a reply is made. */
export interface Occasion {
  readonly cluster: number;
  readonly nowMs: number;
  readonly wallMs: number;
  readonly origin: string;
  readonly resources: Resources;
}

export function occasionOf(engine: HostedEngine, { origin }: URL): Occasion {
  const { clusterId: cluster, nowMs, wallMs, config } = engine;
  return { cluster, nowMs, wallMs, origin, resources: resourcesOf(config) };
}

export const pageUrl = ({ origin, cluster }: Occasion, app: number): string =>
  `${origin}/#/applications/${formatApplicationId(cluster, app)}`;

export const logsUrl = ({ origin, cluster }: Occasion, app: number): string =>
  `${origin}${API_PREFIX}/applications/${formatApplicationId(cluster, app)}/logs`;

export const startedTime = ({ transitions }: ApplicationRecord): number => transitions[0][1];

/** 0 until it ends. */
export const finishedTime = ({ state, endedMs, transitions }: ApplicationRecord): number =>
  endedMs !== undefined || state === "FINISHING" ? transitions.at(-1)![1] : 0;

export function lifetimeInfo(occasion: Occasion, record: ApplicationRecord): object {
  const { killAtMs, submittedMs, endedMs } = record;
  if (killAtMs === undefined) return { type: "LIFETIME", expiryTime: "UNLIMITED", remainingTimeInSeconds: -1 };
  const leftMs = killAtMs - occasion.nowMs;
  const expiresAt = endedMs === undefined ? occasion.wallMs + leftMs : startedTime(record) + killAtMs - submittedMs;
  return {
    type: "LIFETIME",
    expiryTime: new Date(Math.min(expiresAt, Date.UTC(9999, 0))).toISOString().replace("Z", "+0000"),
    remainingTimeInSeconds: endedMs === undefined ? Math.max(0, Math.floor(leftMs / 1000)) : 0,
  };
}

/** Hadoop repeats the key `entry` here, so most parsers see only the vcores. */
function secondsMap(memorySeconds: number, vcoreSeconds: number): Raw {
  const entry = (key: string, value: number): string => `"entry":{"key":"${key}","value":"${value}"}`;
  return new Raw(`{${entry("memory-mb", memorySeconds)},${entry("vcores", vcoreSeconds)}}`);
}

/** The fields that follow from the record alone. */
function recordFields(cluster: number, record: ApplicationRecord): object {
  return {
    id: formatApplicationId(cluster, record.id),
    user: record.user,
    name: record.name,
    queue: record.queue,
    state: hadoopState(record),
    finalStatus: record.finalStatus,
    trackingUI: finishedTime(record) > 0 ? "History" : record.state === "RUNNING" ? "ApplicationMaster" : "UNASSIGNED",
    clusterId: cluster,
    applicationType: record.type,
    applicationTags: record.tags.join(","),
    priority: record.priority,
    startedTime: startedTime(record),
    launchTime: record.transitions.find(([state]) => state === "RUNNING")?.[1] ?? 0,
    finishedTime: finishedTime(record),
    logAggregationStatus: "DISABLED",
    unmanagedApplication: record.kind === "unmanaged",
  };
}

function measuredFields({ wallMs }: Occasion, usage: ApplicationUsage): object {
  const { record, attempt, activity, preempted, memorySeconds, vcoreSeconds } = usage;
  const address = attempt?.host ? addressOf(attempt.host) : undefined;
  return {
    progress: percent(activity ? usage.progress : 1),
    diagnostics: [record.diagnostics, activity?.reason].filter(Boolean).join("\n"),
    elapsedTime: Math.max(0, (finishedTime(record) || wallMs) - startedTime(record)),
    amHostHttpAddress: address,
    amRPCAddress: address,
    masterNodeId: usage.masterNode ?? "",
    allocatedMB: activity?.used[MEMORY] ?? -1,
    allocatedVCores: activity?.used[VCORES] ?? -1,
    reservedMB: activity?.reserved[MEMORY] ?? -1,
    reservedVCores: activity?.reserved[VCORES] ?? -1,
    runningContainers: activity?.containers ?? -1,
    memorySeconds,
    vcoreSeconds,
    queueUsagePercentage: percent(activity?.ofQueue ?? 0),
    clusterUsagePercentage: percent(activity?.ofCluster ?? 0),
    resourceSecondsMap: secondsMap(memorySeconds, vcoreSeconds),
    preemptedResourceMB: preempted?.memoryMb ?? 0,
    preemptedResourceVCores: preempted?.vcores ?? 0,
    numNonAMContainerPreempted: preempted?.tasks ?? 0,
    numAMContainerPreempted: preempted?.masters ?? 0,
    preemptedMemorySeconds: preempted?.memorySeconds ?? 0,
    preemptedVcoreSeconds: preempted?.vcoreSeconds ?? 0,
    preemptedResourceSecondsMap: preempted ? secondsMap(preempted.memorySeconds, preempted.vcoreSeconds) : {},
  };
}

function requestInfo(resources: Resources, ask: AskRecord, pending: number): object {
  return {
    priority: ask.priority,
    allocationRequestId: ask.id,
    resourceName: "*",
    capability: resources.info(ask.size),
    numContainers: pending,
    relaxLocality: !ask.strict,
    nodeLabelExpression: ask.label,
    executionTypeRequest: { executionType: "GUARANTEED", enforceExecutionType: false },
  };
}

function useInfo(resources: Resources, use: PartitionUse): object {
  return {
    partitionName: use.label,
    used: resources.info(use.used),
    reserved: resources.info(use.reserved),
    pending: resources.info(use.pending),
    amUsed: resources.info(use.masterUsed),
    amLimit: resources.info(use.masterLimit),
    userAmLimit: resources.info(use.userMasterLimit),
  };
}

/** Text that is kept for as long as what it was made from: a record, or the usage of an application that has ended. */
const texts = new WeakMap<ApplicationRecord | ApplicationUsage, string>();

function remembered(source: ApplicationRecord | ApplicationUsage, fields: () => object): string {
  let text = texts.get(source);
  // Trimming flattens the string, which would otherwise keep every piece that it was joined from.
  if (text === undefined) texts.set(source, text = ` ${members(fields())}`.trimStart());
  return text;
}

export function applicationJson(occasion: Occasion, usage: ApplicationUsage, without: readonly string[]): string {
  const { record, attempt, activity } = usage;
  const { resources } = occasion;
  const wants = (field: typeof OPTIONAL_FIELDS[number]): true | undefined => !without.includes(field) || undefined;
  const fixed = remembered(record, () => recordFields(occasion.cluster, record));
  const measure = (): object => measuredFields(occasion, usage);
  const rest = members({
    trackingUrl: attempt?.trackingUrl || pageUrl(occasion, record.id),
    amContainerLogs: logsUrl(occasion, record.id),
    resourceRequests: wants("resourceRequests") && activity &&
      nonEmpty(activity.requests.map(([ask, pending]) => requestInfo(resources, ask, pending))),
    amNodeLabelExpression: wants("amNodeLabelExpression") && (record.master?.label ?? ""),
    resourceInfo: wants("resourceInfo") && activity &&
      { resourceUsagesByPartition: activity.partitions.map((use) => useInfo(resources, use)) },
    timeouts: wants("timeouts") && { timeout: [lifetimeInfo(occasion, record)] },
  });
  return `{${fixed},${activity ? members(measure()) : remembered(usage, measure)},${rest}}`;
}
