import type { Ask, Node } from "../state/entities.ts";
import type { State } from "../state/state.ts";
import { Agenda } from "./agenda/agenda.ts";
import { Walk } from "./agenda/walk.ts";
import { mayBorrow } from "./placement/eligibility.ts";
import type { Planner, Proposal } from "./plugin.ts";
import type { Policy } from "./policy.ts";

interface Turn {
  readonly agenda: Agenda;
  readonly walk: Walk;
}

/** The planner of the built-in schedulers: partitions in turn, then queue, application, ask and node. */
export class TreePlanner implements Planner {
  readonly policy: Policy;
  private readonly state: State;
  private own: Turn[] = [];
  private borrowed: Turn[] = [];
  private byLabel = new Map<string, Turn>();
  private cursor = 0;

  constructor(state: State, policy: Policy) {
    this.state = state;
    this.policy = policy;
    state.dirt.reshaped = true;
  }

  next(nodeId?: string): Proposal | undefined {
    const only = nodeId === undefined ? undefined : this.state.nodes.get(nodeId);
    return this.nextOf(this.own, only) ?? this.nextOf(this.borrowed, only);
  }

  /** Only a stale proposal should be dropped; the ask rests until space or its own state changes. */
  dropped({ ask: id }: Proposal): void {
    const ask = this.state.asks.get(id);
    if (!ask) return;
    for (const { agenda } of [...this.own, ...this.borrowed]) {
      const entry = agenda.entryOf(ask);
      if (entry && !entry.wakers) agenda.sleepers.untilEligibleRoom(entry, Infinity);
    }
  }

  admits(application: number): boolean {
    return this.policy.admissionLimit(this.state.applications.get(application)!) === undefined;
  }

  preempt(): Iterable<Proposal> {
    return this.policy.preempt?.() ?? [];
  }

  wakeAtMs(): number {
    return [...this.own, ...this.borrowed].reduce(
      (at, { agenda }) => Math.min(at, agenda.sleepers.nextAlarmMs),
      Infinity,
    );
  }

  /** The asks that blocked their queue's line in the last walk of a partition. */
  blockers(label: string): Ask[] {
    return [...this.byLabel.get(label)?.walk.blockers.values() ?? []];
  }

  /** Brings the orderings up to date with the state's dirt. */
  takeIn(): void {
    const { dirt, tags } = this.state;
    if (this.policy.takeIn?.() || dirt.reshaped) return this.rebuild();
    for (const ask of dirt.asks) this.updateAsk(ask);
    this.update(this.own);
    if (this.borrowed.length > 0) this.update(this.borrowed);
    if (tags.changed.size === 0) return;
    for (const { agenda } of [...this.own, ...this.borrowed]) {
      for (const key of tags.changed) agenda.sleepers.wakeFor(key);
    }
  }

  ringAlarms(): void {
    for (const { agenda } of this.own) agenda.sleepers.ringAlarms(this.state.nowMs);
    for (const { agenda } of this.borrowed) agenda.sleepers.ringAlarms(this.state.nowMs);
  }

  private update(turns: readonly Turn[]): void {
    const { apps, members, nodes } = this.state.dirt;
    for (const { agenda } of turns) {
      const { partition } = agenda;
      agenda.settled = false;
      for (const app of apps) agenda.updateApplication(app);
      for (const member of members) agenda.updateMember(member);
      for (const node of nodes) if (node.partition === partition) agenda.sleepers.wakeForNode(node);
    }
  }

  private updateAsk(ask: Ask): void {
    (this.byLabel.get(ask.record.label) ?? this.open(ask.record.label)).agenda.updateAsk(ask);
    for (const { agenda } of this.borrowed) {
      if (mayBorrow(this.state, ask, agenda.partition.label)) agenda.updateAsk(ask);
    }
  }

  private rebuild(): void {
    const { state } = this;
    this.own = [];
    this.byLabel = new Map();
    const shared = [...state.labels.values()].filter(({ exclusive }) => !exclusive);
    this.borrowed = shared.map(({ name }) => this.turn(name, true));
    if (state.queues.root.admitted === 0) return;
    for (const ask of state.asks.values()) if (ask.demand > 0) this.updateAsk(ask);
  }

  private open(label: string): Turn {
    const turn = this.turn(label, false);
    this.own.push(turn);
    this.byLabel.set(label, turn);
    return turn;
  }

  private turn(label: string, borrowing: boolean): Turn {
    const partition = this.state.partition(label);
    this.state.refreshEntitlements();
    const agenda = new Agenda(this.state, this.policy, partition, borrowing);
    return { agenda, walk: new Walk(agenda) };
  }

  private nextOf(turns: readonly Turn[], only: Node | undefined): Proposal | undefined {
    for (let tried = 0; tried < turns.length; tried++) {
      const { agenda, walk } = turns[(this.cursor + tried) % turns.length];
      if (only !== undefined && only.partition !== agenda.partition) continue;
      const proposal = walk.next(only);
      if (proposal === undefined) continue;
      this.cursor = (this.cursor + tried + 1) % turns.length;
      return proposal;
    }
    return undefined;
  }
}
