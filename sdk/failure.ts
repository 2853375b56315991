/** What one failed try means. */
import { type ErrorResponse, STATUS_OF } from "../protocol/errors.ts";
import { VERSION_HEADER } from "../protocol/reply_header.ts";
import type { HeddleErrorCode, HeddleErrorDetails } from "./errors.ts";

export interface Failure extends HeddleErrorDetails {
  readonly code: HeddleErrorCode;
  readonly message: string;
  readonly retryAfterMs?: number;
}

const LONGEST_RETRY_AFTER_MS = 60_000;
/** A proxy's limits on the size of a body, a URL and headers, which another try would meet again. */
const TOO_LARGE = [413, 414, 431];
const PASSING: readonly HeddleErrorCode[] = [
  "unreachable",
  "bad-connection",
  "unavailable",
  "rate-limited",
  "internal",
];

export function isPassing(code: HeddleErrorCode): boolean {
  return PASSING.includes(code);
}

function retryAfterMs({ headers }: Response): number {
  return Math.min(Number(headers.get("retry-after")) * 1000 || 0, LONGEST_RETRY_AFTER_MS);
}

/** Until the server has answered once, a status that no outage explains most likely means a wrong address. */
function foreignCode(status: number, answered: boolean): HeddleErrorCode {
  if (status === 429) return "rate-limited";
  return answered || status === 408 || status >= 500 ? "unavailable" : "bad-connection";
}

/** A reply that a proxy, or some other program, made. `answered` says whether the server has ever answered at `url`. */
export function foreignReply(url: string, response: Response, answered: boolean): Failure {
  const { status, headers } = response;
  if (TOO_LARGE.includes(status)) {
    const message =
      `Cannot call the server: a proxy at ${url} answered ${status}. Raise its limit on a request's size.`;
    return { code: "too-large", message };
  }
  const location = headers.get("location");
  const answer = `${url} answered ${status}${location ? ` and points to ${location}` : ""}`;
  const advice = status === 200 && !answered && !headers.has(VERSION_HEADER)
    ? ` Check the address, that the server is no older than this client, and that no proxy drops ${VERSION_HEADER}.`
    : "";
  return {
    code: foreignCode(status, answered),
    message: `Cannot call the server: ${answer}, which is not a reply of Heddle's.${advice}`,
    retryAfterMs: retryAfterMs(response),
    uncertain: status === 200 || status >= 500,
  };
}

/** Gives undefined for a body that is not one of the server's errors. */
export async function refusal(response: Response): Promise<Failure | undefined> {
  const body: Partial<ErrorResponse> | undefined = await response.json().catch(() => undefined);
  const error = body?.error;
  if (typeof error?.message !== "string" || !Object.hasOwn(STATUS_OF, error.code)) return undefined;
  return { ...error, retryAfterMs: retryAfterMs(response), uncertain: response.status >= 500 };
}

export function silence(url: string, cause: unknown): Failure {
  let root = cause;
  while (root instanceof Error && root.cause instanceof Error) root = root.cause;
  // Runtimes put a long chain of layers before the one that says what happened.
  const words = (root instanceof Error ? root.message : String(root)).split(": ").at(-1);
  return { code: "unreachable", message: `Cannot reach ${url}: ${words}`, cause, uncertain: true };
}
