import { Refusal } from "../values/errors.ts";
import { CAPACITY_PREFIX } from "./properties/cluster.ts";
import { withFairSetting } from "./fair/edit.ts";
import { fairPrefix } from "./fair/file.ts";
import { LIMITS } from "./model/limits.ts";
import { nameFault, parentPath } from "./model/queue_names.ts";
import { QUEUE } from "./properties/queue.ts";
import type { ConfigSource } from "./model/types.ts";
import { list, quote } from "./model/values.ts";

/** Names and their new values. A missing or empty value deletes the name. */
export type Updates = readonly (readonly [name: string, value: string | null | undefined])[];

export interface QueueUpdate {
  /** The full path. */
  readonly queue: string;
  /** Names without the queue's prefix, such as `capacity`. */
  readonly params: Updates;
}

/** A body of Hadoop's `PUT /scheduler-conf`. Its parts apply in this order. */
export interface Mutation {
  readonly removeQueues?: readonly string[];
  readonly addQueues?: readonly QueueUpdate[];
  readonly updateQueues?: readonly QueueUpdate[];
  readonly globalUpdates?: Updates;
}

function refuse(action: string, path: string, cause: string): never {
  throw new Refusal("invalid-configuration", `Cannot ${action} queue ${quote(path)}: ${cause}`);
}

function keyOf(path: string, name: string): string {
  return `${CAPACITY_PREFIX}${path}.${name}`;
}

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf(".") + 1);
}

/** A path and those above it. */
function* pathAndAncestors(path: string): Generator<string> {
  for (let at = path; at !== ""; at = parentPath(at)) yield at;
}

class Draft {
  readonly properties: Map<string, string>;
  readonly #children: Map<string, Set<string>> = new Map();
  readonly #changedParents: Set<string> = new Set();

  constructor(properties: ConfigSource["properties"]) {
    this.properties = new Map(Object.entries(properties));
  }

  update(prefix: string, updates: Updates): void {
    for (const [name, value] of updates) {
      if (name.trim() === "") throw new Refusal("invalid-configuration", "Cannot set a property: its name is empty");
      const key = prefix + name.trim();
      if (value) this.properties.set(key, value);
      else this.properties.delete(key);
      if (key.endsWith(".queues")) this.#children.delete(key.slice(CAPACITY_PREFIX.length, -".queues".length));
    }
  }

  isStopped(path: string): boolean {
    return [...pathAndAncestors(path)].some((at) =>
      this.properties.get(keyOf(at, "state"))?.trim().toUpperCase() === "STOPPED"
    );
  }

  remove(paths: readonly string[]): void {
    for (const path of paths) {
      if (path === "root") refuse("remove", path, "the tree needs it");
      const siblings = this.#childrenOf(parentPath(path));
      if (!siblings.has(nameOf(path))) refuse("remove", path, "it was not found; give its full path");
      siblings.delete(nameOf(path));
      this.#changedParents.add(parentPath(path));
    }
    const removed = new Set(paths.map((path) => CAPACITY_PREFIX + path));
    for (const key of removed.size > 0 ? this.properties.keys() : []) {
      if ([...pathAndAncestors(parentPath(key))].some((prefix) => removed.has(prefix))) this.properties.delete(key);
    }
    this.#writeChildren();
  }

