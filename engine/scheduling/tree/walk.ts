import { fits, MEMORY, type ReadonlyVector } from "../../values/resources.ts";
import type { Ask, Node } from "../../state/entities/entities.ts";
import type { UserUsage } from "../../state/entities/queues.ts";
import { compareShares } from "../../values/calculator.ts";
import { impossibility, needOf, queueMaximum } from "../../limits/hard.ts";
import type { Proposal } from "../plugin.ts";
import type { Agenda } from "./pending_asks.ts";
import type { Branch, Entry, Lane } from "./entries.ts";
import { placeEntry } from "./placing.ts";

/** Finds the next proposal in an agenda: the first queue, then the first ask in it, that nothing blocks. */
export class Walk {
  /** For each queue that withheld room in the last walk that found nothing, the ask for which it did. */
  readonly blockers = new Map<Branch, Ask>();
  readonly #agenda: Agenda;
  /** What has been passed over for this walk only, and is put back at its end. */
  readonly #passedBranches: Branch[] = [];
  readonly #passedLanes: Lane[] = [];
  readonly #passedEntries: Entry[] = [];
  #only: Node | undefined = undefined;
  #lastLeaf: Branch | undefined = undefined;

  constructor(agenda: Agenda) {
    this.#agenda = agenda;
  }

  /** With `only`, it proposes nothing on any other node, except for a gang. */
  next(only: Node | undefined): Proposal | undefined {
    const agenda = this.#agenda;
    const passedBranches = this.#passedBranches;
    const passedLanes = this.#passedLanes;
    const passedEntries = this.#passedEntries;
    const { root, partition } = agenda;
    if (agenda.settled || !root.awake || !partition.tree.hasRoom) return undefined;
    this.#only = only;
    if (this.blockers.size > 0) this.blockers.clear();
    const proposal = this.#stayInLeaf() ?? this.#visitRoot();
    while (passedEntries.length > 0) agenda.wake(passedEntries.pop()!);
    while (passedLanes.length > 0) agenda.placeLane(passedLanes.pop()!);
    while (passedBranches.length > 0) {
      const branch = passedBranches.pop()!;
      branch.full = false;
      agenda.link(branch);
    }
    agenda.settled = proposal === undefined && only === undefined;
    return proposal;
  }

  #stayInLeaf(): Proposal | undefined {
    const agenda = this.#agenda;
    const leaf = this.#lastLeaf;
    this.#lastLeaf = undefined;
    if (leaf === undefined || this.#only !== undefined || agenda.borrowing) return undefined;
    if (!agenda.slack.allowsStayingIn(leaf) || !leaf.awake || this.#isFull(leaf)) return undefined;
    const { used, entitlement: { maximum } } = leaf.queueUsage;
    for (let type = 0; type < used.length; type++) leaf.room[type] = maximum[type] - used[type];
    return this.#visit(leaf);
  }

  #visitRoot(): Proposal | undefined {
    const { root, partition: { total } } = this.#agenda;
    for (let type = 0; type < total.length; type++) root.room[type] = total[type] - root.queueUsage.used[type];
    return this.#visit(root);
  }

  /** Every way out of a branch without a proposal leaves its top changed, so these loops end. */
  #visit(branch: Branch): Proposal | undefined {
    branch.withholding = false;
    if (branch.leaf) return this.#visitLeaf(branch);
    const agenda = this.#agenda;
    const { blocksInLine } = agenda.policy;
    for (let top; (top = branch.children.top()) !== undefined;) {
      const child = top.item;
      if (blocksInLine && !this.#leaveRoom(branch, child)) return undefined;
      if (!this.#isFull(child)) {
        const proposal = this.#visit(child);
        if (proposal !== undefined) return proposal;
        if (child.withholding) withhold(branch, child.withheld);
        if (!child.awake) continue;
        this.#passedBranches.push(child);
      }
      child.full = true;
      agenda.link(child);
    }
    return undefined;
  }

