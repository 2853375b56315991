import { parseContainerId } from "../../engine/values/ids.ts";
import type { ApplicationSummary } from "../../protocol/mod.ts";
import { type Client, hasEnded } from "../../sdk/client.ts";
import { applicationId } from "../application_id.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { FAILURE, UsageError } from "../exit.ts";
import { note, report } from "../output.ts";
import { stateFilter, stateNames } from "../state_filter.ts";
import { counted, plain } from "../text.ts";
import { outcomeOf } from "../views/applications.ts";
import { forEachTarget } from "./manage.ts";

interface KillOptions extends ReportOptions {
  readonly reason?: string;
  readonly user?: string;
  readonly queue?: string;
  readonly state?: string[];
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

/** An unset shell variable must not widen the filter. */
function notEmpty(text: string): string {
  if (text.trim() !== "") return text.trim();
  throw new UsageError("It is empty.");
}

function someStates(text: string, earlier?: string[]): string[] {
  notEmpty(text.replaceAll(",", ""));
  return stateNames(text, earlier);
}

async function killOne(client: Client, target: string, reason?: string): Promise<{ id: string; state: string }> {
  if (parseContainerId(target)) {
    await client.killContainer(target, { reason });
    return { id: target, state: "KILLED" };
  }
  const app = await client.kill(await applicationId(client, target), { reason });
  return { id: app.id, state: hasEnded(app) ? outcomeOf(app) : "KILLING" };
}

/** Asks only where a person can answer, and would kill the work of users that they have not named. */
async function mayGoAhead(client: Client, doomed: readonly ApplicationSummary[]): Promise<boolean> {
  const { name } = await client.identity();
  const others = [...new Set(doomed.map(({ user }) => user))].filter((user) => user !== name);
  if (others.length === 0) return true;
  return confirm(`Kill ${counted(doomed.length, "application")}, with those of ${plain(others.join(", "))}?`);
}

async function killMatching(client: Client, options: KillOptions): Promise<void> {
  const { user, queue, state, reason, dryRun, yes } = options;
  const asks = !yes && user === undefined && Deno.stdin.isTerminal();
  const ask = asks ? (doomed: readonly ApplicationSummary[]) => mayGoAhead(client, doomed) : undefined;
  const { killed, forbidden } = await client.killAll({ user, queue, ...(state && stateFilter(state)) }, {
    reason,
    dryRun,
    confirm: ask,
  });
  const results = killed.map(({ id, name, user, queue, state }) => ({
    id,
    name,
    user,
    queue,
    state: dryRun ? state : "KILLED",
  }));
  const verb = dryRun ? "Would kill" : "Killed";
  const lines = killed.map(({ id, name, user, queue }) => plain(`${verb} ${id} (${name}) of ${user}, in ${queue}.`));
  await report(options, results, () => [...lines, `${verb} ${counted(killed.length, "application")}.`].join("\n"));
  if (forbidden.length === 0) return;
  const cause = "only their users and the administrators of their queues may kill them";
  note(`heddle: Left ${counted(forbidden.length, "application")} of other users alone: ${cause}.`);
  if (killed.length === 0) Deno.exitCode = FAILURE;
}

export function killCommand(): Command {
  return reportCommand(
    "kill [app...]",
    "Kill applications or single containers, or all the applications that match every filter given.",
    [
      "heddle kill application_1700000000000_0007",
      "heddle kill 7 8 --reason 'wrong input'",
      "heddle kill container_1700000000000_0007_01_000042",
      "heddle kill --user ada --state waiting --dry-run",
    ],
  )
    .option("--reason <text>", "why, for the diagnostics and the audit trail")
    .option("--user <user>", "this user's applications", notEmpty)
    .option("--queue <queue>", "those in this queue or below it", notEmpty)
    .option("--state <states>", "those that are waiting, running, or active for both", someStates)
    .option("--dry-run", "with a filter: only list them")
    .option("--yes", "with a filter: do not ask before killing other users' applications")
    .action(async (targets: string[], options: KillOptions) => {
      const filtered = (options.user ?? options.queue ?? options.state) !== undefined;
      if (filtered === (targets.length > 0)) {
        throw new UsageError("Give either applications, or a filter: --user, --queue or --state.");
      }
      if (options.dryRun && !filtered) throw new UsageError("--dry-run needs a filter: --user, --queue or --state.");
      const client = await connect();
      if (filtered) return await killMatching(client, options);
      await forEachTarget(targets, options, (target) => killOne(client, target, options.reason), ({ id, state }) => (
        state.startsWith("KILL") ? `Killed ${id}.` : `${id} had already ended: ${state}.`
      ));
    });
}
