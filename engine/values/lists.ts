/** The part of `Map` that a table needs. */
export interface KeyedStore<K, V> {
  readonly size: number;
  get(key: K): V | undefined;
  set(key: K, value: V): void;
  delete(key: K): void;
  clear(): void;
  values(): IterableIterator<V>;
}

/** V8 takes `[]` and `[undefined]` for arrays of numbers until an object comes, and code that meets both kinds is slow. */
export function emptyList<T extends object | undefined>(): T[] {
  return NO_OBJECTS.slice();
}

const NO_OBJECTS = [null].slice(1) as never[];

export function removeFrom<T>(list: T[], item: T): void {
  const index = list.indexOf(item);
  if (index >= 0) list.splice(index, 1);
}

export function getOrCreate<K, V>(
  map: Pick<KeyedStore<K, V>, "get" | "set">,
  key: K,
  create: () => V,
): V {
  const known = map.get(key);
  if (known !== undefined) return known;
  const created = create();
  map.set(key, created);
  return created;
}

/** Adds to a count, and forgets a count of zero. */
export function countInto<K>(counts: Map<K, number>, key: K, delta: number): void {
  const count = (counts.get(key) ?? 0) + delta;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

export function addToGroup<K, V>(groups: Map<K, Set<V>>, key: K, item: V): void {
  const group = groups.get(key);
  if (group === undefined) groups.set(key, new Set<V>().add(item));
  else group.add(item);
}

/** Forgets a group that becomes empty. */
export function removeFromGroup<K, V>(groups: Map<K, Set<V>>, key: K, item: V): void {
  const group = groups.get(key);
  if (group?.delete(item) && group.size === 0) groups.delete(key);
}

/** The same two for groups that are small, and so are kept as arrays. */
export function addToList<K, V>(lists: KeyedStore<K, V[]>, key: K, item: V): void {
  const list = lists.get(key);
  if (list === undefined) lists.set(key, [item]);
  else list.push(item);
}

/** The item must be there. */
export function removeFromList<K, V>(lists: KeyedStore<K, V[]>, key: K, item: V): void {
  const list = lists.get(key)!;
  if (list.length === 1) lists.delete(key);
  else removeFrom(list, item);
}
