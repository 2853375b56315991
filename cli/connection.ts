import { Client } from "../sdk/client.ts";
import { type ConnectionOptions, variable } from "../sdk/connection.ts";
import type { HeddleError } from "../sdk/errors.ts";
import { withRuntime } from "../sdk/runtime.ts";
import { findLocalServer } from "./local_server.ts";
import { note } from "./output.ts";

/** A wrong address should fail while the user still looks. A server that has answered once is waited for. */
const CONNECT_FOR_MS = 3000;
const QUIET_MS = 30_000;

/** `HEDDLE_URL` and `HEDDLE_TOKEN`, or else this user's local server, whose token is never sent to a named address. */
export async function findConnection(): Promise<{ url: string; token?: string }> {
  const [url, token] = [variable("HEDDLE_URL"), variable("HEDDLE_TOKEN")];
  if (url) return { url, token };
  const local = await findLocalServer();
  if (local) return { url: local.url, token: token ?? local.token };
  throw new Error('Cannot find a server: start one with "heddle up", or set HEDDLE_URL and HEDDLE_TOKEN.');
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

export async function connectionOptions(): Promise<ConnectionOptions> {
  return withRuntime({ ...await findConnection(), onRetry: retryNotice() }, { connectForMs: CONNECT_FOR_MS });
}

export async function connect(options: ConnectionOptions = {}): Promise<Client> {
  return new Client({ ...await connectionOptions(), ...options });
}
