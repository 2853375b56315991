/** Turns an ask's claim into a proposal: the places that it will start in, and the victims that it takes. */
import { countInto } from "../values/lists.ts";
import { dominantShare } from "../values/resources.ts";
import { impossibility } from "../scheduling/limits.ts";
import type { Proposal } from "../scheduling/plugin.ts";
import type { Policy } from "../scheduling/policy.ts";
import type { Ask, Container, Node } from "../state/entities.ts";
import type { Partition } from "../state/partition.ts";
import { brokenCeiling, isUnder } from "./ceilings.ts";
import type { Donors, Round } from "./donors.ts";
import { isHopeful } from "./ledger.ts";
import { Sites } from "./sites.ts";
import { inBatches, VictimChoice } from "./victim_choice.ts";

interface Plan {
  readonly nodes: Node[];
  readonly victims: Container[];
}

export class Clearing {
  readonly #round: Round;
  readonly #policy: Policy;
  readonly #partition: Partition;
  readonly #donors: Donors;
  readonly #choice: VictimChoice;
  /** The donors' containers, and their nodes; neither is listed until an ask has a claim. */
  #batches: Container[][] | undefined;
  #sites: Sites | undefined;

  constructor(round: Round, policy: Policy, partition: Partition, donors: Donors) {
    this.#round = round;
    this.#policy = policy;
    this.#partition = partition;
    this.#donors = donors;
    this.#choice = new VictimChoice(round, partition, donors);
  }

  /** Proposes room for the ask's next container, or its gang. Returns the victims if that was accepted. */
  *clearFor(ask: Ask): Generator<Proposal, readonly Container[] | undefined> {
    const { state, ledger } = this.#round;
    if (this.#round.over || !this.#hasDonor(ask) || !this.#mayStart(ask)) return undefined;
    const plan = this.#plan(ask);
    if (plan === undefined) return undefined;
    const { nodes, victims } = plan;
    const unprovided = ledger.unprovided(ask);
    const holders = new Set([ask, ...nodes.flatMap(({ holds }) => holds.filter(isHopeful).map((hold) => hold.ask))]);
    if (ask.record.gang && this.#partition.gangHolder) holders.add(this.#partition.gangHolder);
    const hoping = [...holders].filter((holder) => ledger.isHoping(holder));
    for (const { holds } of hoping) for (const hold of holds) ledger.countHold(hold, -1);
    yield {
      type: "preempt",
      ask: ask.record.id,
      nodes: nodes.map(({ record }) => record.id),
      containers: victims.map(({ record }) => record.id),
      waitMs: state.config.preemption.waitBeforeKillMs,
    };
    for (const { holds } of hoping) for (const hold of holds) ledger.countHold(hold, 1);
    if (ledger.unprovided(ask) === unprovided) return void this.#undo(plan);
    ledger.notePromise(ask, nodes.length);
    this.#round.fruitful = true;
    return victims;
  }

  /** Cheap next to searching the nodes. The batch that yields goes first, since it is likely to yield again. */
  #hasDonor(ask: Ask): boolean {
    const batches = this.#batches ??= this.#listBatches();
    const index = batches.findIndex((batch) => {
      while (batch.length > 1 && batch.at(-1)!.record.preemption) batch.pop();
      return this.#choice.yieldsAny(batch, ask);
    });
    if (index > 0) [batches[0], batches[index]] = [batches[index], batches[0]];
    return index >= 0;
  }

  #listBatches(): Container[][] {
    const partition = this.#partition;
    return Array.from(this.#donors.applications()).flatMap(({ containers }) =>
      inBatches(containers.filter(({ node }) => node.partition === partition && node.usable))
    );
  }

