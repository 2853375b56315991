import { Refusal } from "../../values/errors.ts";
import { LIMITS } from "../model/limits.ts";
import { nearestQueue, requireLeaf, unknownQueue } from "../queues/lookup.ts";
import { asQueueName } from "../model/queue_names.ts";
import type { FairRule, Placement, PlacementRequest, QueueTree } from "../model/types.ts";

function underRoot(name: string): string {
  return name === "root" || name.startsWith("root.") ? name : `root.${name}`;
}

/** The path that a rule picks, or undefined if it leaves the application to the next rule. */
function applyRule(rule: FairRule, request: PlacementRequest, tree: QueueTree): string | undefined {
  const parent = rule.parent && applyRule(rule.parent, request, tree);
  if (rule.parent && (parent === undefined || tree.get(parent)?.config.leaf)) return undefined;
  const below = (name: string): string =>
    parent ? `${parent}.${asQueueName(name.trim())}` : underRoot(asQueueName(name.trim()));
  const declared = (path: string): boolean => tree.get(path)?.config.created === false;
  const usable = (path: string): string | undefined => rule.create || declared(path) ? path : undefined;
  switch (rule.name) {
    case "specified":
      return request.queue === undefined || request.queue === "default" ? undefined : usable(underRoot(request.queue));
    case "user":
      return usable(below(request.user));
    case "primaryGroup":
      return request.groups.length > 0 ? usable(below(request.groups[0])) : undefined;
    case "secondaryGroupExistingQueue":
      // Despite the name, Hadoop tries the primary group too.
      return request.groups.map(below).find(declared);
    case "default":
      return usable(underRoot(rule.queue ?? "default"));
    case "reject":
      return undefined;
  }
}

/** Places by the first rule of the Fair scheduler's policy that picks a queue. */
export function placeByPolicy(rules: readonly FairRule[], request: PlacementRequest, tree: QueueTree): Placement {
  for (const rule of rules) {
    const picked = applyRule(rule, request, tree);
    if (picked === undefined) continue;
    const { path, create, nearest } = nearestQueue(tree, picked);
    if (create.length === 0) requireLeaf(nearest);
    else if (nearest.config.leaf) throw unknownQueue(path, `${nearest.config.path} is a leaf queue`);
    else if (nearest.children.length >= LIMITS.queues) {
      throw new Refusal(
        "limit-exceeded",
        `Cannot create a queue under ${nearest.config.path}: it has ${LIMITS.queues}`,
      );
    }
    return { path, create };
  }
  throw unknownQueue(request.queue ?? "default", "the queuePlacementPolicy rejects the application");
}
