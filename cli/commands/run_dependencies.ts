/** The flags of `heddle run` that make a job wait for others, or for a word. */
import { pathParts } from "../../agent/archive/paths.ts";
import type { OutputsReference } from "../../engine/mod.ts";
import type { SubmitRequest } from "../../protocol/mod.ts";
import type { Client } from "../../sdk/client.ts";
import { applicationId } from "../application_id.ts";
import type { Option } from "../command.ts";
import { UsageError } from "../exit.ts";
import { names } from "../options.ts";

export interface DependencyFlags {
  readonly after?: readonly string[];
  readonly withOutputs?: readonly OutputsReference[];
  readonly hold?: boolean;
}

/** The id of a submission that failed is an empty shell variable, which must not start the job at once. */
function applications(text: string, earlier: readonly string[] = []): string[] {
  const given = names(text);
  if (given.length === text.split(",").length) return [...earlier, ...given];
  throw new UsageError("Give an application's id or number.");
}

/** `APP`, or `APP=FOLDER`. */
function outputsReferences(text: string, earlier: readonly OutputsReference[] = []): OutputsReference[] {
  const [named, ...folder] = text.split("=");
  const path = folder.length === 0 ? undefined : insideWorkDirectory(folder.join("="));
  return [...earlier, ...applications(named).map((application) => ({ application, path }))];
}

function insideWorkDirectory(path: string): string {
  try {
    return pathParts(path).join("/") || ".";
  } catch {
    throw new UsageError('Give a relative folder, without "..".');
  }
}

export function dependencyOptions(): Option[] {
  return [
    {
      usage: "--after <app>",
      description: "start once that job has succeeded, and fail if it does not; may be repeated",
      parse: applications,
    },
    {
      usage: "--with-outputs <app[=folder]>",
      description:
        "the same, with that job's outputs in the work directory, an array's under task-INDEX; may be repeated",
      parse: outputsReferences,
    },
    { usage: "--hold", description: "do not start until `heddle release`" },
  ];
}

/** Their part of the submission. */
export async function dependenciesOf(
  client: Client,
  { after, withOutputs, hold }: DependencyFlags,
): Promise<Pick<SubmitRequest, "after" | "withOutputs" | "onHold">> {
  const named = [...after ?? [], ...withOutputs?.map(({ application }) => application) ?? []];
  const ids = new Map<string, string>();
  for (const text of new Set(named)) ids.set(text, await applicationId(client, text));
  return {
    after: after?.map((app) => ids.get(app)!),
    withOutputs: withOutputs?.map(({ application, path }) => ({ application: ids.get(application)!, path })),
    onHold: hold,
  };
}
