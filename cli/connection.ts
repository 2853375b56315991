import { Client } from "../sdk/client.ts";
import { type ConnectionOptions, variable } from "../sdk/connection.ts";
import type { HeddleError } from "../sdk/errors.ts";
import { withRuntime } from "../sdk/runtime.ts";
import { commandClock } from "./clock.ts";
import { isSameAddress, readLogin } from "./kept_login.ts";
import { findLocalServer } from "./local_server.ts";
import { note } from "./output.ts";

/** A wrong address should fail while the user still looks. A server that has answered once is waited for. */
const CONNECT_FOR_MS = 3000;
const QUIET_MS = 30_000;

export interface Connection extends Pick<ConnectionOptions, "token" | "allowHttp"> {
  readonly url: string;
}

/**
 * `HEDDLE_URL` and `HEDDLE_TOKEN`, or else the login, or else this user's local server. A token that was kept goes only
 * to the address that it was kept with.
 */
export async function findConnection(): Promise<Connection> {
  const [url, token] = [variable("HEDDLE_URL"), variable("HEDDLE_TOKEN")];
  if (url && token) return { url, token };
  const login = await readLogin();
  if (url) return login && isSameAddress(login.url, url) ? login : { url };
  const kept = login ?? await findLocalServer();
  if (kept) return { ...kept, token: token ?? kept.token };
  throw new Error(
    'Cannot find a server: start one with "heddle up", run "heddle login URL", or set HEDDLE_URL and HEDDLE_TOKEN.',
  );
}

/** Says that the server is away, without a line for each try. */
function retryNotice(): (error: HeddleError) => void {
  let toldAtMs = -Infinity;
  return (error) => {
    if (performance.now() - toldAtMs < QUIET_MS) return;
    toldAtMs = performance.now();
    note(`heddle: ${error.message.replace(/\.$/, "")}; trying again.`);
  };
}

export async function connectionOptions(connection?: Connection): Promise<ConnectionOptions> {
  return withRuntime({ ...connection ?? await findConnection(), onRetry: retryNotice() }, {
    connectForMs: CONNECT_FOR_MS,
  });
}

export async function connect(options: ConnectionOptions = {}): Promise<Client> {
  return new Client(withRuntime({ ...await connectionOptions(), ...options }, { clock: commandClock }));
}
