/** Turns an ask's claim into a proposal: the places that it will start in, and the victims that it takes. */
import { countInto } from "../values/lists.ts";
import { dominantShare } from "../values/resources.ts";
import { impossibility } from "../limits/hard.ts";
import type { Proposal } from "../scheduling/plugin.ts";
import type { Policy } from "../scheduling/tree/policy.ts";
import type { Ask, Container, Node } from "../state/entities/entities.ts";
import type { Partition } from "../state/entities/partition.ts";
import { exceededLimit, isUnder } from "./exceeded_limits.ts";
import type { Round, VictimPolicy } from "./round.ts";
import { isReservation } from "./ledger.ts";
import { NodeSelector } from "./node_selector.ts";
import { inBatches, VictimSelector } from "./victim_selector.ts";

interface Plan {
  readonly nodes: Node[];
  readonly victims: Container[];
}

export class Preemptor {
  readonly #round: Round;
  readonly #policy: Policy;
  readonly #partition: Partition;
  readonly #victimPolicy: VictimPolicy;
  readonly #victimSelector: VictimSelector;
  /** The donors' containers, and their nodes; neither is listed until an ask has a claim. */
  #batches: Container[][] | undefined;
  #nodeSelector: NodeSelector | undefined;

  constructor(round: Round, policy: Policy, partition: Partition, victimPolicy: VictimPolicy) {
    this.#round = round;
    this.#policy = policy;
    this.#partition = partition;
    this.#victimPolicy = victimPolicy;
    this.#victimSelector = new VictimSelector(round, partition, victimPolicy);
  }

  /** Proposes room for the ask's next container, or its gang. Returns the victims if that was accepted. */
  *preemptFor(ask: Ask): Generator<Proposal, readonly Container[] | undefined> {
    const { state, ledger } = this.#round;
    if (this.#round.over || !this.#hasCandidate(ask) || !this.#mayStart(ask)) return undefined;
    const plan = this.#plan(ask);
    if (plan === undefined) return undefined;
    const { nodes, victims } = plan;
    const unprovided = ledger.unprovided(ask);
    const holders = new Set([
      ask,
      ...nodes.flatMap(({ holds }) => holds.filter(isReservation).map((hold) => hold.ask)),
    ]);
    if (ask.record.gang && this.#partition.gangHolder) holders.add(this.#partition.gangHolder);
    const reserving = [...holders].filter((holder) => ledger.hasReservation(holder));
    for (const { holds } of reserving) for (const hold of holds) ledger.countHold(hold, -1);
    yield {
      type: "preempt",
      ask: ask.record.id,
      nodes: nodes.map(({ record }) => record.id),
      containers: victims.map(({ record }) => record.id),
      waitMs: state.config.preemption.waitBeforeKillMs,
    };
    for (const { holds } of reserving) for (const hold of holds) ledger.countHold(hold, 1);
    if (ledger.unprovided(ask) === unprovided) return void this.#undo(plan);
    ledger.notePromise(ask, nodes.length);
    this.#round.foundAny = true;
    return victims;
  }

  /** Cheap next to searching the nodes. The batch that yields goes first, since it is likely to yield again. */
  #hasCandidate(ask: Ask): boolean {
    const batches = this.#batches ??= this.#listBatches();
    const index = batches.findIndex((batch) => {
      while (batch.length > 1 && batch.at(-1)!.record.preemption) batch.pop();
      return this.#victimSelector.yieldsAny(batch, ask);
    });
    if (index > 0) [batches[0], batches[index]] = [batches[index], batches[0]];
    return index >= 0;
  }

  #listBatches(): Container[][] {
    const partition = this.#partition;
    return Array.from(this.#victimPolicy.applications()).flatMap(({ containers }) =>
      inBatches(containers.filter(({ node }) => node.partition === partition && node.usable))
    );
  }

