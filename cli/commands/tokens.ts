import type { TokenInfo, TokenKind } from "../../protocol/tokens.ts";
import { applicationId } from "../application_id.ts";
import { type Command, group, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { UsageError } from "../exit.ts";
import { duration, names, oneOf } from "../options.ts";
import { note, report } from "../output.ts";
import { tableOr } from "../table.ts";
import { formatTime } from "../text.ts";
import { joinCommand } from "./nodes_add.ts";

/** What the name given with each kind of token stands for. */
const SUBJECTS = {
  user: { field: "user", needed: true },
  viewer: { field: "user", needed: false },
  admin: { field: "user", needed: false },
  join: { field: "node", needed: false },
  node: { field: "node", needed: true },
  attempt: { field: "application", needed: true },
  container: { field: "container", needed: true },
} as const satisfies Record<TokenKind, { field: keyof TokenInfo; needed: boolean }>;

const KINDS = Object.keys(SUBJECTS) as TokenKind[];

interface CreateOptions extends ReportOptions {
  readonly groups?: string[];
  readonly label?: string;
  readonly note?: string;
  readonly lifetime?: number;
}

function tokenTable(tokens: readonly TokenInfo[]): string | Promise<string> {
  return tableOr(
    "No stored tokens.",
    ["ID", "KIND", "FOR", "GROUPS", "CREATED", "BY", "EXPIRES", "NOTE"],
    tokens.map((token) => [
      token.id,
      token.kind,
      token.enrolled === undefined ? token[SUBJECTS[token.kind].field] : `${token.enrolled} (spent)`,
      token.groups?.join(","),
      formatTime(token.createdAt),
      token.createdBy,
      token.expiresAt === undefined ? undefined : formatTime(token.expiresAt),
      token.note,
    ]),
  );
}

function listCommand(): Command {
  return reportCommand("list", "List the stored tokens, without their secrets.", ["heddle tokens list --json"])
    .action(async (options: ReportOptions) => report(options, await (await connect()).tokens.list(), tokenTable));
}

function createCommand(): Command {
  return reportCommand("create", "Make a token and print its secret, which is shown only this once.", [
    "heddle tokens create user ada --groups dev,ops --lifetime 90d",
    "heddle tokens create viewer --note prometheus",
  ])
    .argument("<kind>", KINDS.join(", "), oneOf(KINDS))
    .argument("[name]", "the user, node, application or container that it speaks for")
    .option("--groups <groups>", "a user's groups, primary first", names)
    .option("--label <label>", "the label of a join or node token's node")
    .option("--note <text>", "what it is for")
    .option("--lifetime <time>", "how long it works (default: until revoked; a join token 1d)", duration)
    .action(async (kind: TokenKind, name: string | undefined, { json, lifetime, ...scope }: CreateOptions) => {
      const { field, needed } = SUBJECTS[kind];
      if (needed && name === undefined) throw new UsageError(`Cannot make the token: name its ${field}.`);
      const client = await connect();
      const subject = kind === "attempt" ? await applicationId(client, name!) : name;
      const token = await client.tokens.create({ kind, [field]: subject, lifetimeMs: lifetime, ...scope });
      if (!json) note(`Made ${kind} token ${token.id}. Its secret is shown only this once.`);
      if (!json && kind === "join") note(`To add a machine: ${joinCommand(client.url, token)}`);
      await report({ json }, token, () => token.token);
    });
}

function revokeCommand(): Command {
  return reportCommand("revoke <id>", "Revoke a token, by the id that the list shows.", [
    "heddle tokens revoke 3f9c0a71d2e4b658",
  ]).action(async (id: string, options: ReportOptions) => {
    // The id goes into a URL, where a secret must never be.
    if (id.trim().startsWith("heddle_")) throw new UsageError('That is a secret: give its id, from "heddle tokens".');
    await (await connect()).tokens.revoke(id);
    await report(options, { revoked: id }, () => `Revoked ${id}.`);
  });
}

export function tokensCommand(): Command {
  return group("tokens", "List, make and revoke tokens.", [
    "heddle tokens",
    "heddle tokens create user ada --groups dev",
    "heddle tokens revoke 3f9c0a71d2e4b658",
  ], [listCommand(), createCommand(), revokeCommand()]);
}
