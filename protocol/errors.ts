import type { Problem, RefusalCode } from "../engine/mod.ts";

/** Why a call failed. Only `rate-limited`, `unavailable` and `internal` are worth repeating. */
export type ErrorCode =
  | RefusalCode
  | "unauthenticated"
  | "method-not-allowed"
  | "expired"
  | "damaged"
  | "too-large"
  | "rate-limited"
  | "unavailable"
  | "internal";

/** A failure, for programs and for people. */
export interface ErrorInfo {
  /** The kind of failure. */
  readonly code: ErrorCode;
  /** The cause, in words. */
  readonly message: string;
  /** Everything wrong with a refused configuration. */
  readonly problems?: readonly Problem[];
}

/** The body of every reply whose status is not 200. 429 and 503 come with `Retry-After`, in seconds. */
export interface ErrorResponse {
  /** What went wrong. */
  readonly error: ErrorInfo;
}

/** The reply of a call that has nothing to tell. */
export interface Done {
  /** Always true. */
  readonly ok: true;
}

/** The HTTP status of each kind of failure. */
export const STATUS_OF: Readonly<Record<ErrorCode, number>> = {
  "invalid-request": 400,
  "invalid-resource-request": 400,
  "invalid-configuration": 400,
  "unknown-queue": 400,
  "unauthenticated": 401,
  "forbidden": 403,
  "not-found": 404,
  "method-not-allowed": 405,
  "conflict": 409,
  "fenced": 409,
  "queue-stopped": 409,
  "limit-exceeded": 409,
  "expired": 410,
  "too-large": 413,
  "rate-limited": 429,
  "internal": 500,
  "damaged": 500,
  "unavailable": 503,
};
