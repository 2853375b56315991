export function removeFrom<T>(list: T[], item: T): void {
  const index = list.indexOf(item);
  if (index >= 0) list.splice(index, 1);
}

export function getOrCreate<K, V>(
  map: Pick<Map<K, V>, "get"> & { set(key: K, value: V): unknown },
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
