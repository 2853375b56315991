/** The HTTP server behind `Deno.serve`, for one connection. Deno has it, but not as public API, so it is looked for. */

export interface ServedConnection {
  /** Resolves once the connection is closed, by either side. */
  readonly finished: Promise<void>;
  drop(): void;
}

export type ServeConnection = (
  socket: Deno.Conn,
  handler: Deno.ServeHandler,
  onError: (error: unknown) => Response,
) => ServedConnection;

interface Internals {
  serveHttpOnConnection?(
    socket: Deno.Conn,
    signal: AbortSignal,
    handler: Deno.ServeHandler,
    onError: (error: unknown) => Response,
    onListen: () => void,
  ): Deno.HttpServer;
}

/** Deno's listener throws if the connection has just closed by itself, and an event listener's error ends the process. */
function ignoreListenerErrors(signal: AbortSignal): void {
  const add = signal.addEventListener.bind(signal);
  signal.addEventListener = (type: string, listener: EventListenerOrEventListenerObject): void =>
    add(type, (event) => {
      try {
        (listener as EventListener)(event);
      } catch {
        // There is nothing left to drop.
      }
    });
}

export function connectionServer(): ServeConnection | undefined {
  const deno = Deno as unknown as { readonly internal: symbol } & Record<symbol, Internals | undefined>;
  const serve = deno[deno.internal]?.serveHttpOnConnection;
  if (!serve) return undefined;
  return (socket, handler, onError) => {
    const dropping = new AbortController();
    ignoreListenerErrors(dropping.signal);
    const server = serve(socket, dropping.signal, handler, onError, () => {});
    // Deno 2.5 rejects when the client leaves in the middle of a request, and then frees nothing until it is told to.
    const finished = server.finished.catch(() => server.shutdown()).catch(() => {});
    return { finished, drop: () => dropping.abort() };
  };
}
