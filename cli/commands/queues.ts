import type { QueueInfo, QueueList, QueueSummary } from "../../protocol/cluster.ts";
import { submittersText } from "../../server/dashboard/words.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { report } from "../output.ts";
import { facts, paragraphs, table } from "../table.ts";
import { formatDuration, formatMemory, formatPercent, formatSize, gpusOf } from "../text.ts";
import { queueEditCommands } from "./queue_edits.ts";

function treeRow(queue: QueueSummary): (string | number)[] {
  return [
    "  ".repeat(queue.path.split(".").length - 1) + queue.name,
    queue.state,
    formatPercent(queue.guaranteedPercent),
    formatPercent(queue.maximumPercent),
    formatPercent(queue.usedPercent),
    gpusOf(queue.used),
    formatMemory(queue.used.memoryMb),
    queue.used.vcores,
    queue.pending.memoryMb > 0 ? formatSize(queue.pending) : "-",
    queue.containers,
    queue.activeApplications,
    queue.pendingApplications,
  ];
}

function tree({ label, total, queues }: QueueList): Promise<string> {
  const headings = [
    "QUEUE",
    "STATE",
    "GUARANTEED",
    "MAXIMUM",
    "USED",
    "GPUS",
    "MEMORY",
    "VCORES",
    "WANTED",
    "CONTAINERS",
  ];
  return paragraphs(
    table([...headings, "APPS", "QUEUED"], queues.map(treeRow)),
    `Percentages are of ${label ? `the nodes labelled ${label}` : "the nodes without a label"}: ${formatSize(total)}.`,
  );
}

function details(queue: QueueInfo): Promise<string> {
  const { maximumLifetimeMs, defaultLifetimeMs } = queue.settings;
  const ofLeaf = <T>(value: T): T | undefined => queue.leaf ? value : undefined;
  return paragraphs(
    facts([
      ["Queue", queue.path],
      ["State", queue.state],
      ["Guaranteed", `${formatPercent(queue.guaranteedPercent)} (${formatSize(queue.guaranteed)})`],
      ["Maximum", `${formatPercent(queue.maximumPercent)} (${formatSize(queue.maximum)})`],
      ["Used", `${formatPercent(queue.usedPercent)} (${formatSize(queue.used)})`],
      ["Wanted", formatSize(queue.pending)],
      ["Reserved", formatSize(queue.reserved)],
      ["Containers", queue.containers],
      ["Applications", `${queue.activeApplications} active, ${queue.pendingApplications} queued`],
      ["Masters hold", ofLeaf(formatSize(queue.masterUsed))],
      ["Masters' limit", ofLeaf(formatSize(queue.masterLimit))],
      ["Most applications", queue.maxApplications],
      ["Most for one user", queue.maxApplicationsPerUser],
      ["Most at once", queue.maxParallelApplications],
      ["User limit factor", ofLeaf(queue.userLimitFactor)],
      ["Minimum user limit", ofLeaf(formatPercent(queue.minimumUserLimitPercent))],
      ["Largest container", formatSize(queue.maximumAllocation)],
      ["Longest task timeout", queue.maximumTimeoutMs && formatDuration(queue.maximumTimeoutMs)],
      ["Default task timeout", queue.defaultTimeoutMs && formatDuration(queue.defaultTimeoutMs)],
      ["Longest job", maximumLifetimeMs ? formatDuration(maximumLifetimeMs) : undefined],
      ["Default job time limit", defaultLifetimeMs ? formatDuration(defaultLifetimeMs) : undefined],
      ["Who may submit", submittersText(queue.settings)],
      ["Ordering", queue.ordering],
      ["Labels", queue.accessibleLabels.join(", ")],
      ["Default label", queue.defaultLabel],
      ["Default priority", ofLeaf(queue.defaultPriority)],
      ["Preempted by other queues", queue.preemptable ? "yes" : "no"],
      ["Preempted from within", ofLeaf(queue.intraQueuePreemptable ? "yes" : "no")],
    ]),
    queue.users.length > 0 && table(
      ["USER", "USED", "RESERVED", "LIMIT", "MASTERS HOLD", "APPS", "QUEUED"],
      queue.users.map((user) => [
        user.user,
        formatSize(user.used),
        formatSize(user.reserved),
        formatSize(user.limit),
        formatSize(user.masterUsed),
        user.activeApplications,
        user.pendingApplications,
      ]),
    ),
  );
}

export function queuesCommand(): Command {
  const made = reportCommand("queues [queue]", "Show the queue tree or one queue, or add, change and remove queues.", [
    "heddle queues",
    "heddle queues root.dev.training",
    "heddle queues --label gpu",
    "heddle queues add research --guarantee 70%",
  ])
    .option("--label <label>", "on the nodes with this label")
    .action(async (queue: string | undefined, options: ReportOptions & { label?: string }) => {
      const { queues } = await connect();
      const { label } = options;
      if (queue === undefined) await report(options, await queues.list({ label }), tree);
      else await report(options, await queues.get(queue, { label }), details);
    });
  for (const member of queueEditCommands(tree)) made.addCommand(member);
  return made;
}
