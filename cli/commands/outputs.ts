import type { Command } from "commander";
import type { OutputInfo } from "../../protocol/files.ts";
import type { Client } from "../../sdk/client.ts";
import { applicationId } from "../application_id.ts";
import { reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { report } from "../output.ts";
import { Progress } from "../progress.ts";
import { tableOr } from "../table.ts";
import { counted } from "../text.ts";

async function save(client: Client, outputs: readonly OutputInfo[], folder: string): Promise<void> {
  const { Destination } = await import("../../agent/archive/destination.ts");
  await Deno.mkdir(folder, { recursive: true });
  const destination = new Destination(folder);
  using progress = new Progress();
  for (const [done, { id, container, path }] of outputs.entries()) {
    if (Deno.stderr.isTerminal()) progress.show(`Saving outputs: ${done} of ${outputs.length}`);
    await destination.addFile(`${container}/${path}`, ReadableStream.from([await client.download(id)]));
  }
}

export function outputsCommand(): Command {
  return reportCommand("outputs <app>", "List or fetch the files that an application's containers left.", [
    "heddle outputs 7",
    "heddle outputs 7 --to results",
  ])
    .option("--to <folder>", "save them as FOLDER/CONTAINER/PATH")
    .action(async (app: string, options: ReportOptions & { to?: string }) => {
      const client = await connect();
      const outputs = await client.outputs(await applicationId(client, app));
      if (options.to !== undefined) await save(client, outputs, options.to);
      await report(options, outputs, () => {
        if (options.to !== undefined) return `Saved ${counted(outputs.length, "file")} in ${options.to}.`;
        const rows = outputs.map((file) => [file.container, `${file.ask}:${file.index}`, file.sizeBytes, file.path]);
        return tableOr("No outputs.", ["CONTAINER", "TASK", "BYTES", "PATH"], rows);
      });
    });
}
