/** What `heddle run` and `heddle rerun` do once they have submitted a job, unless they are detached. */
import type { ApplicationInfo } from "../../protocol/mod.ts";
import type { Client } from "../../sdk/client.ts";
import type { Command } from "../command.ts";
import { FAILURE, SUCCESS } from "../exit.ts";
import { exitWhenWritten, note } from "../output.ts";
import type { Followed } from "../results/follow.ts";
import { onInterrupt } from "../signals.ts";
import { plain, shellWord } from "../text.ts";

export interface Job {
  readonly words: readonly string[];
  /** The size of the whole array, even if only some of its tasks run. */
  readonly count: number;
  /** The outputs to bring back. */
  readonly wanted?: readonly string[];
}

export interface AttendFlags {
  readonly outputDir?: string;
  readonly prefix?: boolean;
  readonly progress: boolean;
  readonly detach?: boolean;
}

interface AttendedJob extends Job {
  readonly prefix: boolean;
  readonly progress: boolean;
  /** Where the outputs go. */
  readonly folder: string;
}

export function addAttendOptions(command: Command): Command {
  return command
    .option("--output-dir <folder>", "where outputs go, under task-INDEX if there are several tasks (default: .)")
    .option("--prefix", "start each line with its task's index (default: for several tasks in a terminal)")
    .option("--no-prefix", "never do that")
    .option("--no-progress", "show no progress bar for several tasks in a terminal")
    .option("--detach", "print the application's id and return");
}

const NOT_FOUND = 127;
/** What a line for a shell has, and a program's name hardly ever. */
const SHELL_SYNTAX = /[\s|&;<>$=]/;

function statusOf({ finalStatus, exitCode = FAILURE }: ApplicationInfo): number {
  if (finalStatus === "SUCCEEDED") return SUCCESS;
  return exitCode >= 1 && exitCode <= 255 ? exitCode : FAILURE;
}

const isBrokenPipe = (error: unknown): boolean => error instanceof Deno.errors.BrokenPipe;

/** Kills the job at the first signal, and leaves at the second. `interrupted` is the status to exit with after one. */
async function followToEnd(
  client: Client,
  submitted: Promise<string>,
  job: AttendedJob,
): Promise<Followed & { interrupted?: number }> {
  let interrupted: number | undefined;
  using _ = onInterrupt(async (status, signal) => {
    if (interrupted !== undefined) Deno.exit(interrupted);
    interrupted = status;
    try {
      const id = await submitted;
      note(`heddle: Killing ${id}. Interrupt again to leave without waiting.`);
      await client.kill(id, { reason: `heddle run got ${signal}.` });
    } catch (error) {
      note(`heddle: ${(error as Error).message}`);
      await exitWhenWritten(status);
    }
  });
  const id = await submitted;
  try {
    // It loads while the job starts.
    const { follow } = await import("../results/follow.ts");
    return { ...await follow(client, id, job), interrupted };
  } catch (error) {
    if (!isBrokenPipe(error) && !isBrokenPipe((error as Error).cause)) {
      note(`heddle: ${id} may still be running. To take it up again: heddle logs ${id} --follow`);
      throw error;
    }
    // As in any pipeline, the job ends with its reader. Ctrl-C may have ended both.
    await client.kill(id, { reason: "Nobody reads its output." });
    if (!job.wanted && interrupted === undefined) throw error;
    return { application: await client.wait(id), whole: isBrokenPipe(error), interrupted };
  }
}

/** Resolves to whether all arrived. However that goes, the job's own status is still to be given. */
async function fetchOutputs(client: Client, application: ApplicationInfo, job: AttendedJob): Promise<boolean> {
  if (!job.wanted) return true;
  try {
    const { bringBack } = await import("../results/bring_back.ts");
    return await bringBack(client, application, { ...job, wanted: job.wanted });
  } catch (error) {
    note(`heddle: The outputs of ${application.id} are not saved. ${(error as Error).message}`);
    return false;
  }
}

/** Passes the job's output on, brings its outputs back however it ends, and gives the status to exit with. */
export async function attend(
  client: Client,
  submitted: Promise<string>,
  given: Job,
  flags: AttendFlags,
): Promise<number> {
  const { outputDir: folder = ".", prefix = given.count > 1 && Deno.stdout.isTerminal(), progress } = flags;
  const job = { ...given, folder, prefix, progress };
  const { application, whole, interrupted } = await followToEnd(client, submitted, job);
  const { id, state, finalStatus, exitCode, diagnostics } = application;
  const explained = finalStatus === "SUCCEEDED" || (state === "FAILED" && exitCode !== undefined);
  if (!explained && !interrupted) note(`heddle: ${id} is ${state}. ${plain(diagnostics)}`);
  if (exitCode === NOT_FOUND && SHELL_SYNTAX.test(job.words[0])) {
    const line = plain(shellWord(job.words.join(" ")));
    note(`heddle: No shell reads the command. For one, write: heddle run -- sh -c ${line}`);
  }
  const fetched = await fetchOutputs(client, application, job);
  return interrupted ?? (statusOf(application) || (whole && fetched ? SUCCESS : FAILURE));
}
