/** Trying and making changes to the live configuration. */
import type { ConfigEffect } from "../../engine/mod.ts";
import type { ConfigProposal } from "../../protocol/config.ts";
import type { Client } from "../../sdk/client.ts";
import { HeddleError } from "../../sdk/errors.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { FAILURE } from "../exit.ts";
import { integer, names, repeated } from "../options.ts";
import { note, printJson, report } from "../output.ts";
import { paragraphs } from "../table.ts";
import { effectText, planText, problemLines } from "../views/config.ts";
import { addChangeOptions, type ChangeOptions, proposalOf, requiredProposal } from "./config_proposal.ts";

export interface ApplyOptions extends ReportOptions {
  readonly ifVersion?: number;
  readonly note?: string;
}

const SERVICES = "yarn.scheduler.capacity.root.dev.services";

export async function plan(proposal: ConfigProposal, options: ReportOptions): Promise<void> {
  const planned = await (await connect()).config.plan(proposal);
  await report(options, planned, planText);
  if (!planned.ok) Deno.exitCode = FAILURE;
}

export function planCommand(): Command {
  return addChangeOptions(
    reportCommand(
      "plan [file...]",
      "Show what a configuration would do to the pool as it is now. Files, or folders of them, replace all of it.",
      ["heddle config plan conf/", `heddle config plan --set ${SERVICES}.maximum-capacity=100`],
    ),
  )
    .option("--to-version <version>", "plan a rollback to this kept version", integer(1))
    .action(async (paths: string[], options: ReportOptions & ChangeOptions & { toVersion?: number }) => {
      await plan(await requiredProposal(paths, options), options);
    });
}

export function addApplyOptions(target: Command): Command {
  return target
    .option("--if-version <version>", "refuse unless this is still the version in force", integer(1))
    .option("--note <text>", "why, for the history");
}

/** `describe` words the outcome; by default it is the values that have changed. */
export async function apply(
  proposal: ConfigProposal,
  options: ApplyOptions,
  describe: (effect: ConfigEffect, client: Client) => Promise<string> = effectText,
): Promise<void> {
  const client = await connect();
  try {
    const applied = await client.config.apply({ ...proposal, ifVersion: options.ifVersion, note: options.note });
    if (!options.json && applied.problems.length > 0) note(problemLines(applied.problems));
    await report(
      options,
      { ok: true, ...applied },
      () => paragraphs(describe(applied.effect, client), `Version ${applied.version} is in force.`),
    );
  } catch (error) {
    if (!(error instanceof HeddleError) || error.problems.length === 0) throw error;
    if (options.json) printJson({ ok: false, problems: error.problems });
    else note(`${problemLines(error.problems)}\nheddle: The configuration is refused, and nothing has changed.`);
    Deno.exitCode = FAILURE;
  }
}

export function applyCommand(): Command {
  const made = reportCommand(
    "apply [file...]",
    "Change the configuration, whole or not at all. Files, or folders of them, replace all of it but heddle.defaults.",
    [
      "heddle config apply conf/ --if-version 3 --note 'more room for training'",
      `heddle config apply --set ${SERVICES}.state=STOPPED`,
    ],
  );
  return addApplyOptions(addChangeOptions(made))
    .action(async (paths: string[], options: ApplyOptions & ChangeOptions) => {
      await apply(await requiredProposal(paths, options), options);
    });
}

export function rollbackCommand(): Command {
  const made = reportCommand("rollback", "Put a kept version back in force, as a new version.", [
    "heddle config plan --to-version 3",
    "heddle config rollback 3",
  ]).argument("<version>", "", integer(1));
  return addApplyOptions(made).action((version: number, options: ApplyOptions) => apply({ version }, options));
}

interface PlaceOptions extends ReportOptions, ChangeOptions {
  readonly user?: string;
  readonly groups?: string[];
  readonly queue?: string;
  readonly name?: string;
  readonly file?: string[];
}

export function placeCommand(): Command {
  const made = reportCommand("place", "Say which queue a job would land in. It submits nothing.", [
    "heddle config place --user ada --groups dev,ops",
    "heddle config place --user ada --queue training --file conf/",
  ])
    .option("--user <user>", "who submits (default: you)")
    .option("--groups <groups>", "their groups, primary first", names)
    .option("--queue <queue>", "the queue that the job names")
    .option("--name <name>", "the job's name")
    .option("--file <path>", "try it on these files instead of the configuration in force; may be repeated", repeated);
  return addChangeOptions(made).action(async (options: PlaceOptions) => {
    const { user, groups, queue, name, file = [] } = options;
    const proposal = await proposalOf(file, options);
    const placed = await (await connect()).config.place({ user, groups, queue, name, proposal });
    await report(options, placed, () => placed.created ? `${placed.queue} (it would be created)` : placed.queue);
  });
}
