import { Refusal } from "../../values/errors.ts";
import { LIMITS } from "../model/limits.ts";
import { nameFault, parentPath } from "../model/queue_names.ts";
import type { LiveQueue, Placement, QueueConfig, QueueTree } from "../model/types.ts";
import { quote } from "../model/values.ts";

export function unknownQueue(name: string, cause: string): Refusal {
  return new Refusal("unknown-queue", `Cannot submit to queue ${quote(name)}: ${cause}`);
}

const QUEUES_NAMED = 10;

/** Such as `the queues are a, b.x and 3 more`: the leaves, for someone who has named one that is not there. */
export function knownQueuesText(tree: QueueTree): string {
  const leaves = ({ config, children }: LiveQueue): string[] =>
    config.shadow ? [] : config.leaf ? [config.path.replace(/^root\./, "")] : children.flatMap(leaves);
  const paths = leaves(tree.get("root")!);
  if (paths.length < 2) return paths.length === 0 ? "there is none" : `the only queue is ${paths[0]}`;
  const named = paths.slice(0, QUEUES_NAMED);
  const last = paths.length > QUEUES_NAMED ? `${paths.length - QUEUES_NAMED} more` : named.pop();
  return `the queues are ${named.join(", ")} and ${last}`;
}

/** The declared queues alone, as a tree to place in. */
export function declaredTree(root: QueueConfig): QueueTree & { readonly root: LiveQueue } {
  const byPath = new Map<string, LiveQueue>();
  const byName = new Map<string, LiveQueue[]>();
  const add = (config: QueueConfig, parent: LiveQueue | undefined): LiveQueue => {
    const children: LiveQueue[] = [];
    const queue = { config, parent, children };
    byPath.set(config.path, queue);
    if (!byName.get(config.name)?.push(queue)) byName.set(config.name, [queue]);
    for (const child of config.children) children.push(add(child, queue));
    return queue;
  };
  return {
    root: add(root, undefined),
    get: (path: string): LiveQueue | undefined => byPath.get(path),
    named: (name: string): readonly LiveQueue[] => byName.get(name) ?? [],
  };
}

/** The full path for a name that may start at any queue with a unique name. Its end need not exist. */
export function fullPath(tree: QueueTree, name: string): string {
  if (name === "root" || name.startsWith("root.")) return name;
  const [first] = name.split(".", 1);
  const candidates = tree.named(first).filter(({ config }) => !config.shadow).map(({ config }) => config.path);
  if (candidates.length === 0) throw unknownQueue(name, "unknown queue");
  if (candidates.length === 1) return candidates[0] + name.slice(first.length);
  const some = candidates.sort().slice(0, 10).join(" or ");
  throw unknownQueue(name, `the name is ambiguous; give the full path, ${some}`);
}

/** The nearest queue at or above `path` that exists, and the paths below it that do not. */
export function nearestQueue(tree: QueueTree, path: string): Placement & { readonly nearest: LiveQueue } {
  const itself = tree.get(path);
  if (itself && !itself.config.shadow) return { path, create: [], nearest: itself };
  const parts = path.split(".", LIMITS.queueDepth + 1);
  if (parts.length > LIMITS.queueDepth) {
    throw unknownQueue(path, `queues may be nested ${LIMITS.queueDepth} deep at most`);
  }
  const create: string[] = [];
  for (let at = path; at !== ""; at = parentPath(at)) {
    const nearest = tree.get(at);
    if (nearest?.config.shadow) break;
    if (nearest) return { path, create, nearest };
    const name = parts.pop() ?? "";
    const fault = nameFault(name);
    if (fault) throw unknownQueue(path, `the name ${quote(name)} ${fault}`);
    create.unshift(at);
  }
  throw unknownQueue(path, "unknown queue");
}

export function requireLeaf({ config, children }: LiveQueue): void {
  if (config.leaf) return;
  const example = children.find((child) => !child.config.shadow)?.config.path;
  throw unknownQueue(config.path, `it is not a leaf queue${example ? `; name one below it, such as ${example}` : ""}`);
}
