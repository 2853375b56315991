/**
 * What KV holds of an application's output. The output is a series of numbered segments, and a cursor is such a number.
 * The newest are values in KV: the tail. When the tail has grown, it is sealed: its segments move to the byte store
 * together, and one small value that describes them stays, under the number of the last.
 */
import { BLOB, LOG } from "../kv/keys.ts";
import type { Key } from "../kv/kv.ts";

export type Stream = "stdout" | "stderr";

/** Every write to an application's output checks this. */
export interface Extent {
  /** The number of the next segment. */
  readonly next: number;
  /** What all the segments take. */
  readonly bytes: number;
  /** Where the tail begins, and what it takes. Segments of format 1 lie before it, and stay in KV. */
  readonly tail?: { readonly first: number; readonly bytes: number };
  /** True once some stream has an `Overflow`. */
  readonly nearLimit?: boolean;
  /** What was damaged when this log was backed up. */
  readonly damaged?: string;
}

/** The oldest of a stream that is past its kept beginning and has not been dropped. */
export interface Overflow {
  readonly offset: number;
  readonly segment: number;
}

/** How far a container's streams are stored, and in which segments. */
export interface Position extends Readonly<Record<Stream, number>> {
  readonly first: number;
  readonly last: number;
  /** The offset of the last gap that was marked, so that a repeat does not mark it again. */
  readonly gaps?: Partial<Record<Stream, number>>;
  readonly overflow?: Partial<Record<Stream, Overflow>>;
}

export const NO_EXTENT: Extent = { next: 0, bytes: 0 };
export const extentKey = (app: number): Key => [BLOB, app, "extent"];
export const holdsKey = (app: number): Key => [BLOB, app, "holds"];
export const positionKey = (app: number, container: number): Key => [BLOB, app, "position", container];
export const segmentKey = (app: number, segment: number): Key => [BLOB, app, LOG, segment];
