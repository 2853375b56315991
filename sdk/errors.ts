import type { Problem } from "../engine/mod.ts";
import type { ErrorCode } from "../protocol/errors.ts";

/**
 * Why a call failed: the server's code, or one of the SDK's own. `unreachable` means that no answer came,
 * `bad-connection` that the URL or the token cannot be used, and `closed` that the master or request is over.
 */
export type HeddleErrorCode = ErrorCode | "unreachable" | "bad-connection" | "closed";

/** What else is known about a failure. */
export interface HeddleErrorDetails {
  /** Everything wrong with a refused configuration. */
  readonly problems?: readonly Problem[];
  /** True when a try went unanswered. */
  readonly uncertain?: boolean;
  /** The error underneath. */
  readonly cause?: unknown;
}

/** A call that was refused, or that got no answer for as long as it was tried. */
export class HeddleError extends Error {
  /** The kind of failure, for programs; the message is for people. */
  readonly code: HeddleErrorCode;
  /** Everything wrong with a refused configuration; otherwise empty. */
  readonly problems: readonly Problem[];
  /** True when a try went unanswered, so that the call may have taken effect all the same. */
  readonly uncertain: boolean;

  /** Makes an error whose message names the cause. */
  constructor(code: HeddleErrorCode, message: string, details: HeddleErrorDetails = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.name = "HeddleError";
    this.code = code;
    this.problems = details.problems ?? [];
    this.uncertain = details.uncertain ?? false;
  }
}
