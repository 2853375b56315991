import type { ApplicationInfo } from "../../protocol/mod.ts";
import { type Client, hasEnded } from "../../sdk/client.ts";
import { HeddleError } from "../../sdk/errors.ts";
import { commandClock } from "../clock.ts";
import { withQueuedWrites, write } from "../output.ts";
import { Commentary } from "./commentary.ts";
import { LogPrinter } from "./log_printer.ts";
import type { ProgressBar } from "./progress_bar.ts";
import { TaskOutput } from "./task_output.ts";

const LOOK_MS = 1000;
/** The log ends with the job, so a short job's state is read once, after that. */
const FIRST_LOOK_MS = 250;

/** A job that has been followed to its end. */
export interface Followed {
  readonly application: ApplicationInfo;
  /** Whether all of its output was passed on. */
  readonly whole: boolean;
}

async function watch(
  client: Client,
  id: string,
  commentary: Commentary,
  bar: ProgressBar | undefined,
  signal: AbortSignal,
): Promise<ApplicationInfo> {
  let latest: ApplicationInfo | undefined;
  let updating: Promise<void> | undefined;
  let cancelLook = commandClock.timer(LOOK_MS, look);
  function look(): void {
    cancelLook = commandClock.timer(LOOK_MS, look);
    if (!latest || hasEnded(latest)) return;
    // A remark that fails is no reason to stop following; the other calls meet the same fault.
    updating ??= commentary.update(latest, signal).catch(() => {}).finally(() => updating = undefined);
  }
  try {
    for await (const application of client.watch(id, { signal })) {
      latest = application;
      bar?.update(application);
    }
    return latest!;
  } finally {
    cancelLook();
    await updating;
  }
}

/** A log that cannot be read is named, and the job is followed on for its status and its outputs. */
async function printLog(client: Client, id: string, printer: LogPrinter, signal: AbortSignal): Promise<void> {
  try {
    await printer.print(client.logs(id, { follow: true, signal }));
  } catch (error) {
    if (!(error instanceof HeddleError) || error.code === "unreachable") throw error;
    printer.missing(`The output is not whole. ${error.message}`);
  }
}

/** Undefined unless standard error is a terminal that can rewrite a line. */
async function openProgressBar(): Promise<ProgressBar | undefined> {
  if (!Deno.stderr.isTerminal() || Deno.env.get("TERM") === "dumb") return undefined;
  return new (await import("./progress_bar.ts")).ProgressBar();
}

/** Streams an application's output, with remarks on standard error, up to its end. */
export function follow(
  client: Client,
  id: string,
  { count, prefix, progress }: { count: number; prefix: boolean; progress: boolean },
): Promise<Followed> {
  const output = new TaskOutput({
    shared: count > 1,
    prefix,
    terminal: Deno.stdout.isTerminal() && Deno.stderr.isTerminal(),
    write: (stream, bytes) => write(Deno[stream], bytes),
  });
  return withQueuedWrites(async (queue) => {
    const printer = new LogPrinter(output, queue);
    const commentary = new Commentary(client, (text) => printer.remark(text));
    using bar = progress && count > 1 ? await openProgressBar() : undefined;
    const over = new AbortController();
    const signal = AbortSignal.any([over.signal, queue.failed]);
    const printed = printLog(client, id, printer, signal);
    const lookDue = Promise.race([printed, commandClock.sleep(FIRST_LOOK_MS, signal)]);
    const work = [lookDue.then(() => watch(client, id, commentary, bar, signal)), printed] as const;
    try {
      const [application] = await Promise.all(work);
      await commentary.conclude(application);
      return { application, whole: printer.whole };
    } finally {
      over.abort();
      await Promise.allSettled(work);
    }
  });
}
