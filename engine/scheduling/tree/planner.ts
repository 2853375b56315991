import type { Ask, Node } from "../../state/entities/entities.ts";
import type { State } from "../../state/state.ts";
import { Agenda } from "./pending_asks.ts";
import { Walk } from "./walk.ts";
import { mayBorrow } from "../../placement/rules.ts";
import type { Planner, Proposal } from "../plugin.ts";
import type { Policy } from "./policy.ts";

interface Turn {
  readonly agenda: Agenda;
  readonly walk: Walk;
}

/** The planner of the built-in schedulers: partitions in turn, then queue, application, ask and node. */
export class TreePlanner implements Planner {
  readonly policy: Policy;
  readonly #state: State;
  #own: Turn[] = [];
  #borrowed: Turn[] = [];
  #agendas: Agenda[] = [];
  #byLabel = new Map<string, Turn>();
  #cursor = 0;

  constructor(state: State, policy: Policy) {
    this.#state = state;
    this.policy = policy;
    state.changed.reshaped = true;
  }

  next(nodeId?: string): Proposal | undefined {
    const only = nodeId === undefined ? undefined : this.#state.nodes.get(nodeId);
    return this.#nextOf(this.#own, only) ?? this.#nextOf(this.#borrowed, only);
  }

  /** Only a stale proposal should be dropped; the ask rests until space or its own state changes. */
  dropped({ ask: id }: Proposal): void {
    const ask = this.#state.asks.get(id);
    if (!ask) return;
    for (const agenda of this.#agendas) {
      const entry = agenda.entryOf(ask);
      if (entry && !entry.wakers) agenda.sleepers.untilEligibleRoom(entry, Infinity);
    }
  }

  admits(application: number): boolean {
    return this.policy.admissionLimit(this.#state.applications.get(application)!) === undefined;
  }

  preempt(): Iterable<Proposal> {
    return this.policy.preempt?.() ?? [];
  }

  wakeAtMs(): number {
    return this.#agendas.reduce((at, { sleepers }) => Math.min(at, sleepers.nextAlarmMs), Infinity);
  }

  /** The asks that blocked their queue's line in the last walk of a partition. */
  blockers(label: string): Ask[] {
    return [...this.#byLabel.get(label)?.walk.blockers.values() ?? []];
  }

  /** Brings the orderings up to date with the state's dirt. */
  takeIn(): void {
    const { changed } = this.#state;
    if (this.policy.takeIn?.() || changed.reshaped) return this.#rebuild();
    // Indexed loops, since this runs for every grant and iterators there were a tenth of all garbage.
    const { asks, apps } = changed;
    for (let index = 0; index < asks.length; index++) this.#updateAsk(asks[index]);
    for (let index = 0; index < apps.length; index++) {
      for (let { claim } = apps[index]; claim !== undefined; claim = claim.next) claim.lane.agenda.updateClaim(claim);
    }
    for (let index = 0; index < this.#agendas.length; index++) this.#update(this.#agendas[index]);
  }

  ringAlarms(): void {
    for (const { sleepers } of this.#agendas) sleepers.ringAlarms(this.#state.nowMs);
  }

  #update(agenda: Agenda): void {
    const { changed: { userUsages, nodes }, tags } = this.#state;
    agenda.settled = false;
    for (let index = 0; index < userUsages.length; index++) agenda.updateMember(userUsages[index]);
    for (let index = 0; index < nodes.length; index++) {
      if (nodes[index].partition === agenda.partition) agenda.sleepers.wakeForNode(nodes[index]);
    }
    if (tags.changed.size > 0) { for (const key of tags.changed) agenda.sleepers.wakeFor(key); }
  }

  #updateAsk(ask: Ask): void {
    const { label } = ask.record;
    (this.#byLabel.get(label) ?? this.#open(label)).agenda.updateAsk(ask);
    if (this.#borrowed.length === 0) return;
    for (const { agenda } of this.#borrowed) {
      if (mayBorrow(this.#state, ask, agenda.partition.label)) agenda.updateAsk(ask);
    }
  }

  #rebuild(): void {
    const state = this.#state;
    this.#own = [];
    this.#agendas = [];
    this.#byLabel = new Map();
    const shared = [...state.labels.values()].filter(({ exclusive }) => !exclusive);
    this.#borrowed = shared.map(({ name }) => this.#turn(name, true));
    for (const app of state.applications.values()) {
      app.claim = undefined;
      for (const ask of app.allAsks) {
        ask.entry = undefined;
        if (ask.demand > 0) this.#updateAsk(ask);
      }
    }
  }

  #open(label: string): Turn {
    const turn = this.#turn(label, false);
    this.#own.push(turn);
    this.#byLabel.set(label, turn);
    return turn;
  }

  #turn(label: string, borrowing: boolean): Turn {
    const partition = this.#state.partition(label);
    this.#state.refreshEntitlements();
    const agenda = new Agenda(this.#state, this.policy, partition, borrowing);
    this.#agendas.push(agenda);
    return { agenda, walk: new Walk(agenda) };
  }

  #nextOf(turns: readonly Turn[], only: Node | undefined): Proposal | undefined {
    for (let tried = 0; tried < turns.length; tried++) {
      const { agenda, walk } = turns[(this.#cursor + tried) % turns.length];
      if (only !== undefined && only.partition !== agenda.partition) continue;
      const proposal = walk.next(only);
      if (proposal === undefined) continue;
      this.#cursor = (this.#cursor + tried + 1) % turns.length;
      return proposal;
    }
    return undefined;
  }
}
