/** Adding, changing and removing queues, each as a change to the live configuration. */
import type { QueueEdit, QueueSettings } from "../../engine/mod.ts";
import type { QueueList } from "../../protocol/cluster.ts";
import { type Command, reportCommand } from "../command.ts";
import { UsageError } from "../exit.ts";
import { duration, names, oneOf } from "../options.ts";
import { paragraphs } from "../table.ts";
import { parsePercent } from "../text.ts";
import { addApplyOptions, apply, type ApplyOptions, plan } from "./config_change.ts";

interface EditOptions extends ApplyOptions {
  readonly dryRun?: boolean;
  readonly guarantee?: number;
  readonly max?: number;
  readonly label?: string;
  readonly users?: string[];
  readonly groups?: string[];
  readonly everyone?: boolean;
  readonly maxTaskTimeout?: number;
  readonly defaultTaskTimeout?: number;
  readonly maxTimeLimit?: number;
  readonly defaultTimeLimit?: number;
  readonly state?: "running" | "stopped";
}

function percent(text: string): number {
  const amount = parsePercent(text);
  if (amount !== undefined) return amount;
  throw new UsageError("Give a percentage from 0% to 100%, such as 70%.");
}

function timeLimit(text: string): number {
  if (text.trim().toLowerCase() === "none") return 0;
  const ms = duration(text);
  if (ms % 1000 === 0) return ms;
  throw new UsageError("Give whole seconds or more, such as 90s, 2h or 7d, or none.");
}

function submittersOf({ users, groups, everyone }: EditOptions): QueueSettings["submitters"] {
  const listed = (users ?? groups) && { users, groups };
  const all = [...users ?? [], ...groups ?? []];
  if (everyone && listed) throw new UsageError("Give --everyone, or --users and --groups.");
  if (listed && all.length === 0) {
    throw new UsageError("Name a user or a group; to close the queue, give --state stopped.");
  }
  return everyone || all.includes("*") ? "everyone" : listed;
}

function settingsOf(options: EditOptions): QueueSettings {
  return {
    guaranteePercent: options.guarantee,
    maximumPercent: options.max,
    label: options.label,
    submitters: submittersOf(options),
    maximumTimeoutMs: options.maxTaskTimeout,
    defaultTimeoutMs: options.defaultTaskTimeout,
    maximumLifetimeMs: options.maxTimeLimit,
    defaultLifetimeMs: options.defaultTimeLimit,
    state: options.state && (options.state === "stopped" ? "STOPPED" : "RUNNING"),
  };
}

function withSettings(target: Command): Command {
  return target
    .option("--guarantee <percent>", "its part of its parent's guarantee; a top queue's parent is the pool", percent)
    .option("--max <percent>", "how far it may borrow, as a part of its parent's maximum (at first 100%)", percent)
    .option("--label <label>", "have those two hold on the nodes with this label")
    .option("--users <users>", "only these users, and those of --groups, may submit; replaces the whole list", names)
    .option("--groups <groups>", "only members of these groups, and those of --users, may submit", names)
    .option("--everyone", "every user may submit")
    .option("--max-task-timeout <time>", "the longest that one task may run, or none", timeLimit)
    .option("--default-task-timeout <time>", "the same for tasks that give no --task-timeout", timeLimit)
    .option("--max-time-limit <time>", "the longest that a job may take from its submission, or none", timeLimit)
    .option("--default-time-limit <time>", "the same for jobs that give no --time-limit", timeLimit)
    .option("--state <state>", "running, or stopped: it takes no new jobs", oneOf(["running", "stopped"]));
}

type TreeView = (queues: QueueList) => Promise<string>;

const NO_PREEMPTION = "Preemption is off, so what is lent comes back only as tasks end. To turn it on:\n" +
  "heddle config apply --set yarn.resourcemanager.scheduler.monitor.enable=true";

function editing(action: QueueEdit["action"], target: Command, tree: TreeView): Command {
  return addApplyOptions(target.option("--dry-run", "show the plan, and change nothing"))
    .action(async (name: string, options: EditOptions) => {
      const settings = settingsOf(options);
      if (action === "add" && options.guarantee === undefined) {
        throw new UsageError("Give the queue's guarantee, such as --guarantee 30%.");
      }
      if (action === "set" && Object.values(settings).every((value) => value === undefined)) {
        throw new UsageError("Give a setting to change, such as --guarantee 30%.");
      }
      const queue = { action, name, ...settings };
      if (options.dryRun) return await plan({ queue }, options);
      await apply({ queue }, options, async ({ preempts }, { queues }) => {
        const shown = tree(await queues.list({ label: options.label }));
        return paragraphs(shown, !preempts && options.guarantee !== undefined && NO_PREEMPTION);
      });
    });
}

/** `tree` shows the queues as they are afterwards. */
export function queueEditCommands(tree: TreeView): Command[] {
  const add = reportCommand(
    "add <queue>",
    "Add a queue. Its guarantee comes from default, or else from its siblings in proportion.",
    [
      "heddle queues add research --guarantee 70%",
      "heddle queues add ci --guarantee 10% --max 50% --users ada,bob --max-task-timeout 1h",
      "heddle queues add research.vision --guarantee 60% --dry-run",
    ],
  );
  const set = reportCommand("set <queue>", "Change a queue. What is not given stays as it is.", [
    "heddle queues set research --guarantee 50%",
    "heddle queues set ci --everyone --max-task-timeout none",
  ]);
  const remove = reportCommand(
    "remove <queue>",
    "Remove a queue. Its guarantee goes to default, or else to its siblings in proportion.",
    ["heddle queues remove ci"],
  );
  return [
    editing("add", withSettings(add), tree),
    editing("set", withSettings(set), tree),
    editing("remove", remove, tree),
  ];
}
