import { pathParts } from "../../agent/archive/paths.ts";
import type { FileReference } from "../../engine/mod.ts";
import type { Client } from "../../sdk/client.ts";
import type { JobRequest } from "../../sdk/entries.ts";
import { type Command, command } from "../command.ts";
import { connect } from "../connection.ts";
import { UsageError } from "../exit.ts";
import { type Amounts, amounts, duration, integer, memoryOption, names, pairs, repeated } from "../options.ts";
import { note, print } from "../output.ts";
import { hasUnreadInput } from "../piped_input.ts";
import { plain } from "../text.ts";
import { type ArrayFlags, arrayOptions, type Tasks, tasksOf } from "./run_array.ts";
import { addAttendOptions, attend, type AttendFlags } from "./run_attend.ts";
import { dependenciesOf, type DependencyFlags, dependencyOptions } from "./run_dependencies.ts";

interface RunFlags extends DependencyFlags, ArrayFlags, AttendFlags {
  readonly queue?: string;
  readonly name?: string;
  readonly retries: number;
  readonly memory?: number;
  readonly memoryMb?: number;
  readonly vcores: number;
  readonly gpus?: number;
  readonly resource?: Amounts;
  readonly priority?: number;
  readonly label?: string;
  readonly constraint?: string;
  readonly tag?: string[];
  readonly gang?: boolean;
  readonly env?: Record<string, string>;
  readonly send?: string[];
  readonly exclude?: string[];
  readonly output?: string[];
  readonly checkpoint?: string;
  readonly cwd?: string;
  readonly timeLimit?: number;
  readonly taskTimeout?: number;
  readonly grace?: number;
}

const NAME_LENGTH = 60;

/** `NAME=VALUE`, or `NAME` for its value here. */
function variables(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const name = text.split("=", 1)[0].trim();
  if (!/^[A-Za-z_]\w*$/.test(name)) throw new UsageError("A name has only letters, digits and _.");
  if (text.includes("=")) return pairs(text, earlier);
  const value = Deno.env.get(name);
  if (value === undefined) throw new UsageError(`${name} is not set here; give it as ${name}=VALUE.`);
  return { ...earlier, [name]: value };
}

function relativePaths(text: string, earlier: string[] = []): string[] {
  try {
    return [...earlier, pathParts(text).join("/") || "."];
  } catch {
    throw new UsageError('Give a relative path, without "..".');
  }
}

function onePath(text: string, earlier?: string): string {
  if (earlier !== undefined) throw new UsageError("Give it once: put the files in one folder.");
  return relativePaths(text)[0];
}

type Resources = Readonly<Record<string, number>> | undefined;

async function resourcesOf(client: Client, wanted: Amounts | undefined): Promise<Resources> {
  if (!wanted || Object.values(wanted).every((amount) => typeof amount === "number")) return wanted as Resources;
  const { inDeclaredUnits } = await import("../../engine/config.ts");
  return inDeclaredUnits(wanted, (await client.cluster()).resourceTypes, Math.ceil);
}

function submissionOf(
  words: readonly string[],
  flags: RunFlags,
  tasks: Tasks,
  files: readonly FileReference[],
  resources: Resources,
): JobRequest {
  const { queue, priority, retries, memory, memoryMb = memory, vcores, label, constraint, gang, env, tag: tags } =
    flags;
  // Every user sees the name, so the arguments stay out of it.
  const name = flags.name ?? Array.from(plain(words[0].trim().split(/[\s=]/, 1)[0])).slice(-NAME_LENGTH).join("");
  const { output: outputs, checkpoint, cwd, grace: stopGraceMs } = flags;
  const launch = { command: words, env, files, outputs, checkpoint, cwd, stopGraceMs };
  const placement = { memoryMb, vcores, gpus: flags.gpus, resources, label, constraint, gang, tags };
  const ask = { id: "task", ...tasks, retries, timeoutMs: flags.taskTimeout, launch, ...placement };
  return { name, queue, priority, tags, lifetimeMs: flags.timeLimit, asks: [ask] };
}

/** The job runs all the same, so a failure to read it back is no failure of the command. */
async function notePriority(client: Client, id: string, wanted: number): Promise<void> {
  const { priority } = await client.application(id).catch(() => ({ priority: wanted }));
  if (priority >= wanted) return;
  note(`heddle: Its priority is ${priority}: yarn.cluster.max-application-priority allows no more.`);
}

