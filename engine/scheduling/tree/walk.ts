import type { EngineProposal } from "../../holds/proposals.ts";
import { isTimeless } from "../../holds/holds.ts";
import { type EngineLimit, requestFor } from "../../limits/limit.ts";
import { firstBlock } from "../../limits/list.ts";
import { compareShares } from "../../values/calculator.ts";
import { emptyList } from "../../values/lists.ts";
import { fits, MEMORY, type ReadonlyVector } from "../../values/resources.ts";
import type { Ask, Node } from "../../view/mod.ts";
import type { Booker } from "./booker.ts";
import type { AskEntry, AskGroup, QueueEntry } from "./entries.ts";
import type { LimitWaits } from "./limit_waits.ts";
import type { PendingAsks } from "./pending_asks.ts";
import type { Placer } from "./placer.ts";
import { runLength } from "./runs.ts";
import type { SpareCapacity } from "./spare_capacity.ts";

export interface WalkParts {
  readonly pending: PendingAsks;
  readonly limits: readonly EngineLimit[];
  readonly limitWaits: LimitWaits;
  readonly placer: Placer;
  readonly booker: Booker | undefined;
  readonly spare: SpareCapacity;
}

/** Finds the next proposal in one partition: the first queue, then the first ask in it, that nothing blocks. */
export class Walk {
  /** For each leaf whose line was held up in the last walk, the ask that held it up. */
  readonly lineHolders = new Map<QueueEntry, Ask>();
  readonly #parts: WalkParts;
  readonly #pending: PendingAsks;
  /** What has been skipped for this walk only, and is put back at its end. */
  readonly #skippedQueues = emptyList<QueueEntry>();
  readonly #skippedGroups = emptyList<AskGroup>();
  readonly #skippedAsks = emptyList<AskEntry>();
  #only: Node | undefined = undefined;
  #lastLeaf: QueueEntry | undefined = undefined;

  constructor(parts: WalkParts) {
    this.#parts = parts;
    this.#pending = parts.pending;
  }

  /** With `only`, it proposes nothing on any other node, except for a gang. A run has up to `most` containers. */
  next(only: Node | undefined, most = 1): EngineProposal | undefined {
    const pending = this.#pending;
    if (pending.settled || !pending.root.ready) return undefined;
    this.#only = only;
    if (this.lineHolders.size > 0) this.lineHolders.clear();
    const proposal = this.#stayInLeaf(most) ?? this.#visitRoot();
    this.#putBackSkipped();
    pending.settled = proposal === undefined && only === undefined;
    return proposal;
  }

