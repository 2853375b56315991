import { Refusal } from "../../engine/host.ts";
import type { Problem } from "../../engine/mod.ts";
import { type ErrorCode, type ErrorResponse, STATUS_OF } from "../../protocol/errors.ts";
import { FileTooLarge, NewerFormat, StateDamaged, StoreDamaged, StoreUnavailable } from "../store/mod.ts";

/** A request that ends without success. Handlers throw this, or the engine's `Refusal`. */
export class Failure extends Error {
  readonly status: number;

  constructor(readonly code: ErrorCode, message: string, readonly problems?: readonly Problem[]) {
    super(message);
    this.status = STATUS_OF[code];
  }
}

/** Anything unforeseen becomes `internal`, whose cause goes to the log and not to the caller. */
export function toFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof FileTooLarge) return new Failure("too-large", error.message);
  if (error instanceof Refusal) return new Failure(error.code, error.message);
  if (error instanceof StoreUnavailable || error instanceof StateDamaged || error instanceof NewerFormat) {
    return new Failure("unavailable", error.message);
  }
  if (error instanceof StoreDamaged) return new Failure("damaged", error.message);
  return new Failure("internal", "Cannot answer: the server has a fault, which it has logged");
}

export function nativeErrorResponse({ code, message, problems, status }: Failure): Response {
  const headers = status === 401 ? { "www-authenticate": 'Bearer realm="Heddle"' } : undefined;
  return Response.json({ error: { code, message, problems } } satisfies ErrorResponse, { status, headers });
}

/** A caller's text, cut short and quoted, for a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 100 ? `${text.slice(0, 100)}…` : text);
}
