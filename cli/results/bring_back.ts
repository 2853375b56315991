import { resolve } from "node:path";
import { pathParts } from "../../agent/archive/paths.ts";
import type { ApplicationInfo, OutputInfo } from "../../protocol/mod.ts";
import type { Client } from "../../sdk/client.ts";
import { note } from "../output.ts";
import { counted, plain } from "../text.ts";
import { save } from "./save.ts";
import { storedOutputs } from "./stored_outputs.ts";

/**
 * Saves the `wanted` outputs of a job that has ended in `folder`, or with several tasks in `folder/task-INDEX`.
 * Resolves to whether they all arrived.
 */
export async function bringBack(
  client: Client,
  application: ApplicationInfo,
  { wanted, folder, count }: { wanted: readonly string[]; folder: string; count: number },
): Promise<boolean> {
  const { final, missing } = await storedOutputs(client, application);
  for (const sentence of missing) note(`heddle: ${plain(sentence)}`);
  // A task can store any path, but may replace only the files that the user named.
  const roots = wanted.map(pathParts);
  const outputs = final.filter(({ path }) => {
    const parts = path.split("/");
    return roots.some((root) => root.every((part, depth) => parts[depth] === part));
  });
  if (outputs.length === 0) return missing.length === 0;
  const placeOf = ({ index, path }: OutputInfo): string => count > 1 ? `task-${index}/${path}` : path;
  const { saved, failed } = await save(client, outputs, folder, placeOf);
  note(`heddle: Saved ${counted(saved, "file")} in ${plain(resolve(folder))}.`);
  if (failed > 0) note(`heddle: ${failed} could not be saved. To try again: heddle outputs ${application.id} --to DIR`);
  return missing.length === 0 && failed === 0;
}
