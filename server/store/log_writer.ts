import type { Database, Write } from "./database.ts";
import { StoreUnavailable } from "./errors.ts";
import { decode, encode } from "./format.ts";
import { BLOB, LOG } from "./keys.ts";
import type { Key } from "./kv.ts";
import { decodeSegment, encodeSegment, inSegments, type LogPiece } from "./log_segment.ts";

/** Which segments of an application's output are stored. Every write to that output checks it. */
export interface Extent {
  readonly first: number;
  readonly next: number;
  readonly bytes: number;
}

/** How far a container's streams are stored, and in which segments. */
export interface Position {
  readonly stdout: number;
  readonly stderr: number;
  readonly first: number;
  readonly last: number;
}

export const NO_EXTENT: Extent = { first: 0, next: 0, bytes: 0 };
export const extentKey = (app: number): Key => [BLOB, app, "extent"];
export const positionKey = (app: number, container: number): Key => [BLOB, app, "position", container];
export const segmentKey = (app: number, segment: number): Key => [BLOB, app, LOG, segment];

/** These keep one commit within KV's limits. */
const SEGMENTS_AT_ONCE = 10;
const PIECES_AT_ONCE = 500;
const MOST_DELETIONS = 900;
/** What a segment costs beyond its bytes, so that many tiny ones count too. */
const SEGMENT_OVERHEAD_BYTES = 100;
const MOST_LOSSES = 30;

/** Appends pieces to an application's output, without the bytes that it has already. */
export async function appendPieces(database: Database, app: number, pieces: readonly LogPiece[]): Promise<Extent> {
  let extent = NO_EXTENT;
  for (let start = 0; start < pieces.length; start += PIECES_AT_ONCE) {
    extent = await appendFew(database, app, pieces.slice(start, start + PIECES_AT_ONCE));
  }
  return extent;
}

async function appendFew(database: Database, app: number, pieces: readonly LogPiece[]): Promise<Extent> {
  const containers = [...new Set(pieces.map((piece) => piece.container))];
  const keys = [extentKey(app), ...containers.map((container) => positionKey(app, container))];
  for (let losses = 0; losses < MOST_LOSSES;) {
    // The extent is read with the first positions and before the rest, so its check covers them all.
    const [extentItem, ...items] = [
      ...await database.get(...keys.slice(0, 10)),
      ...await database.getAll(keys.slice(10)),
    ];
    const extent = extentItem ? decode<Extent>(extentItem) : NO_EXTENT;
    const stored = new Map(containers.map((container, at) => [container, items[at] && decode<Position>(items[at])]));
    const segments = inSegments(withoutStored(pieces, stored));
    if (segments.length === 0) return extent;

    const sets: Write[] = [];
    const moved = new Map<number, Position>();
    let { next, bytes } = extent;
    for (const segment of segments.slice(0, SEGMENTS_AT_ONCE)) {
      for (const { container, stream, offset, bytes: { length } } of segment) {
        const before = moved.get(container) ?? stored.get(container) ?? { stdout: 0, stderr: 0, first: next };
        moved.set(container, { ...before, [stream]: offset + length, last: next });
      }
      const value = encodeSegment(segment);
      sets.push([segmentKey(app, next++), value]);
      bytes += value.length + SEGMENT_OVERHEAD_BYTES;
    }
    for (const [container, position] of moved) sets.push([positionKey(app, container), encode(position)]);
    const grown = { ...extent, next, bytes };
    sets.push([extentKey(app), encode(grown)]);
    const won = await database.commit({ checks: [[extentKey(app), extentItem?.versionstamp ?? null]], sets }) !== null;
    if (won && segments.length <= SEGMENTS_AT_ONCE) return grown;
    losses = won ? 0 : losses + 1;
  }
  throw new StoreUnavailable("Cannot store the log: other instances keep writing to it");
}

function withoutStored(pieces: readonly LogPiece[], stored: ReadonlyMap<number, Position | undefined>): LogPiece[] {
  const reached = new Map<string, number>();
  return pieces.flatMap((piece) => {
    const { container, stream, offset, bytes } = piece;
    const from = Math.max(offset, reached.get(stream + container) ?? stored.get(container)?.[stream] ?? 0);
    if (from >= offset + bytes.length) return [];
    reached.set(stream + container, offset + bytes.length);
    return [{ ...piece, offset: from, bytes: bytes.subarray(from - offset) }];
  });
}

/** Deletes the oldest segments until at most `keepBytes` are left, and forgets containers that then have none. */
export async function dropOldest(database: Database, app: number, keepBytes: number): Promise<void> {
  for (let losses = 0; losses < MOST_LOSSES;) {
    const [item] = await database.get(extentKey(app));
    if (!item) return;
    const extent = decode<Extent>(item);
    if (extent.bytes <= keepBytes) return;
    let { first, bytes } = extent;
    const deletes: Key[] = [];
    const oldest = await database.list({ start: segmentKey(app, first), end: segmentKey(app, extent.next) }, 50);
    const containers = new Set<number>();
    for (const segment of oldest) {
      const { key, value } = segment;
      if (bytes <= keepBytes || containers.size + PIECES_AT_ONCE > MOST_DELETIONS) break;
      for (const { container } of decodeSegment(segment)) containers.add(container);
      deletes.push(key);
      bytes -= value.length + SEGMENT_OVERHEAD_BYTES;
      first = key[3] as number + 1;
    }
    for (const position of await database.getAll(Array.from(containers, (each) => positionKey(app, each)))) {
      if (position && decode<Position>(position).last < first) deletes.push(position.key);
    }
    const sets: Write[] = [[item.key, encode({ ...extent, first, bytes })]];
    if (deletes.length === 0 || !await database.commit({ checks: [[item.key, item.versionstamp]], sets, deletes })) {
      losses++;
    }
  }
}
