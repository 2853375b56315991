/** How a command is told about a configuration that is not in force. */
import type { ConfigProposal } from "../../protocol/config.ts";
import type { Command } from "../command.ts";
import { UsageError } from "../exit.ts";
import { pairs, repeated } from "../options.ts";

export interface ChangeOptions {
  readonly set?: Record<string, string>;
  readonly unset?: string[];
}

export function addChangeOptions(target: Command): Command {
  return target
    .option("--set <name=value>", "set one property of the configuration in force; may be repeated", pairs)
    .option("--unset <name>", "delete one property of it; may be repeated", repeated);
}

/** Undefined where nothing is proposed. */
export async function proposalOf(
  paths: readonly string[],
  { set, unset, toVersion }: ChangeOptions & { toVersion?: number },
): Promise<ConfigProposal | undefined> {
  const changing = set !== undefined || unset !== undefined;
  if ([paths.length > 0, changing, toVersion !== undefined].filter(Boolean).length > 1) {
    throw new UsageError("Give files, or --set and --unset, or a version: each is a whole proposal.");
  }
  if (toVersion !== undefined) return { version: toVersion };
  if (changing) return { changes: { ...Object.fromEntries((unset ?? []).map((name) => [name, null])), ...set } };
  if (paths.length === 0) return undefined;
  const { loadConfigFiles } = await import("../config_files.ts");
  return { files: await loadConfigFiles(paths) };
}

export async function requiredProposal(...given: Parameters<typeof proposalOf>): Promise<ConfigProposal> {
  const proposal = await proposalOf(...given);
  if (proposal) return proposal;
  throw new UsageError("Give the configuration's files, or --set NAME=VALUE.");
}
