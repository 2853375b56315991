import type { ApplicationInfo } from "../../protocol/mod.ts";
import { applicationId } from "../application_id.ts";
import { type Command, command } from "../command.ts";
import { connect } from "../connection.ts";
import { duration, integer, memoryOption } from "../options.ts";
import { note, print } from "../output.ts";
import { addAttendOptions, attend, type AttendFlags, type Job } from "./run_attend.ts";

interface RerunFlags extends AttendFlags {
  readonly failed?: boolean;
  readonly queue?: string;
  readonly memory?: number;
  readonly memoryMb?: number;
  readonly vcores?: number;
  readonly retries?: number;
  readonly maxParallel?: number;
  readonly taskTimeout?: number;
}

function jobOf({ asks }: ApplicationInfo): Job {
  const count = asks.reduce((sum, ask) => sum + (ask.arraySize ?? ask.count), 0);
  const { command: words = [""], outputs } = asks[0].launch ?? {};
  // Several asks number their tasks alike, so their outputs would land on each other.
  return { words, count, wanted: asks.length === 1 ? outputs : undefined };
}

async function rerun(app: string, flags: RerunFlags): Promise<void> {
  const { failed, queue, memory, memoryMb = memory, vcores, retries, maxParallel, taskTimeout: timeoutMs } = flags;
  const client = await connect();
  const earlier = await client.application(await applicationId(client, app));
  const request = { failed, queue, memoryMb, vcores, retries, maxParallel, timeoutMs };
  async function submit(): Promise<string> {
    const { id } = await client.rerun(earlier.id, request);
    if (flags.detach) print(id);
    else note(`heddle: Running ${failed ? "the failed tasks of " : ""}${earlier.id} again as ${id}.`);
    return id;
  }
  if (flags.detach) await submit();
  else Deno.exitCode = await attend(client, submit(), jobOf(earlier), flags);
}

export function rerunCommand(): Command {
  return addAttendOptions(
    command(
      "rerun <app>",
      "Run an ended job again, with its command, files and settings. It follows the new job and exits as run does.",
      ["heddle rerun 7 --failed", "heddle rerun 7 --failed --memory 32G"],
    )
      .option("--failed", "only the tasks that did not succeed, with their indices and entries")
      .option("--queue <queue>", "another leaf queue to run in")
      .addOption(memoryOption("other memory for each task, such as 32G"))
      .option("--memory-mb <mb>", "the same in MiB", integer(1))
      .option("--vcores <count>", "other virtual cores for each task", integer(1))
      .option("--retries <times>", "another number of retries", integer(0))
      .option("--max-parallel <tasks>", "another limit on the tasks that run at once", integer(1))
      .option("--task-timeout <time>", "another limit on each task's time", duration),
  ).action(rerun);
}