  /** Works out what the parent leaves to the child, in whole minimum allocations. False if that is nothing. */
  #leaveRoom(parent: Branch, child: Branch): boolean {
    const { state: { counted, config: { minimumAllocation } }, borrowing } = this.#agenda;
    const { used, entitlement: { maximum } } = child.queueUsage;
    let memoryLeft = 0;
    for (let type = 0; type < counted; type++) {
      let left = parent.room[type] - (parent.withholding ? parent.withheld[type] : 0);
      const step = minimumAllocation[type];
      if (step > 1 && left > 0) left -= (left + used[type]) % step;
      if (type === MEMORY) memoryLeft = left;
      child.room[type] = borrowing ? left : Math.min(left, maximum[type] - used[type]);
    }
    return memoryLeft > 0;
  }

  #isFull({ queueUsage }: Branch): boolean {
    if (!queueUsage.capped || this.#agenda.borrowing) return false;
    const { counted } = this.#agenda.state;
    const { used, entitlement: { maximum } } = queueUsage;
    if (!this.#agenda.policy.blocksInLine) return used[MEMORY] >= maximum[MEMORY];
    return compareShares(used, maximum, this.#agenda.state.clusterTotal, counted) >= 0;
  }

  #visitLeaf(branch: Branch): Proposal | undefined {
    const agenda = this.#agenda;
    const { state, policy, sleepers } = agenda;
    let behindGang: UserUsage[] | undefined;
    for (let top; (top = branch.lanes.top()) !== undefined;) {
      const lane = top.item;
      const entry = lane.head!;
      const { ask } = entry;
      if (!lane.possible && !(lane.possible = impossibility(state, ask, branch.queueUsage) === undefined)) {
        sleepers.untilReshaped(lane);
        continue;
      }
      if (behindGang?.includes(lane.userUsage)) {
        this.#passLane(lane);
        continue;
      }
      const limit = policy.limit(ask, lane.userUsage);
      if (limit !== undefined) {
        // The user's smaller jobs would otherwise keep the user at the limit, and the gang waiting, for ever.
        if (lane.gang > 0 && limit.code === "user-limit" && !limit.hopeless) {
          (behindGang ??= []).push(lane.userUsage);
          this.#passLane(lane);
        } else sleepers.untilLimitMoves(lane, limit.code === "user-limit" && limit.byFactor);
        continue;
      }
      if (policy.blocksInLine && lane.gang === 0) {
        if (!fits(lane.size, branch.room, state.counted)) return this.#blockInLine(branch, ask, branch.room);
      } else if (!agenda.borrowing) {
        const maximum = queueMaximum(state, branch.queueUsage, needOf(ask), true);
        if (maximum?.code === "queue-maximum") {
          if (lane.gang > 0) return this.#blockInLine(branch, ask, undefined);
          sleepers.untilUnderMaximum(lane, agenda.branchOf(maximum.queueUsage));
          continue;
        }
      }
      const outcome = placeEntry(agenda, entry, this.#only);
      if (outcome === "pass-lane") this.#passLane(lane);
      else if (outcome === "pass-entry") this.#passEntry(entry);
      else if (outcome !== "asleep") {
        this.#lastLeaf = branch;
        return outcome;
      }
    }
    return undefined;
  }

  #blockInLine(leaf: Branch, ask: Ask, withheld: ReadonlyVector | undefined): undefined {
    this.blockers.set(leaf, ask);
    if (withheld) withhold(leaf, withheld);
    return undefined;
  }

  #passLane(lane: Lane): void {
    lane.branch.lanes.remove(lane.place);
    this.#agenda.link(lane.branch);
    this.#passedLanes.push(lane);
  }

  #passEntry(entry: Entry): void {
    this.#agenda.lift(entry);
    this.#passedEntries.push(entry);
  }
}

function withhold(branch: Branch, amount: ReadonlyVector): void {
  for (let type = 0; type < amount.length; type++) {
    branch.withheld[type] = (branch.withholding ? branch.withheld[type] : 0) + Math.max(0, amount[type]);
  }
  branch.withholding = true;
}
