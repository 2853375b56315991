import type { ApplicationInfo, OutputInfo } from "../../protocol/mod.ts";
import { type Client, hasEnded } from "../../sdk/client.ts";
import { applicationId } from "../application_id.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { FAILURE } from "../exit.ts";
import { note, report } from "../output.ts";
import { storedOutputs, untilStopped } from "../results/stored_outputs.ts";
import { tableOr } from "../table.ts";
import { counted, plain } from "../text.ts";

interface OutputFlags extends ReportOptions {
  readonly to?: string;
  readonly checkpoints?: boolean;
}

function outputTable(files: readonly OutputInfo[]): string | Promise<string> {
  const rows = files.map((
    { container, ask, index, sizeBytes, path, link },
  ) => [container, `${ask}:${index}`, sizeBytes, link === undefined ? path : `${path} -> ${link}`]);
  return tableOr("No outputs.", ["CONTAINER", "TASK", "BYTES", "PATH"], rows);
}

async function checkpoints(client: Client, application: ApplicationInfo, options: OutputFlags): Promise<void> {
  if (hasEnded(application)) await untilStopped(client, application.id);
  const stored = await client.outputs(application.id, { checkpoints: true });
  if (options.to === undefined) return await report(options, stored, outputTable);
  const { saveCheckpoints } = await import("../results/checkpoints.ts");
  await saveCheckpoints(client, stored, options.to);
  await report(options, stored, () => `Saved ${counted(stored.length, "checkpoint")} in ${options.to}.`);
}

export function outputsCommand(): Command {
  return reportCommand(
    "outputs <app>",
    "List or fetch the files that an application's containers left. If any is missing, it says so and exits with 1.",
    ["heddle outputs 7", "heddle outputs 7 --to results"],
  )
    .option("--to <folder>", "save them as FOLDER/CONTAINER/PATH")
    .option("--checkpoints", "each task's last checkpoint instead, saved as FOLDER/task-INDEX/PATH")
    .action(async (app: string, options: OutputFlags) => {
      const client = await connect();
      const application = await client.application(await applicationId(client, app));
      if (options.checkpoints) return await checkpoints(client, application, options);
      const { all, missing } = await storedOutputs(client, application);
      const files = all.filter(({ folder }) => !folder);
      if (options.to === undefined) await report(options, files, outputTable);
      else {
        const { save } = await import("../results/save.ts");
        const { saved, failed } = await save(client, all, options.to, ({ container, path }) => `${container}/${path}`);
        await report(options, files, () => `Saved ${counted(saved, "file")} in ${options.to}.`);
        if (failed > 0) Deno.exitCode = FAILURE;
      }
      for (const sentence of missing) note(`heddle: ${plain(sentence)}`);
      if (missing.length > 0) Deno.exitCode = FAILURE;
      if (!hasEnded(application)) note(`heddle: ${application.id} has not ended, so more may come.`);
    });
}
