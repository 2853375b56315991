/** Signing in to a pool once, in place of two variables in every shell. */
import { Client } from "../../sdk/client.ts";
import { systemClock } from "../../sdk/clock.ts";
import { isExposed, serverUrl, variable } from "../../sdk/connection.ts";
import { HeddleError } from "../../sdk/errors.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connectionOptions } from "../connection.ts";
import { UsageError } from "../exit.ts";
import { forgetLogin, isSameAddress, keepLogin } from "../kept_login.ts";
import { note, report } from "../output.ts";
import { pipedSecret, promptSecret } from "../secret_input.ts";

/** Many programs give their children a pipe that they neither write to nor close. */
const PIPE_PATIENCE_MS = 5000;

/** From a pipe, or else from `HEDDLE_TOKEN` unless that is for another address, or else from the user. */
async function tokenFor(url: string): Promise<string> {
  const inherited = isSameAddress(url, variable("HEDDLE_URL") ?? url) ? variable("HEDDLE_TOKEN") : undefined;
  if (Deno.stdin.isTerminal()) return inherited ?? await promptSecret(`Token for ${url}: `);
  if (inherited === undefined) return await pipedSecret();
  return await Promise.race([pipedSecret(), systemClock.sleep(PIPE_PATIENCE_MS)]) || inherited;
}

async function login(address: string | undefined, options: ReportOptions & { allowHttp?: boolean }): Promise<void> {
  const given = address?.trim() ?? variable("HEDDLE_URL");
  if (given === undefined) throw new UsageError("Cannot log in: give the server's address.");
  const url = serverUrl({ url: given, allowHttp: options.allowHttp });
  // Plain HTTP has been allowed by now, or is to this machine.
  const kept = { url, token: await tokenFor(url), allowHttp: isExposed(url) || undefined };
  const identity = await new Client(await connectionOptions(kept)).identity().catch((error) => {
    // A server that trusts user.name needs no token, so an empty one is tried.
    const lacksToken = kept.token === "" && error instanceof HeddleError && error.code === "unauthenticated";
    throw lacksToken ? new Error("Cannot log in: no token was given. Type it when asked, or pipe it in.") : error;
  });
  const file = await keepLogin(kept);
  const who = `${identity.name} (${identity.kind})`;
  await report(options, { url, identity, file }, () => `Logged in to ${url} as ${who}. The token is kept in ${file}.`);
  const [otherUrl, otherToken] = [variable("HEDDLE_URL") ?? url, variable("HEDDLE_TOKEN") ?? kept.token];
  if (isSameAddress(url, otherUrl) && otherToken === kept.token) return;
  note("heddle: HEDDLE_URL and HEDDLE_TOKEN come before a login. Unset them to use this one.");
}

export function loginCommand(): Command {
  return reportCommand(
    "login [url]",
    "Keep a server's address and your token for later commands. It asks for the token, or takes it from a pipe or " +
      "HEDDLE_TOKEN, and checks it first.",
    ["heddle login https://pool.example.com", "heddle login https://pool.example.com < token.txt"],
  )
    .option("--allow-http", "use plain HTTP to this address, which shows the token to the network")
    .action(login);
}

export function logoutCommand(): Command {
  return reportCommand("logout", "Forget the address and token that login has kept. The token is not revoked.", [
    "heddle logout",
  ]).action(async (options: ReportOptions) => {
    const loggedOut = await forgetLogin();
    await report(options, { loggedOut }, () => loggedOut ? "Logged out." : "You were not logged in.");
  });
}
