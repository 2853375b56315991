import { placeByMappings } from "./capacity/placement.ts";
import { placeByPolicy } from "./fair/placement.ts";
import type { ClusterConfig, Placement, PlacementRequest, QueueTree } from "./model/types.ts";

/** The leaf that an application goes to, under any scheduler. Throws Refusal. States and ACLs are the caller's to check. */
export function placeApplication(config: ClusterConfig, request: PlacementRequest, tree: QueueTree): Placement {
  const { placement } = config;
  const asked = request.queue === "" ? { ...request, queue: undefined } : request;
  switch (placement.kind) {
    case "capacity":
      return placeByMappings(config, placement, asked, tree);
    case "fair":
      return placeByPolicy(placement.rules, asked, tree);
    case "fifo":
      return { path: "root.default", create: [] };
  }
}
