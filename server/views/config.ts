import type { ConfigSource } from "../../engine/config.ts";
import type { ConfigDiff } from "../../protocol/config.ts";

export function configDifference(older: ConfigSource, newer: ConfigSource): Omit<ConfigDiff, "from" | "to"> {
  const [before, after] = [older, newer].map(({ properties }) => new Map(Object.entries(properties)));
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter((name) =>
    before.get(name) !== after.get(name)
  );
  const fairChanged = older.fairAllocations !== newer.fairAllocations;
  return {
    properties: changed.sort().map((name) => ({ name, before: before.get(name), after: after.get(name) })),
    fairAllocations: fairChanged ? { before: older.fairAllocations, after: newer.fairAllocations } : undefined,
  };
}

export function isSameConfig(a: ConfigSource, b: ConfigSource): boolean {
  const { properties, fairAllocations } = configDifference(a, b);
  return properties.length === 0 && fairAllocations === undefined;
}
