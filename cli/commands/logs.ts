import { formatApplicationId, parseContainerId } from "../../engine/values/ids.ts";
import { indicesOf } from "../../engine/values/indices.ts";
import type { ApplicationInfo, LogStream } from "../../protocol/mod.ts";
import type { LogPiece } from "../../sdk/logs.ts";
import { applicationId } from "../application_id.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { FAILURE } from "../exit.ts";
import { integer, oneOf } from "../options.ts";
import { printJson, withQueuedWrites, write } from "../output.ts";
import { LogPrinter, type PieceOutput } from "../results/log_printer.ts";
import { TaskOutput } from "../results/task_output.ts";
import { terminalDecoder } from "../results/terminal_text.ts";
import { counted } from "../text.ts";

interface LogsOptions extends ReportOptions {
  readonly follow?: boolean;
  readonly stream?: LogStream;
  readonly task?: number;
  readonly tail?: number;
  readonly prefix?: boolean;
}

/** One object a piece. A piece can end within a character, so each stream keeps a decoder of its own. */
function jsonOutput(): PieceOutput {
  const decoders = new Map<string, TextDecoder>();
  function add({ data, ...piece }: LogPiece): void {
    const key = `${piece.container} ${piece.stream}`;
    if (!decoders.has(key)) decoders.set(key, new TextDecoder());
    printJson({ ...piece, text: decoders.get(key)!.decode(data, { stream: true }) }, { oneLine: true });
  }
  return { add, cut: () => {}, makeWayForRemark: () => {}, flush: () => {} };
}

function textOutput(shared: boolean, prefix: boolean): PieceOutput {
  const decoders = {
    stdout: Deno.stdout.isTerminal() ? terminalDecoder() : undefined,
    stderr: Deno.stderr.isTerminal() ? terminalDecoder() : undefined,
  };
  return new TaskOutput({
    shared,
    prefix,
    terminal: Deno.stdout.isTerminal() && Deno.stderr.isTerminal(),
    write: (stream, bytes) => write(Deno[stream], decoders[stream]?.(bytes) ?? bytes),
  });
}

/** Whether several tasks are selected. Only an application without a master says beforehand how many it has. */
function selectsSeveral({ id, kind, asks }: ApplicationInfo, task: number | undefined): boolean {
  if (kind !== "masterless") return true;
  const count = asks.reduce((sum, ask) => sum + ask.count, 0);
  if (task === undefined) return count > 1;
  const having = asks.filter((ask) => indicesOf(ask).has(task)).length;
  if (having > 0) return having > 1;
  const chosen = asks.length === 1 ? asks[0].indices : undefined;
  const tasks = chosen === undefined ? `${counted(count, "task")}, counted from 0` : `only the indices ${chosen}`;
  throw new Error(`Cannot read task ${task}: ${id} has ${tasks}.`);
}

export function logsCommand(): Command {
  return reportCommand(
    "logs <app>",
    "Print what an application, or one container, has written. A pipe gets the bytes as they are, a terminal plain " +
      "text. If any is missing, it says so and exits with 1.",
    [
      "heddle logs 7 --follow",
      "heddle logs 7 --task 507 --tail 20",
      "heddle logs container_1700000000000_0007_01_000042 --stream stderr",
    ],
  )
    .option("-f, --follow", "go on until it has ended")
    .option("--task <index>", "only this task's, in all its runs", integer(0))
    .option("--stream <stream>", "only stdout or stderr", oneOf(["stdout", "stderr"]))
    .option("--tail <lines>", "begin this many lines before the end", integer(0))
    .option("--prefix", "start each line with its task's index")
    .action(async (target: string, { json, follow, stream, task, tail, prefix = false }: LogsOptions) => {
      const client = await connect();
      const parsed = parseContainerId(target);
      const id = parsed ? formatApplicationId(parsed.cluster, parsed.app) : await applicationId(client, target);
      const shared = !parsed && selectsSeveral(await client.application(id), task);
      const selection = { follow, stream, task, tail, container: parsed && target };
      await withQueuedWrites(async (queue) => {
        const printer = new LogPrinter(json ? jsonOutput() : textOutput(shared, prefix), queue);
        await printer.print(client.logs(id, { ...selection, signal: queue.failed }));
        if (!printer.whole) Deno.exitCode = FAILURE;
      });
    });
}
