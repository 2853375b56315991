import type { CreatedToken } from "../../protocol/tokens.ts";
import { isLoopback, serverUrl } from "../../sdk/connection.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { duration, pairs } from "../options.ts";
import { note, report } from "../output.ts";
import { formatTime, shellWord } from "../text.ts";

interface AddOptions extends ReportOptions {
  readonly url?: string;
  readonly label?: string;
  readonly attribute?: Record<string, string>;
  readonly lifetime?: number;
}

/** The token goes in the environment, as other users of a machine can read a process's arguments. */
export function joinCommand(url: string, { token, node }: CreatedToken): string {
  const { protocol, hostname } = new URL(url);
  const allowHttp = protocol === "http:" && !isLoopback(hostname) ? ["HEDDLE_ALLOW_HTTP=1"] : [];
  const name = node === undefined ? [] : ["--name", shellWord(node)];
  return [`HEDDLE_URL=${shellWord(url)}`, `HEDDLE_TOKEN=${token}`, ...allowHttp, "heddle", "agent", ...name].join(" ");
}

export function addNodeCommand(): Command {
  return reportCommand("add [name]", "Print the one command that makes a machine a node. It holds a join token.", [
    "heddle nodes add",
    "heddle nodes add gpu-1 --label gpu --url https://pool.example.com",
  ])
    .option("--url <url>", "the server's address, as that machine reaches it")
    .option("--label <label>", "the node's label")
    .option("--attribute <name=value>", "an attribute that its agent cannot override; may be repeated", pairs)
    .option("--lifetime <time>", "how long the command works (default: 1d)", duration)
    .action(async (node: string | undefined, options: AddOptions) => {
      const client = await connect();
      const url = serverUrl({ url: options.url ?? client.url, allowHttp: true });
      const { label, attribute: attributes, lifetime: lifetimeMs } = options;
      const token = await client.tokens.create({ kind: "join", node, label, attributes, lifetimeMs });
      const command = joinCommand(url, token);
      if (!options.json) {
        const until = token.expiresAt === undefined ? "" : `, until ${formatTime(token.expiresAt)}`;
        note(`Run this on the new machine; as root, add --run-as USER. It enrols one node${until}.`);
        if (isLoopback(new URL(url).hostname)) note("This address works on this machine only: give --url for another.");
        else if (url.startsWith("http:")) note("Plain HTTP shows tokens and jobs to the network: prefer https.");
      }
      await report(options, { ...token, command }, () => command);
    });
}