  #mayStart(ask: Ask): boolean {
    const { state, ledger } = this.#round;
    const userUsage = ask.userUsage!;
    if (ask.mayHoldFromMs > state.nowMs || impossibility(state, ask, userUsage.queueUsage)) return false;
    const rival = ask.record.gang ? this.#partition.gangHolder : undefined;
    if (
      rival && rival !== ask &&
      !rival.holds.every((hold) => isReservation(hold) && this.#victimPolicy.outranks(ask, hold))
    ) {
      return false;
    }
    // A user limit is a ceiling, which the user's own victims may bring the ask under.
    const reason = ledger.hasReservation(ask) ? undefined : this.#policy.limit(ask, userUsage);
    return reason === undefined || reason.code === "user-limit";
  }

  /** On success the ledger has the victims. */
  #plan(ask: Ask): Plan | undefined {
    const round = this.#round;
    const { state, ledger } = round;
    const leavingShare = (): number => dominantShare(ledger.preemptedInAll, state.clusterTotal, state.counted);
    const before = leavingShare();
    const plan: Plan = { nodes: [], victims: [] };
    const found = this.#findPlaces(ask, plan) && this.#makeHeadroom(ask, plan);
    // One ask may always be served, or one larger than the allowance never would be.
    if (found && (before === 0 || leavingShare() <= Math.max(before, round.allowance))) return plan;
    if (found) round.effort = -Infinity;
    return void this.#undo(plan);
  }

  #findPlaces(ask: Ask, plan: Plan): boolean {
    const { state, ledger } = this.#round;
    const nodeSelector = this.#nodeSelector ??= this.#makeNodeSelector();
    const count = ask.record.gang ? ask.demand : 1;
    // A constraint must see the containers that the ask has been promised.
    const tagged = ask.constraint !== undefined && ask.record.tags !== undefined;
    const tag = (node: Node, delta: number): void => state.tags.add(ask, node, node.record.rack, delta);
    const promised = tagged ? ask.holds.filter((hold) => !isReservation(hold)) : [];
    for (const { node, record } of promised) tag(node, record.count);
    while (plan.nodes.length < count) {
      const choice = nodeSelector.find(ask, exceededLimit(state, ledger, ask, plan.nodes.length + 1));
      if (choice === undefined) break;
      this.#take(plan, choice.victims);
      plan.nodes.push(choice.node);
      countInto(nodeSelector.planned, choice.node, 1);
      if (tagged) tag(choice.node, 1);
    }
    nodeSelector.planned.clear();
    for (const { node, record } of promised) tag(node, -record.count);
    if (tagged) { for (const node of plan.nodes) tag(node, -1); }
    return plan.nodes.length === count;
  }

  /** Takes more victims, on any node, until the ask is within its user limit and every maximum. */
  #makeHeadroom(ask: Ask, plan: Plan): boolean {
    const { state, ledger } = this.#round;
    for (let exceeded; (exceeded = exceededLimit(state, ledger, ask, plan.nodes.length));) {
      const { owner, excess } = exceeded;
      const counts = (container: Container): boolean => isUnder(container, owner);
      const victims = this.#victimSelector.cover(
        this.#batches!.filter(([first]) => counts(first)),
        excess,
        counts,
        ask,
      );
      if (victims === undefined || victims.length === 0) return false;
      this.#take(plan, victims);
    }
    return true;
  }

  #makeNodeSelector(): NodeSelector {
    const round = this.#round;
    const partition = this.#partition;
    const nodes = new Set<Node>();
    const ranked = this.#batches!.map((batch) => ({ batch, rank: this.#victimPolicy.rank(batch[0]) }));
    for (const { batch } of ranked.sort((a, b) => a.rank - b.rank)) {
      for (let index = batch.length - 1; index >= 0; index--) nodes.add(batch[index].node);
    }
    for (const node of partition.tree.nodes()) if (round.ledger.clears(node)) nodes.add(node);
    return new NodeSelector(round, partition, this.#victimPolicy, this.#victimSelector, [...nodes]);
  }

  #take(plan: Plan, victims: readonly Container[]): void {
    for (const victim of victims) {
      this.#round.ledger.take(victim);
      plan.victims.push(victim);
      this.#nodeSelector!.reprice(victim.node);
    }
  }

  #undo({ nodes, victims }: Plan): void {
    for (const victim of victims) this.#round.ledger.spare(victim);
    for (const node of nodes) this.#nodeSelector!.reprice(node);
  }
}