  #putBackSkipped(): void {
    const pending = this.#pending;
    while (this.#skippedAsks.length > 0) pending.restoreAsk(this.#skippedAsks.pop()!);
    while (this.#skippedGroups.length > 0) pending.restoreGroup(this.#skippedGroups.pop()!);
    while (this.#skippedQueues.length > 0) pending.setExcluded(this.#skippedQueues.pop()!, false);
  }

  #stayInLeaf(most: number): EngineProposal | undefined {
    const leaf = this.#lastLeaf;
    this.#lastLeaf = undefined;
    if (leaf === undefined || this.#only !== undefined || this.#pending.borrowing) return undefined;
    if (!this.#parts.spare.allowsStayingIn(leaf) || !leaf.ready || this.#isFull(leaf)) return undefined;
    const { used, entitlement: { maximum } } = leaf.queueUsage;
    for (let type = 0; type < used.length; type++) leaf.room[type] = maximum[type] - used[type];
    const proposal = this.#visit(leaf);
    if (proposal?.type !== "allocate" || most === 1) return proposal;
    const count = runLength(this.#pending.state, this.#parts.limits, proposal.ask, most);
    return count > 1 ? { type: "run", ask: proposal.ask, count } : proposal;
  }

  #visitRoot(): EngineProposal | undefined {
    const { root, partition: { total } } = this.#pending;
    this.#pending.rankChangedLeaves();
    for (let type = 0; type < total.length; type++) root.room[type] = total[type] - root.queueUsage.used[type];
    return this.#visit(root);
  }

  /** Whatever yields no proposal leaves the top of its heap, so these loops end. */
  #visit(queue: QueueEntry): EngineProposal | undefined {
    queue.withholding = false;
    if (queue.leaf) return this.#visitLeaf(queue);
    const pending = this.#pending;
    pending.rankChildren(queue);
    for (let child = queue.children.top(); child !== undefined; child = queue.children.top()) {
      if (pending.policy.blocksInLine && !this.#leaveRoom(queue, child)) return undefined;
      if (this.#isFull(child)) {
        this.#parts.limitWaits.addFull(child);
        continue;
      }
      const proposal = this.#visit(child);
      if (proposal !== undefined) return proposal;
      if (child.withholding) withhold(queue, child.withheld);
      if (child.ready) this.#skipQueue(child);
    }
    return undefined;
  }

  /** Works out what the parent leaves to the child, in whole minimum allocations. False if that is nothing. */
  #leaveRoom(parent: QueueEntry, child: QueueEntry): boolean {
    const { state: { counted, config: { minimumAllocation } }, borrowing } = this.#pending;
    const { used, capped } = child.queueUsage;
    const maximum = capped && !borrowing ? child.queueUsage.entitlement.maximum : undefined;
    let memoryLeft = 0;
    for (let type = 0; type < counted; type++) {
      let left = parent.room[type] - (parent.withholding ? parent.withheld[type] : 0);
      const step = minimumAllocation[type];
      if (step > 1 && left > 0) left -= (left + used[type]) % step;
      if (type === MEMORY) memoryLeft = left;
      child.room[type] = maximum === undefined ? left : Math.min(left, maximum[type] - used[type]);
    }
    return memoryLeft > 0;
  }

  #isFull({ queueUsage }: QueueEntry): boolean {
    const { state, policy, borrowing } = this.#pending;
    if (borrowing || !queueUsage.capped) return false;
    const { used, entitlement: { maximum } } = queueUsage;
    if (!policy.blocksInLine) return used[MEMORY] >= maximum[MEMORY];
    return compareShares(used, maximum, state.clusterTotal, state.counted) >= 0;
  }

  #visitLeaf(leaf: QueueEntry): EngineProposal | undefined {
    this.#pending.rankApplications(leaf);
    for (let group = leaf.groups.top(); group !== undefined; group = leaf.groups.top()) {
      const entry = group.head!;
      const verdict = this.#checkLimits(group, entry);
      if (verdict === "holds-line") return this.#holdLine(leaf, entry.ask);
      const outcome = verdict ?? this.#parts.placer.place(entry, this.#only);
      if (typeof outcome === "object") {
        this.#lastLeaf = leaf;
        this.#pending.proposed = entry;
        return outcome;
      }
      if (outcome === "skip-group") this.#skipGroup(group);
      if (outcome === "skip-ask") this.#skipAsk(entry);
    }
    return undefined;
  }

  /** Undefined if the ask may look for a node. */
  #checkLimits(group: AskGroup, entry: AskEntry): EngineProposal | "waits" | "holds-line" | undefined {
    const { state, policy, partition } = this.#pending;
    const { userUsage, size, queue: leaf } = group;
    const blocksInLine = policy.blocksInLine && group.gangSize === 0 && isTimeless(partition);
    const request = requestFor(state, entry.ask, userUsage);
    const block = firstBlock(this.#parts.limits, request, group.possibleAt === state.capacityVersion);
    if (!block?.limit.standing) group.possibleAt = state.capacityVersion;
    if (block === undefined) return blocksInLine && !fits(size, leaf.room, state.counted) ? "holds-line" : undefined;
    if (block.refused.line === "queue" && blocksInLine) return "holds-line";
    const proposal = this.#parts.booker?.whenRefused(entry.ask, block.refused);
    if (proposal) return proposal;
    this.#parts.limitWaits.add(entry, request, block);
    return "waits";
  }

  /** Nothing behind the ask in its leaf is tried, and the leaf's room is kept from the leaves behind. */
  #holdLine(leaf: QueueEntry, ask: Ask): undefined {
    this.lineHolders.set(leaf, ask);
    withhold(leaf, leaf.room);
    return undefined;
  }

  #skipQueue(queue: QueueEntry): void {
    this.#pending.setExcluded(queue, true);
    this.#skippedQueues.push(queue);
  }

  #skipGroup(group: AskGroup): void {
    this.#pending.suspendGroup(group);
    this.#skippedGroups.push(group);
  }

  #skipAsk(entry: AskEntry): void {
    this.#pending.suspendAsk(entry);
    this.#skippedAsks.push(entry);
  }
}

function withhold(queue: QueueEntry, amount: ReadonlyVector): void {
  for (let type = 0; type < amount.length; type++) {
    queue.withheld[type] = (queue.withholding ? queue.withheld[type] : 0) + Math.max(0, amount[type]);
  }
  queue.withholding = true;
}
