import { isIP } from "node:net";
import { VERSION_HEADER } from "../../protocol/reply_header.ts";
import { VERSION } from "../../protocol/version.ts";
import { type Clock, systemClock } from "../../sdk/clock.ts";
import type { Handler } from "../handler.ts";
import { jsonLog, type Log } from "../log.ts";
import { accept, type Acceptor, type Respond } from "./acceptor.ts";
import { Failure, nativeErrorResponse } from "./failure.ts";

/** With the store's three seconds, this stays within the five that Deno Deploy gives. */
const DRAIN_MS = 1500;

function shuttingDown(): Response {
  const response = nativeErrorResponse(new Failure("unavailable", "Cannot answer: the server is shutting down"));
  response.headers.set("retry-after", "1");
  response.headers.set(VERSION_HEADER, VERSION);
  return response;
}

/**
 * Puts a handler on a port. `stop` closes the handler and waits for the replies under way. It counts them itself, because
 * Deno's `shutdown` also waits for connections that were opened and never used.
 */
export function listen(
  handler: Handler,
  hostname: string,
  port: number,
  { clock = systemClock, log = jsonLog }: { clock?: Clock; log?: Log } = {},
): { url: string; stop(): Promise<void> } {
  let underWay = 0;
  let drained: PromiseWithResolvers<void> | undefined;
  const sent = (): void => {
    if (--underWay === 0) drained?.resolve();
  };
  const respond: Respond = (request, address, completed) => {
    if (drained) return shuttingDown();
    underWay++;
    completed.then(sent, sent);
    return handler.fetch(request, address);
  };
  let acceptor: Acceptor;
  try {
    acceptor = accept({ hostname, port, clock, log, respond });
  } catch (error) {
    const cause = error instanceof Deno.errors.AddrInUse ? "the port is in use" : (error as Error).message;
    throw new Error(`Cannot listen on ${hostname}:${port}: ${cause}`, { cause: error });
  }
  const reachable = hostname === "0.0.0.0" ? "127.0.0.1" : hostname === "::" ? "::1" : hostname;
  return {
    url: `http://${isIP(reachable) === 6 ? `[${reachable}]` : reachable}:${acceptor.port}`,
    async stop(): Promise<void> {
      drained = Promise.withResolvers();
      handler.close();
      const timer = setTimeout(drained.resolve, underWay > 0 ? DRAIN_MS : 0);
      await drained.promise;
      clearTimeout(timer);
      await acceptor.close();
    },
  };
}
