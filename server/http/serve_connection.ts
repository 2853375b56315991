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
    signal: DropSignal,
    handler: Deno.ServeHandler,
    onError: (error: unknown) => Response,
    onListen: () => void,
  ): Deno.HttpServer;
}

/** What Deno uses of an `AbortSignal`, in a tenth of the memory, which counts with thousands of connections. */
class DropSignal {
  aborted = false;
  #listener: (() => void) | undefined;

  addEventListener(_type: "abort", listener: () => void): void {
    this.#listener = listener;
  }

  removeEventListener(): void {
    this.#listener = undefined;
  }

  abort(): void {
    if (this.aborted) return;
    this.aborted = true;
    try {
      this.#listener?.();
    } catch {
      // The connection has just closed by itself.
    }
  }
}

export function connectionServer(): ServeConnection | undefined {
  const deno = Deno as unknown as { readonly internal: symbol } & Record<symbol, Internals | undefined>;
  const serve = deno[deno.internal]?.serveHttpOnConnection;
  if (!serve) return undefined;
  return (socket, handler, onError) => {
    const dropping = new DropSignal();
    const server = serve(socket, dropping, handler, onError, () => {});
    // Deno 2.5 rejects when the client leaves in the middle of a request, and then frees nothing until it is told to.
    const finished = server.finished.catch(() => server.shutdown()).catch(() => {});
    return { finished, drop: () => dropping.abort() };
  };
}