/** Gives whether there was anything to tell of. */
function noteUnreadInput({ eachLine }: RunFlags): boolean {
  if (eachLine === "-" || !hasUnreadInput()) return false;
  note(
    "heddle: Tasks have no standard input, so what is piped in does not reach them. Use --send FILE or --each-line -.",
  );
  return true;
}

async function run(words: string[], given: RunFlags): Promise<void> {
  const flags = given.cwd === undefined ? given : { ...given, cwd: (await import("node:path")).resolve(given.cwd) };
  const { output: wanted } = flags;
  const tasks = await tasksOf(flags);
  if (flags.cwd && (flags.send || wanted || flags.checkpoint)) {
    note("heddle: --send, --output and --checkpoint use the task's own $HEDDLE_WORK_DIR, not the folder of --cwd.");
  }
  const toldOfInput = noteUnreadInput(flags);
  const client = await connect();
  const dependencies = await dependenciesOf(client, flags);
  const resources = await resourcesOf(client, flags.resource);
  const files: FileReference[] = [];
  for (const path of flags.send ?? []) {
    const { sendPath } = await import("../results/send.ts");
    files.push(await sendPath(client, path, [".git", ...flags.exclude ?? []]));
  }
  async function submit(): Promise<string> {
    const { id } = await client.submit({ ...submissionOf(words, flags, tasks, files, resources), ...dependencies });
    if (flags.detach) print(id);
    if (flags.priority !== undefined) await notePriority(client, id, flags.priority);
    return id;
  }
  if (flags.detach) await submit();
  else Deno.exitCode = await attend(client, submit(), { words, count: tasks.count, wanted }, flags);
  // The program before the pipe may have been slow to begin.
  if (!toldOfInput) noteUnreadInput(flags);
}

export function runCommand(): Command {
  const made = command(
    "run <command...>",
    "Run a command in the pool, once or as many tasks. It streams their output, and exits with the status of the " +
      "first that failed for good. Ctrl-C kills the job.",
    [
      "heddle run --count 5 -- sh -c 'echo task $HEDDLE_TASK_INDEX'",
      "heddle run --each-line files.txt --max-parallel 4 -- sh -c 'wc -l \"$HEDDLE_TASK_ENTRY\"'",
      "heddle run --send . --output results --gpus 1 --memory 8G -- python3 train.py",
      "heddle run --count 4 --gang -- sh -c 'echo $HEDDLE_GANG_RANK of $HEDDLE_GANG_HOSTS'",
    ],
  );
  for (const option of [...arrayOptions(), ...dependencyOptions()]) made.addOption(option);
  made
    .option("--queue <queue>", "the leaf queue to run in")
    .option("--name <name>", "a name that every user sees (default: the program)")
    .option("--retries <times>", "how often a failed task is run again", integer(0), 0)
    .addOption(memoryOption("memory for each task, such as 16G; one that uses more is killed (default: 1G)"))
    .option("--memory-mb <mb>", "the same in MiB", integer(1))
    .option("--vcores <count>", "virtual cores for each task", integer(1), 1)
    .option("--gpus <count>", "GPUs for each task", integer(0))
    .option("--resource <type=amount>", "another resource for each task, such as disk=100Mi; may be repeated", amounts)
    .option("--priority <number>", "within the queue, higher goes first", integer(-(2 ** 31)))
    .option("--label <label>", "the partition to run in")
    .option("--constraint <expression>", "where tasks may go, such as os=linux or NOTIN,NODE,TAG")
    .option("--tag <tags>", "tags for the job, and for constraints to refer to its tasks by", names)
    .option("--gang", "start all tasks together or none")
    .option("--env <name[=value]>", "a variable for the tasks; may be repeated", variables)
    .option("--send <path>", "put a file, or a folder's contents, in the work directory; may be repeated", repeated)
    .option("--exclude <name>", "a name or path not to send, besides .git; may be repeated", relativePaths)
    .option("--output <path>", "a file or folder to bring back; may be repeated", relativePaths)
    .option("--checkpoint <path>", "a file or folder to store when a task ends, and put back if it runs again", onePath)
    .option("--cwd <folder>", "run in this folder of the node, as on a shared disk")
    .option("--task-timeout <time>", "stop a task this long after its start; a short one may start sooner", duration)
    .option("--time-limit <time>", "kill the job this long after its submission", duration)
    .option("--grace <time>", "from SIGTERM to SIGKILL when a task is stopped (default: 5s)", duration);
  return addAttendOptions(made).passThroughOptions().action(run);
}
