export type RecordKey = string | number;

/** A record with its address; without `record` it is a deletion. This is all that needs storing. */
export type Entry = readonly [kind: string, key: RecordKey, record?: object];

/** One record before and after a step; undefined where it did not exist. */
export interface Change {
  readonly kind: string;
  readonly key: RecordKey;
  readonly before: object | undefined;
  readonly after: object | undefined;
}

/** What one step changed, with each key in it once. */
export type ChangeSet = readonly Change[];

export function entriesAfter(changes: ChangeSet): Entry[] {
  return changes.map(({ kind, key, after }) => after ? [kind, key, after] : [kind, key]);
}

export function entriesBefore(changes: ChangeSet): Entry[] {
  return changes.map(({ kind, key, before }) => before ? [kind, key, before] : [kind, key]);
}
