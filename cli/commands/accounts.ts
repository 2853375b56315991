import { type Command, group, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { report } from "../output.ts";
import { tableOr } from "../table.ts";

function listCommand(): Command {
  return reportCommand("list", "List the users who are mapped to Unix accounts.", ["heddle accounts list --json"])
    .action(async (options: ReportOptions) => {
      const mappings = await (await connect()).accounts.list();
      const rows = mappings.map(({ user, account }) => [user, account]);
      await report(options, mappings, () => tableOr("No user is mapped to a Unix account.", ["USER", "ACCOUNT"], rows));
    });
}

function mapCommand(): Command {
  return reportCommand("map <user> [account]", "Run a user's later jobs as a Unix account, by default of that name.", [
    "heddle accounts map ada",
    "heddle accounts map ada alovelace",
  ]).action(async (user: string, account: string | undefined, options: ReportOptions) => {
    const mapping = { user, account: account ?? user };
    await (await connect()).accounts.map(mapping);
    await report(options, mapping, () => `From now on, the jobs that ${user} submits run as ${mapping.account}.`);
  });
}

function unmapCommand(): Command {
  return reportCommand("unmap <user>", "End a user's mapping, for their later jobs.", ["heddle accounts unmap ada"])
    .action(async (user: string, options: ReportOptions) => {
      await (await connect()).accounts.unmap(user);
      await report(options, { unmapped: user }, () => `${user} is no longer mapped to a Unix account.`);
    });
}

export function accountsCommand(): Command {
  return group("accounts", "Run users' jobs as their Unix accounts, as shared disks need.", [
    "heddle accounts",
    "heddle accounts map ada alovelace",
  ], [listCommand(), mapCommand(), unmapCommand()]);
}
