import { stripVTControlCharacters } from "node:util";
import type { Command } from "commander";
import { formatApplicationId, parseContainerId } from "../../engine/ids.ts";
import type { ApplicationInfo } from "../../protocol/applications.ts";
import type { LogStream } from "../../protocol/logs.ts";
import type { LogPiece } from "../../sdk/logs.ts";
import { applicationId } from "../application_id.ts";
import { reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { oneOf } from "../options.ts";
import { note, printJson } from "../output.ts";
import { counted, plainLines } from "../text.ts";
import { TaskOutput } from "./run_output.ts";

interface LogsOptions extends ReportOptions {
  readonly follow?: boolean;
  readonly stream?: LogStream;
  readonly prefix?: boolean;
}

/** A piece can end within a character, so each stream keeps a decoder of its own. */
function pieceDecoder(): (piece: LogPiece) => string {
  const decoders = new Map<string, TextDecoder>();
  return ({ container, stream, data }) => {
    const key = `${container} ${stream}`;
    if (!decoders.has(key)) decoders.set(key, new TextDecoder());
    return decoders.get(key)!.decode(data, { stream: true });
  };
}

/** Only an application without a master says beforehand how many tasks it has. */
function taskCount({ kind, asks }: ApplicationInfo): number {
  return kind === "masterless" ? asks.reduce((sum, { count }) => sum + count, 0) : Infinity;
}

/** Says where the server has dropped part of a log to keep within its limit. */
function gapNotice(): (piece: LogPiece) => void {
  const ends = new Map<string, number>();
  return ({ container, stream, offset, data }) => {
    const key = `${stream} of ${container}`;
    const missing = offset - (ends.get(key) ?? 0);
    if (missing > 0) note(`heddle: ${counted(missing, "byte")} of the ${key} are not kept.`);
    ends.set(key, offset + data.length);
  };
}

/** An administrator reads other people's logs, which must not steer the terminal. */
export function forTerminal(text: string): string {
  return plainLines(stripVTControlCharacters(text).replace(/\r\n?/g, "\n"));
}

export function logsCommand(): Command {
  return reportCommand(
    "logs <app>",
    "Print what an application, or one container, has written. A pipe gets the bytes as they are, a terminal plain text.",
    ["heddle logs 7 --follow", "heddle logs container_1700000000000_0007_01_000042 --stream stderr"],
  )
    .option("-f, --follow", "go on until it has ended")
    .option("--stream <stream>", "only stdout or stderr", oneOf(["stdout", "stderr"]))
    .option("--prefix", "start each line with its task's index")
    .action(async (target: string, { json, follow, stream, prefix = false }: LogsOptions) => {
      const client = await connect();
      const parsed = parseContainerId(target);
      const id = parsed ? formatApplicationId(parsed.cluster, parsed.app) : await applicationId(client, target);
      const output = new TaskOutput({ count: parsed ? 1 : taskCount(await client.application(id)), prefix });
      const noteGap = gapNotice();
      const [decode, encoder] = [pieceDecoder(), new TextEncoder()];
      for await (const piece of client.logs(id, { follow, stream, container: parsed && target })) {
        noteGap(piece);
        if (json) printJson({ ...piece, data: undefined, text: decode(piece) }, { oneLine: true });
        else if (!Deno[piece.stream].isTerminal()) output.add(piece);
        else output.add({ ...piece, data: encoder.encode(forTerminal(decode(piece))) });
      }
      output.flush();
    });
}