  #mayStart(ask: Ask): boolean {
    const { state, ledger } = this.#round;
    const member = ask.member!;
    if (ask.mayHoldFromMs > state.nowMs || impossibility(state, ask, member.share)) return false;
    const rival = ask.record.gang ? this.#partition.gangHolder : undefined;
    if (rival && rival !== ask && !rival.holds.every((hold) => isHopeful(hold) && this.#donors.outranks(ask, hold))) {
      return false;
    }
    // A user limit is a ceiling, which the user's own victims may bring the ask under.
    const reason = ledger.isHoping(ask) ? undefined : this.#policy.limit(ask, member);
    return reason === undefined || reason.code === "user-limit";
  }

  /** On success the ledger has the victims. */
  #plan(ask: Ask): Plan | undefined {
    const round = this.#round;
    const { state, ledger } = round;
    const share = (): number => dominantShare(ledger.preemptedInAll, state.clusterTotal, state.counted);
    const before = share();
    const plan: Plan = { nodes: [], victims: [] };
    const found = this.#findPlaces(ask, plan) && this.#makeHeadroom(ask, plan);
    // One ask may always be served, or one larger than the allowance never would be.
    if (found && (before === 0 || share() <= Math.max(before, round.allowance))) return plan;
    if (found) round.effort = -Infinity;
    return void this.#undo(plan);
  }

  #findPlaces(ask: Ask, plan: Plan): boolean {
    const { state, ledger } = this.#round;
    const sites = this.#sites ??= this.#listSites();
    const count = ask.record.gang ? ask.demand : 1;
    // A constraint must see the containers that the ask has been promised.
    const tagged = ask.constraint !== undefined && ask.record.tags !== undefined;
    const tag = (node: Node, delta: number): void => state.tags.add(ask, node, node.record.rack, delta);
    const promised = tagged ? ask.holds.filter((hold) => !isHopeful(hold)) : [];
    for (const { node, record } of promised) tag(node, record.count);
    while (plan.nodes.length < count) {
      const site = sites.find(ask, brokenCeiling(state, ledger, ask, plan.nodes.length + 1));
      if (site === undefined) break;
      this.#take(plan, site.victims);
      plan.nodes.push(site.node);
      countInto(sites.planned, site.node, 1);
      if (tagged) tag(site.node, 1);
    }
    sites.planned.clear();
    for (const { node, record } of promised) tag(node, -record.count);
    if (tagged) { for (const node of plan.nodes) tag(node, -1); }
    return plan.nodes.length === count;
  }

  /** Takes more victims, on any node, until the ask is within its user limit and every maximum. */
  #makeHeadroom(ask: Ask, plan: Plan): boolean {
    const { state, ledger } = this.#round;
    for (let ceiling; (ceiling = brokenCeiling(state, ledger, ask, plan.nodes.length));) {
      const { owner, excess } = ceiling;
      const counts = (container: Container): boolean => isUnder(container, owner);
      const victims = this.#choice.cover(this.#batches!.filter(([first]) => counts(first)), excess, counts, ask);
      if (victims === undefined || victims.length === 0) return false;
      this.#take(plan, victims);
    }
    return true;
  }

  #listSites(): Sites {
    const round = this.#round;
    const partition = this.#partition;
    const nodes = new Set<Node>();
    const ranked = this.#batches!.map((batch) => ({ batch, rank: this.#donors.rank(batch[0]) }));
    for (const { batch } of ranked.sort((a, b) => a.rank - b.rank)) {
      for (let index = batch.length - 1; index >= 0; index--) nodes.add(batch[index].node);
    }
    for (const node of partition.tree.nodes()) if (round.ledger.clears(node)) nodes.add(node);
    return new Sites(round, partition, this.#donors, this.#choice, [...nodes]);
  }

  #take(plan: Plan, victims: readonly Container[]): void {
    for (const victim of victims) {
      this.#round.ledger.take(victim);
      plan.victims.push(victim);
      this.#sites!.reprice(victim.node);
    }
  }

  #undo({ nodes, victims }: Plan): void {
    for (const victim of victims) this.#round.ledger.spare(victim);
    for (const node of nodes) this.#sites!.reprice(node);
  }
}
