import { isGang } from "../holds/gangs.ts";
import { holderOf } from "../limits/holders.ts";
import { type Description, type LimitRequest, requestFor } from "../limits/limit.ts";
import { flip } from "../limits/tunables.ts";
import { sizeText } from "../limits/wording.ts";
import type { TreePlanner } from "../scheduling/tree/planner.ts";
import { formatApplicationId } from "../values/ids.ts";
import type { Ask, StateView } from "../view/mod.ts";
import type { Cause } from "./causes.ts";
import { noRoom } from "./placement_causes.ts";
import { titled } from "./wording.ts";

const HEAD_OF_LINE = "heddle.scheduler.head-of-line-blocking";

/** A node has room for the ask, so someone ahead in line may be keeping it. */
export function lineCause(request: LimitRequest, tree: TreePlanner): Cause | undefined {
  const { state, ask, leaf } = request;
  const lineHolders = tree.lineHolders(leaf.partition.label);
  const others = lineHolders.filter((other) => other !== ask && other.pending > 0);
  const ahead = others.find(({ app }) => app.queue === leaf.queue) ?? others[0] ??
    (tree.policy.blocksInLine ? otherHolder(request) : undefined) ?? limitedGang(request, tree);
  if (ahead) return { code: "behind", describe: () => describeBehind(state, ahead) };
  // The partition as a whole can be full while one node is not, if others were overfilled under an earlier calculator.
  return lineHolders.includes(ask) ? noRoom(request) : undefined;
}

function otherHolder({ state, ask, leaf }: LimitRequest): Ask | undefined {
  for (const hold of state.holds.values()) {
    if (hold.ask !== ask && hold.record.label === leaf.partition.label) return hold.ask;
  }
  return undefined;
}

/** A gang of the same user that is refused, and keeps the user's other asks waiting. */
function limitedGang({ state, ask, leaf, userUsage }: LimitRequest, { limits }: TreePlanner): Ask | undefined {
  const own = [...leaf.queue.apps].filter(({ queueUser }) => queueUser === userUsage.queueUser);
  return own.flatMap(({ allAsks }) => allAsks).find((other) =>
    other !== ask && isGang(other) && other.userUsage === userUsage &&
    limits.some((limit) => limit.check(requestFor(state, other, userUsage))?.line === "user")
  );
}

function describeBehind(state: StateView, ahead: Ask): Description {
  const { app } = ahead;
  const name = titled(formatApplicationId(state.clusterId, app.record.id), app.record.name);
  return {
    text: `The free space is kept for ${name}, which is ahead of it and needs ${sizeText(state, ahead.need)}.`,
    queue: app.queue.path,
    holders: [holderOf(state, app, app.used)],
    tunables: state.config.headOfLineBlocking && !isGang(ahead) ? [flip(HEAD_OF_LINE, "false")] : [],
    nodesHelp: true,
  };
}