  add(queues: readonly QueueUpdate[]): void {
    for (const { queue: path } of queues) {
      const fault = nameFault(nameOf(path)) ?? (nameOf(path).includes(",") ? "has a comma" : undefined);
      if (fault) refuse("add", path, `its name ${fault}`);
      if (!path.startsWith("root.")) refuse("add", path, "give its full path, from root");
      const siblings = this.#childrenOf(parentPath(path));
      if (siblings.has(nameOf(path))) refuse("add", path, "it exists already");
      siblings.add(nameOf(path));
      this.#changedParents.add(parentPath(path));
    }
    for (const { queue: path } of queues) {
      if (this.#firstMissing(path)) refuse("add", path, `its parent ${quote(parentPath(path))} does not exist`);
    }
    this.#writeChildren();
    for (const { queue, params } of queues) this.update(keyOf(queue, ""), params);
  }

  change({ queue: path, params }: QueueUpdate): void {
    if (path !== "root" && !path.startsWith("root.")) refuse("update", path, "give its full path, from root");
    const missing = this.#firstMissing(path);
    const creates = (row: { name: string }): boolean =>
      this.properties.get(keyOf(parentPath(missing!), row.name))?.trim().toLowerCase() === "true";
    // These need not be declared: a wildcard, a queue made on demand, and the implied `root.default`. A removed queue
    // that still drains may have its state set, and its settings deleted.
    const settable = !missing || nameOf(missing) === "*" || [QUEUE.flexible, QUEUE.legacy].some(creates) ||
      (path === "root.default" && this.#childrenOf("root").size === 0) ||
      params.every(([name, value]) => !value || name === QUEUE.state.name);
    if (!settable) refuse("update", path, "it was not found; add it first");
    this.update(keyOf(path, ""), params);
  }

  /** The highest queue on the way to `path` that is not declared. */
  #firstMissing(path: string): string | undefined {
    return [...pathAndAncestors(path)].findLast((at) =>
      at !== "root" && !this.#childrenOf(parentPath(at)).has(nameOf(at))
    );
  }

  #childrenOf(path: string): Set<string> {
    const children = this.#children.get(path) ?? new Set(list(this.properties.get(keyOf(path, "queues")) ?? ""));
    this.#children.set(path, children);
    return children;
  }

  #writeChildren(): void {
    for (const path of this.#changedParents) {
      const children = [...this.#childrenOf(path)].join(",");
      // Leaves and parents have different ordering policies, so one that changes its kind loses its own.
      const wasParent = this.properties.has(keyOf(path, "queues"));
      const isParent = children !== "";
      if (wasParent !== isParent) this.properties.delete(keyOf(path, "ordering-policy"));
      this.update("", [[keyOf(path, "queues"), children]]);
    }
    this.#changedParents.clear();
    this.#children.clear();
  }
}

/** The configuration after a `scheduler-conf` change. It still has to be compiled. Throws Refusal. */
export function applyMutation(source: ConfigSource, mutation: Mutation): ConfigSource {
  const { removeQueues = [], addQueues = [], updateQueues = [], globalUpdates = [] } = mutation;
  for (const path of [...removeQueues, ...[...addQueues, ...updateQueues].map(({ queue }) => queue)]) {
    if (path.length > LIMITS.propertyNameCharacters) refuse("change", path, "its path is too long");
  }
  const draft = new Draft(source.properties);
  const running = removeQueues.filter((path) => !draft.isStopped(path));
  const implied = !draft.properties.has(keyOf("root", "queues")) && source.fairAllocations === undefined;
  if (implied && removeQueues.length + addQueues.length > 0) {
    const capacity = draft.properties.get(keyOf("root.default", "capacity")) ?? "100";
    draft.update(keyOf("root", ""), [["queues", "default"], ["default.capacity", capacity]]);
  }
  draft.remove(removeQueues);
  draft.add(addQueues);
  // Global updates apply twice: first because one may declare a queue that is updated, and last so that they win.
  draft.update("", globalUpdates);
  for (const update of updateQueues) draft.change(update);
  draft.update("", globalUpdates);
  for (const path of running) {
    if (!draft.isStopped(path)) refuse("remove", path, "it is not yet stopped; set its state to STOPPED first");
  }
  return { ...source, properties: Object.fromEntries(draft.properties) };
}

/** The configuration with a new value for what a `Setting` names: a property, or an element of the allocation file. */
export function withSetting(source: ConfigSource, property: string, value: string): ConfigSource {
  if (!property.startsWith(fairPrefix())) return { ...source, properties: { ...source.properties, [property]: value } };
  return { ...source, fairAllocations: withFairSetting(source.fairAllocations ?? "<allocations/>", property, value) };
}
