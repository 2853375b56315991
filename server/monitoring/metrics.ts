/** Prometheus's text format. Names use its base units: bytes, cores and seconds. */
import process from "node:process";
import type { Core } from "../../engine/core/core.ts";
import { APPLICATION, NODE } from "../../engine/records/states.ts";
import type { Size } from "../../engine/values/resources.ts";
import type { QueueSummary } from "../../protocol/cluster.ts";
import type { Services } from "../services.ts";
import { clusterInfo } from "../views/cluster.ts";
import { visibleQueues } from "../views/queues.ts";
import { whyNotReady } from "./readiness.ts";

type Labels = Readonly<Record<string, string>>;
type Series = readonly [labels: Labels, value: number];

const MIB = 2 ** 20;

const escaped = (value: string): string => value.replace(/[\\"]/g, "\\$&").replace(/\n/g, "\\n");

function family(name: string, help: string, values: number | readonly Series[]): string {
  const lines = (typeof values === "number" ? [[{}, values] as const] : values).map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`).join();
    return `heddle_${name}${pairs && `{${pairs}}`} ${value}\n`;
  });
  const type = name.endsWith("_total") ? "counter" : "gauge";
  return `# HELP heddle_${name} ${help}\n# TYPE heddle_${name} ${type}\n${lines.join("")}`;
}

/** One family each for memory, vcores and the declared types. */
function sizeFamilies(prefix: string, help: string, sizes: readonly (readonly [Labels, Size])[]): string {
  const others = sizes.flatMap(([labels, { resources = {} }]) =>
    Object.entries(resources).map(([resource, amount]): Series => [{ ...labels, resource }, amount])
  );
  return family(`${prefix}_memory_bytes`, help, sizes.map(([labels, size]) => [labels, size.memoryMb * MIB])) +
    family(`${prefix}_vcores`, help, sizes.map(([labels, size]) => [labels, size.vcores])) +
    family(`${prefix}_resources`, help, others);
}

const by = (label: string, counts: Iterable<readonly [string | number, number]>, more: Labels = {}): Series[] =>
  Array.from(counts, ([key, count]) => [{ ...more, [label]: String(key) }, count]);

const everyState = (machine: object, counts: Readonly<Record<string, number>>): Series[] =>
  by("state", Object.keys(machine).map((state) => [state, counts[state] ?? 0]));

function queueFamilies(core: Core): string {
  const labels = ["", ...Array.from(core.state.labels.values(), ({ name }) => name)];
  const partitions = labels.map((label) => ({ label, queues: visibleQueues(core, label) }));
  const sizes = (field: "guaranteed" | "maximum" | "used" | "pending" | "reserved", help: string): string =>
    sizeFamilies(
      `queue_${field}`,
      help,
      partitions.flatMap(({ label, queues }) =>
        queues.filter((queue) =>
          label === "" || queue.guaranteedPercent + queue.usedPercent + queue.pending.memoryMb > 0
        )
          .map((queue) => [{ queue: queue.path, label }, queue[field]] as const)
      ),
    );
  const counts = (value: (queue: QueueSummary) => number): Series[] =>
    by("queue", partitions[0].queues.map((queue) => [queue.path, value(queue)]));
  return sizes("guaranteed", "A queue's guarantee.") +
    sizes("maximum", "A queue's ceiling.") +
    sizes("used", "What a queue's containers hold.") +
    sizes("pending", "What a queue's applications wait for.") +
    sizes("reserved", "What is held for a queue's applications.") +
    family("queue_active_applications", "Applications being scheduled.", counts((queue) => queue.activeApplications)) +
    family("queue_pending_applications", "Applications not admitted.", counts((queue) => queue.pendingApplications)) +
    family("queue_containers", "Containers that hold space.", counts((queue) => queue.containers));
}

export function poolMetrics(core: Core): string {
  const pool = clusterInfo(core);
  return family("info", "The server's version and scheduler.", [[
    { version: pool.version, scheduler: pool.scheduler },
    1,
  ]]) +
    family("config_version", "The configuration's version.", pool.configVersion) +
    family("nodes", "Nodes, by state.", everyState(NODE, pool.nodes)) +
    family("applications", "Applications not archived yet, by state.", everyState(APPLICATION, pool.applications)) +
    family("running_containers", "Containers that hold space.", pool.runningContainers) +
    family("pending_containers", "Containers asked for and not granted yet.", pool.pendingContainers) +
    sizeFamilies("pool", "What the nodes offer.", [[{}, pool.total]]) +
    sizeFamilies("pool_used", "What containers hold.", [[{}, pool.used]]) +
    queueFamilies(core);
}

export function instanceMetrics(services: Services): string {
  const { counters, store, startedAt } = services;
  const status = store.status();
  const replies = [...counters.replies].flatMap(([route, statuses]) => by("status", statuses, { route }));
  return family("applications_submitted_total", "Applications accepted.", counters.applicationsSubmitted) +
    family("applications_ended_total", "Applications ended, by outcome.", by("status", counters.applicationsEnded)) +
    family("containers_granted_total", "Containers granted.", counters.containersGranted) +
    family("containers_ended_total", "Containers ended, by cause.", by("cause", counters.containersEnded)) +
    family("ready", "1 while this instance can store and schedule work.", whyNotReady(services) ? 0 : 1) +
    family("http_replies_total", "This instance's replies.", replies) +
    family("waiting_polls", "Long polls parked on this instance.", status.parked) +
    family("store_sequence", "The last commit that this instance has applied.", status.sequence) +
    family("store_commits_total", "This instance's commits.", status.commits) +
    family("store_conflicts_total", "Commits that lost to another instance's.", status.conflicts) +
    family("store_snapshots_total", "Snapshots that this instance has written.", status.snapshots) +
    family("kv_reads_total", "This instance's reads of the database.", status.kvReads) +
    family("kv_writes_total", "This instance's writes to the database.", status.kvWrites) +
    family("start_time_seconds", "When this instance started.", startedAt / 1000) +
    family("resident_memory_bytes", "This instance's memory.", process.memoryUsage().rss);
}
