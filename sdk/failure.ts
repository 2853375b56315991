/** What one failed try means. */
import type { ErrorResponse } from "../protocol/errors.ts";
import type { HeddleErrorCode, HeddleErrorDetails } from "./errors.ts";

export interface Failure extends HeddleErrorDetails {
  readonly code: HeddleErrorCode;
  readonly message: string;
  readonly retryAfterMs?: number;
}

/** For replies that a proxy in front of the server makes. */
const CODE_OF_STATUS: Readonly<Record<number, HeddleErrorCode>> = {
  408: "unavailable",
  413: "too-large",
  429: "rate-limited",
  500: "internal",
};
const LONGEST_RETRY_AFTER_MS = 60_000;

export function isPassing(code: HeddleErrorCode): boolean {
  return code === "unreachable" || code === "unavailable" || code === "rate-limited" || code === "internal";
}

export function foreignReply(url: string, response: Response): Failure {
  const location = response.headers.get("location");
  const answer = `${url} answered ${response.status}${location ? ` and points to ${location}` : ""}`;
  const code = CODE_OF_STATUS[response.status] ?? (response.status > 500 ? "unavailable" : "bad-connection");
  return { code, message: `Cannot call the server: ${answer}, which is not a reply of Heddle's.` };
}

export async function refusal(url: string, response: Response): Promise<Failure> {
  const body: Partial<ErrorResponse> | undefined = await response.json().catch(() => undefined);
  const told = typeof body?.error?.code === "string" ? body.error : foreignReply(url, response);
  const retryAfterMs = Math.min(Number(response.headers.get("retry-after")) * 1000 || 0, LONGEST_RETRY_AFTER_MS);
  return { ...told, retryAfterMs, uncertain: response.status >= 500 };
}

export function silence(url: string, cause: unknown): Failure {
  let root = cause;
  while (root instanceof Error && root.cause instanceof Error) root = root.cause;
  // Runtimes put a long chain of layers before the one that says what happened.
  const words = (root instanceof Error ? root.message : String(root)).split(": ").at(-1);
  return { code: "unreachable", message: `Cannot reach ${url}: ${words}`, cause, uncertain: true };
}
